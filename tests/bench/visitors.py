"""What comes and goes in the soak. Each visit is under new names, and half of them leave things behind to expire."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from confluent_kafka import Consumer, Producer
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from bench.plan import PATIENCE_SECONDS
from rig import acls, sasl
from rig.certificates import certificates
from rig.cluster import Cluster
from rig.connection import Connection
from rig.groups import Group, Member, stabilise
from rig.quotas import set_quotas
from rig.tls import for_listener
from rig.topic import fetch_request
from rig.transactions import Transactor
from rig.waiting import wait_until

STANDING_TOPIC, PARTITIONS = "standing", 3
USER, SCRAM = "alice", "SCRAM-SHA-256"
CODECS = ["none", "lz4", "zstd", "gzip", "snappy"]
RECORDS, VALUE = 20, b"x" * 200
CALLERS = 20
QUICK_CLIENT = {"log_level": 0, "retry.backoff.ms": 20, "reconnect.backoff.ms": 20}


class Visitors:
    def __init__(self, cluster: Cluster) -> None:
        """Gives the brokers, which have not started yet, a listener for TLS and one for SASL over TLS."""
        self.cluster = cluster
        self._tls = certificates().context(USER)
        self._ports: dict[str, list[int]] = {"PLAINTEXT": [broker.port for broker in cluster.brokers]}
        for protocol in ("SSL", "SASL_SSL"):
            listener = f"{protocol}_CLIENTS"
            self._ports[protocol] = [each.add_listener(listener, protocol, "127.0.0.1") for each in cluster.brokers]
        for broker in cluster.brokers:
            broker.settings |= certificates().broker_settings()
            broker.settings |= for_listener("SSL_CLIENTS", {"ssl.client.auth": "required"})
            broker.settings |= sasl.listener_settings("SASL_SSL_CLIENTS", ["PLAIN", SCRAM])

    def prepare(self) -> None:
        broker = self.cluster.controller()
        keys = sasl.ScramKeys(SCRAM, sasl.password_of(USER))
        assert acls.error_codes(broker.call("AlterUserScramCredentials", upsertions=[keys.as_upsertion(USER)])) == {0}
        set_quotas(broker, {"client-id": None}, producer_byte_rate=1e7, consumer_byte_rate=1e7, request_percentage=1e3)
        rolling = {"segment.bytes": 1 << 16, "retention.bytes": 1 << 18}
        self.cluster.create_topic(STANDING_TOPIC, PARTITIONS, 3, rolling)

    def visit(self, number: int) -> None:
        name, is_tidy = f"visitor-{number:06}", number % 2 == 0
        client = self._client_settings(number) | {"client.id": name}
        with self._topic(name, client), self._acl_and_quota(name):
            self._produce(name, client | {"compression.type": CODECS[number % len(CODECS)]})
            self._transact(name, client)
            self._consume(name, client)
            self._call_and_hang_up(name, number)
            if is_tidy:
                assert Group(self.cluster, name).delete() == 0
            else:
                self._abandon(name)

    def _client_settings(self, number: int) -> dict[str, Any]:
        protocol = list(self._ports)[number % len(self._ports)]
        login = sasl.librdkafka_settings(USER, SCRAM if number % 4 < 2 else "PLAIN") if "SASL" in protocol else {}
        return {
            **QUICK_CLIENT,
            **login,
            **(certificates().librdkafka_settings(USER) if "SSL" in protocol else {}),
            "security.protocol": protocol,
            "bootstrap.servers": ",".join(f"127.0.0.1:{port}" for port in self._ports[protocol]),
        }

    @contextlib.contextmanager
    def _topic(self, name: str, client: dict[str, Any]) -> Iterator[None]:
        admin = AdminClient(client)
        admin.create_topics([NewTopic(name, PARTITIONS, 3, config={"retention.ms": "3600000"})])[name].result()
        topic = self.cluster.topic(name)
        wait_until(
            lambda: all(topic.describe(each).partitions for each in self.cluster.brokers), f"{name} to be listed"
        )
        yield
        admin.delete_topics([name])[name].result()

    @contextlib.contextmanager
    def _acl_and_quota(self, name: str) -> Iterator[None]:
        broker = self.cluster.broker
        acl = acls.Acl(acls.Operation.ALL, acls.Resource.TOPIC, name, principal="User:*")
        acls.grant(self.cluster, acl)
        set_quotas(broker, {"client-id": name}, producer_byte_rate=2e7)
        yield
        set_quotas(broker, {"client-id": name}, producer_byte_rate=None)
        assert acls.error_codes(broker.call("DeleteAcls", filters=[acl.as_filter()])) == {0}

    @staticmethod
    def _write(producer: Producer, name: str) -> None:
        for topic in (name, STANDING_TOPIC):
            for number in range(RECORDS):
                producer.produce(topic, VALUE, partition=number % PARTITIONS)
        assert producer.flush(PATIENCE_SECONDS) == 0

    def _produce(self, name: str, client: dict[str, Any]) -> None:
        self._write(Producer(client | {"enable.idempotence": True}), name)

    def _transact(self, name: str, client: dict[str, Any]) -> None:
        producer = Producer(client | {"transactional.id": name})
        producer.init_transactions(PATIENCE_SECONDS)
        for end in (producer.abort_transaction, producer.commit_transaction):
            producer.begin_transaction()
            self._write(producer, name)
            end(PATIENCE_SECONDS)

    @staticmethod
    def _consume(name: str, client: dict[str, Any]) -> None:
        settings = client | {"group.id": name, "auto.offset.reset": "earliest", "fetch.wait.max.ms": 100}
        with contextlib.closing(Consumer(settings)) as consumer:
            consumer.subscribe([name])
            values: list[bytes | None] = []

            def has_read_all() -> bool:
                values.extend(each.value() for each in consumer.consume(2 * RECORDS, 0.05) if not each.error())
                return len(values) >= 2 * RECORDS

            wait_until(has_read_all, f"the records of {name}")
            assert values == [VALUE] * 2 * RECORDS
            consumer.commit(asynchronous=False)

    def _call_and_hang_up(self, name: str, number: int) -> None:
        """Each caller opens a fetch session under a client id of its own, and leaves in the middle of a long poll."""
        leader = self.cluster.topic(name).leader()
        for caller in range(CALLERS):
            with Connection(leader.port) as connection:
                connection.client_id = f"{name}-{caller}"
                connection.call("Fetch", 11, **fetch_request(name, session_epoch=-1 if caller else 0))
                connection.send("Fetch", 11, **fetch_request(name, max_wait_ms=60_000, min_bytes=1 << 20))
        with (
            Connection(self._ports["SASL_SSL"][number % 3], tls=self._tls) as connection,
            contextlib.suppress(sasl.LoginRefusedError),
        ):
            sasl.log_in(connection, USER, password="mistyped")

    def _abandon(self, name: str) -> None:
        """Leaves a transaction open, a member that falls silent, and offsets."""
        Transactor(self.cluster, f"{name}-gone", 3000).init().write(self.cluster.topic(STANDING_TOPIC), VALUE)
        with contextlib.closing(Member(Group(self.cluster, name), session_timeout_ms=6000)) as member:
            stabilise(member)
            assert member.commit({(STANDING_TOPIC, 0): 1}) == [0]
