"""TLS between brokers, stores that stop a start, and certificates that change while a broker runs."""

import re
import shutil
import ssl

import confluent_kafka
import pytest

from rig import configs, sasl
from rig.certificates import KEY_PASSWORD, STORE_PASSWORD, certificates
from rig.connection import Connection
from rig.distributions import run
from rig.errors import Error
from rig.manual import blocks_under
from rig.records import batch
from rig.server import write_properties
from rig.tls import add_listeners, for_listener, greet, is_shown, secure
from rig.topic import LATEST, produce_request


def file_of(name):
    return certificates().home / name


def replicate_commit_and_hand_over(cluster):
    """Each of these takes another kind of connection between brokers."""
    first, second = cluster.brokers
    topic = cluster.create_topic(assignment=[[0, 1], [1, 0]])
    values = [bytes([size % 256]) * size for size in [10, 600_000, 3000, 40_000] * 5]
    with topic.leader(0).connect() as connection:
        requests = [connection.encode("Produce", 8, **produce_request(topic.name, batch([each]))) for each in values]
        connection.socket.sendall(b"".join(requests))
        assert not any(connection.receive().responses[0].partition_responses[0].error_code for _ in values)

    settings = {"bootstrap.servers": cluster.bootstrap, **certificates().librdkafka_settings("alice")}
    producer = confluent_kafka.Producer({**settings, "transactional.id": "both"})
    producer.init_transactions(60)
    producer.begin_transaction()
    for partition in (0, 1):
        producer.produce(topic.name, b"committed", partition=partition)
    producer.commit_transaction(60)
    for partition, end in ((0, len(values) + 2), (1, 2)):
        first.wait_until(lambda p=partition, e=end: topic.offset_at(LATEST, p) == e, "to have the markers")

    assert sorted(topic.state(0).isr_nodes) == [0, 1]
    first.stop()
    assert topic.leader(0) is second
    assert topic.values(0)[: len(values)] == values
    first.start()
    topic.wait_for_isr(cluster.brokers)


@pytest.mark.threads
def test_brokers_speak_tls_to_each_other_with_a_control_plane_of_its_own(make_cluster):
    cluster = secure(make_cluster(2, start=False), {"control.plane.listener.name": "CONTROL"})
    only_each_other = {**certificates().key_store("stranger"), "ssl.truststore.location": file_of("stranger.p12")}
    for broker in cluster.brokers:
        add_listeners(broker, {"CONTROL": only_each_other})
    cluster.start()
    replicate_commit_and_hand_over(cluster)


@pytest.mark.full
@pytest.mark.parametrize("kafka_first", [True, False])
def test_a_java_broker_is_a_peer_over_tls(make_cluster, subject, kafka, kafka_first):
    cluster = secure(make_cluster([kafka, subject] if kafka_first else [subject, kafka], start=False))
    for broker in cluster.brokers:
        broker.start()
    replicate_commit_and_hand_over(cluster)


@pytest.mark.odradek_only
def test_a_broker_whose_certificate_names_another_host_is_not_believed(make_cluster):
    cluster = secure(make_cluster(start=False), certificates().key_store("elsewhere"))
    cluster.broker.launch()
    cluster.broker.wait_for_output("its certificate is refused: IP address mismatch")


def bad_settings(folder):
    cut, empty = folder / "cut.jks", folder / "empty.p12"
    cut.write_bytes(file_of("truststore.jks").read_bytes()[:200])
    empty.touch()
    mismatched = folder / "mismatched.pem"
    mismatched.write_text(file_of("alice.key").read_text() + file_of("bob.crt").read_text())
    stores = certificates()
    return [
        ({"ssl.keystore.location": folder / "absent.jks"}, "absent.jks: No such file or directory"),
        ({"ssl.keystore.location": None, "ssl.keystore.password": None}, "listener SSL: It has no key store"),
        ({"ssl.keystore.location": empty}, "empty.p12: it is empty"),
        ({"ssl.keystore.location": "/dev/zero"}, "File too large"),
        ({"ssl.keystore.password": "not-the-secret"}, "broker.jks: the store's password is wrong"),
        (
            stores.key_store("bob") | {"ssl.keystore.password": "not-the-secret"},
            "bob.p12: the store's password is wrong",
        ),
        ({"ssl.key.password": None}, "the password of its private key is wrong or missing"),
        ({"ssl.keystore.location": file_of("truststore.jks")}, "it holds no private key"),
        ({"ssl.keystore.location": file_of("broker.pem")}, "Set the store's type to PEM"),
        ({"ssl.keystore.location": mismatched, "ssl.keystore.type": "PEM"}, "does not match its certificate"),
        ({"ssl.keystore.type": "PKCS11"}, "only JKS, PKCS12 and PEM"),
        ({"ssl.truststore.location": cut, "ssl.truststore.password": None}, "cut.jks: it is damaged or cut short"),
        ({"ssl.truststore.location": file_of("truststore.p12"), "ssl.truststore.password": None}, "shows no trusted"),
        (stores.key_store("stranger"), "A broker with these settings could not connect to another"),
        (stores.key_store("expired"), "certificate has expired"),
        ({"ssl.cipher.suites": "AES128-SHA"}, '"AES128-SHA" is not a cipher suite'),
        ({"ssl.enabled.protocols": "TLSv1"}, "leave nothing to offer"),
        ({"ssl.principal.mapping.rules": "RULE:(/a/"}, "not a valid regular expression"),
        ({"listener.name.ssl.ssl.client.auth": "yes"}, "listener.name.ssl.ssl.client.auth=yes"),
        ({"ssl.engine.factory.class": "com.example.Vault"}, "com.example.Vault is not supported"),
    ]


@pytest.mark.odradek_only
def test_a_bad_store_or_setting_stops_the_start_and_shows_no_password(make_cluster, tmp_path):
    broker = secure(make_cluster(start=False)).broker
    good = broker.settings
    for settings, cause in bad_settings(tmp_path):
        broker.settings = good | settings
        output = broker.start_and_fail()
        assert cause in output
        assert not any(secret in output for secret in (STORE_PASSWORD, KEY_PASSWORD, "not-the-secret"))


@pytest.mark.threads
def test_certificates_are_renewed_without_a_restart(make_cluster, tmp_path):
    store = tmp_path / "current.p12"
    shutil.copy(file_of("broker.p12"), store)
    cluster = secure(make_cluster(start=False), {"ssl.keystore.location": store, "ssl.key.password": None})
    cluster.start()
    broker = cluster.broker

    def use(value, name="listener.name.ssl.ssl.keystore.location", target=broker.id):
        return configs.try_to_alter(broker, configs.BROKER, target, {name: value})

    def shows(holder):
        with broker.connect() as connection:
            return is_shown(holder, connection)

    for answer, cause in (
        (use(file_of("alice.p12")), "Keystore DistinguishedName does not match"),
        (use(file_of("elsewhere.p12")), "Keystore SubjectAltNames do not match"),
        (use(file_of("stranger.p12")), "certificat"),
        (use(tmp_path / "absent.p12"), "absent.p12"),
        (use(store, name="ssl.keystore.location"), "only per-listener using the listener prefix"),
        (use(store, target=configs.ALL_BROKERS), "broker id must be specified"),
    ):
        assert answer.error_code == Error.INVALID_REQUEST
        assert cause in answer.error_message or not broker.distribution.is_odradek

    store.write_bytes(b"half of the next one")
    assert use(1000, name="leader.replication.throttled.rate").error_code == Error.NONE
    shutil.copy(file_of("broker.p12"), store)
    assert use(store).error_code == Error.NONE

    with greet(broker.port, broker.tls) as earlier:
        shutil.copy(file_of("renewed.p12"), store)
        assert shows("broker")
        assert use(store).error_code == Error.NONE
        broker.wait_until(lambda: shows("renewed"), "to show the new certificate")
        assert earlier.call("Metadata").brokers

    assert use(file_of("renewed.p12")).error_code == Error.NONE
    store.unlink()
    broker.restart()
    assert shows("renewed")


@pytest.mark.odradek_only
def test_a_tls_listener_is_added_and_its_trust_changed_while_the_broker_runs(make_cluster):
    stores = certificates()
    cluster = make_cluster(settings=stores.trust_store())
    broker, port = cluster.broker, cluster.broker.reserve_port()
    own = {"ssl.keystore.type": "PEM", "ssl.keystore.location": file_of("broker.pem"), "ssl.client.auth": "required"}
    listeners = f"PLAINTEXT://{broker.address},SSL://127.0.0.1:{port}"
    configs.alter(broker, configs.BROKER, broker.id, {"listeners": listeners, **for_listener("SSL", own)})
    greet(port, stores.context("alice")).close()

    configs.alter(
        broker, configs.BROKER, broker.id, for_listener("SSL", {"ssl.truststore.location": file_of("stranger.p12")})
    )
    greet(port, stores.context("stranger")).close()
    with pytest.raises(ssl.SSLError, match="UNKNOWN_CA"):
        greet(port, stores.context("alice"))

    downgrade = {"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SSL:PLAINTEXT"}
    assert (
        "Security protocol cannot be updated"
        in configs.try_to_alter(broker, configs.BROKER, broker.id, downgrade).error_message
    )


@pytest.mark.odradek_only
def test_a_listener_that_gives_up_sasl_asks_for_certificates(make_cluster):
    stores = certificates()
    settings = stores.broker_settings() | sasl.listener_settings("OUTER") | {"ssl.client.auth": "required"}
    cluster = make_cluster(settings=settings, start=False)
    port = cluster.broker.add_listener("OUTER", "SASL_SSL", "127.0.0.1")
    cluster.start()
    greet(port, stores.context()).close()

    cluster.set_config("brokers/0", {"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,OUTER:SSL"})
    cluster.broker.wait_for_output("Closing the listener OUTER")
    greet(port, stores.context("alice")).close()
    with pytest.raises(ssl.SSLError, match="CERTIFICATE_REQUIRED"):
        greet(port, stores.context())


@pytest.mark.odradek_only
def test_blanks_around_a_value_in_zookeeper_do_not_count(make_cluster):
    stores = certificates()
    cluster = make_cluster(settings=stores.broker_settings(), start=False)
    port = cluster.broker.add_listener("OUTER", "SSL", "127.0.0.1")
    padded = {"ssl.client.auth": "requested ", "ssl.truststore.location": f" {file_of('truststore.jks')}\n"}
    cluster.write_znode("/config/brokers/0", {"version": 1, "config": for_listener("OUTER", padded)})
    cluster.start()
    greet(port, stores.context()).close()


@pytest.mark.odradek_only
@pytest.mark.parametrize(("first", "line_break"), [("ssl.keystore.key=", "\n"), ("#ssl.keystore.key=", "\\n\\\n")])
def test_a_key_whose_lines_have_come_apart_stays_out_of_the_log(subject, tmp_path, first, line_break):
    lines = file_of("alice.key").read_text().splitlines()
    (path := tmp_path / "server.properties").write_text(first + line_break.join(lines))
    refused = subject.run("kafka-server-start", path, check=False)

    output = refused.stdout + refused.stderr
    assert "looks like a part of a key or certificate" in output
    assert not any(line[:40] in output for line in lines if len(line) == 64)


@pytest.mark.odradek_only
def test_a_handshake_has_a_deadline_however_its_bytes_trickle(make_cluster):
    cluster = make_cluster(settings={"connections.max.idle.ms": 500}, start=False)
    port = add_listeners(cluster.broker, {"SECURE": certificates().key_store("broker")})["SECURE"]
    cluster.start()
    with Connection(port) as trickling:
        trickling.socket.sendall(b"\x16\x03\x01\x10\x00")
        while trickling.stays_silent(0.05):
            trickling.socket.sendall(b"\x01")
        assert trickling.is_closed_by_broker()
    cluster.broker.wait_for_output("did not complete the TLS handshake in 500 ms")


@pytest.mark.full
@pytest.mark.odradek_only
def test_the_set_up_in_the_manual_works(make_cluster, subject, tmp_path):
    script, lines, *_ = blocks_under("security", "## TLS")
    run("bash", "-e", "-s", tmp_path, feed=f'cd "$1"\n{script}')
    pairs = re.findall(r"^(\w\S*?)=(.*)$", lines, re.MULTILINE)
    settings = {name: tmp_path / value if name.endswith("location") else value for name, value in pairs}
    broker = make_cluster(start=False).broker
    address = f"localhost:{broker.port}"
    broker.settings |= settings | {"listeners": f"SSL://{address}"}
    broker.launch()
    broker.wait_for_output("Kafka Server started")

    write_properties(tmp_path / "client", {"security.protocol": "SSL", **dict(list(settings.items())[-4:])})
    common = ("--bootstrap-server", address, "--command-config", tmp_path / "client")
    subject.run("kafka-topics", *common, "--create", "--topic", "first")
    renewal = f"listener.name.ssl.ssl.keystore.location={tmp_path / 'broker.p12'}"
    subject.run(
        "kafka-configs", *common, "--entity-type", "brokers", "--entity-name", 0, "--alter", "--add-config", renewal
    )
    assert broker.output().count("Loaded the TLS settings") == 2
