"""The releases of Apache Kafka that Odradek shares a cluster with."""

from __future__ import annotations

from dataclasses import dataclass

from rig.distributions import Distribution, apache_kafka


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in version.split("."))


@dataclass(frozen=True)
class Release:
    name: str  # as inter.broker.protocol.version spells it
    version: str

    def __str__(self) -> str:
        return self.name

    def is_before(self, name: str) -> bool:
        return _numbers(self.name) < _numbers(name)

    @property
    def distribution(self) -> Distribution:
        return apache_kafka(self.version)


RELEASES = {
    version.rpartition(".")[0]: Release(version.rpartition(".")[0], version)
    for version in ("0.10.2.2", "0.11.0.3", "1.1.1", "2.1.1", "2.4.1", "2.8.2", "3.3.2", "3.9.1")
}
