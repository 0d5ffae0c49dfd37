# docs/installation.md describes the image. It has no JVM, so ZooKeeper runs in a container of its own.
FROM debian:12-slim AS build
COPY . /source
RUN /source/bin/build-package /packages

FROM debian:12-slim
COPY --from=build /packages/odradek_*.deb /tmp/
# The user's id and /opt/kafka are as in the apache/kafka image, so its volumes and commands fit.
RUN useradd --uid 1000 --user-group --home-dir /var/lib/odradek odradek \
    && apt-get update && apt-get install --yes --no-install-recommends /tmp/odradek_*.deb ca-certificates \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && ln -s /usr/share/odradek /opt/kafka \
    && install -d -o odradek -g odradek /etc/odradek /etc/kafka/secrets /mnt/shared/config /var/lib/kafka/data
USER odradek
VOLUME ["/etc/kafka/secrets", "/mnt/shared/config", "/var/lib/kafka/data"]
EXPOSE 9092
ENTRYPOINT ["/usr/share/odradek/bin/lib/container-start"]
