"""The things that a cluster may have many of: how each is created, and what an ordinary request beside them is."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from bench.plan import PATIENCE_SECONDS
from rig import acls
from rig.cluster import Cluster
from rig.connection import Connection
from rig.groups import Group, commit_topics
from rig.records import batch
from rig.server import Settings
from rig.topic import fetch_request, produce_request
from rig.transactions import READ_COMMITTED, Transactor
from rig.waiting import wait_until
from rig.wire import Message

Body = Mapping[str, Any]

TOPIC = "ordinary"
IN_FLIGHT = 100
VALUE = b"x" * 100


def successful(answer: Message) -> Message:
    assert acls.error_codes(answer) == {0}, answer
    return answer


def call(connection: Connection, api: str, body: Body, version: int | None = None) -> Message:
    return successful(connection.call(api, version, **body))


class Crowd(ABC):
    """Broker 0 leads TOPIC, which exists beforehand."""

    name: str
    usual_count: int
    brokers = 1
    settings: ClassVar[Settings] = {}
    topic_config: ClassVar[Settings] = {}
    user = "admin"  # who sends the ordinary request

    def __init__(self, cluster: Cluster, count: int) -> None:
        self.cluster, self.count = cluster, count
        self.topic = cluster.create_topic(TOPIC, assignment=[list(range(self.brokers))], config=self.topic_config)

    @abstractmethod
    def create(self) -> None: ...

    def ordinary_request(self, connection: Connection) -> None:
        call(connection, "Produce", produce_request(TOPIC, batch([VALUE])))

    def resume(self) -> None:
        """Returns once a restarted broker 0 serves them all again."""
        self.topic.leader()

    def call_each(self, api: str, bodies: Iterable[Body]) -> None:
        """The broker takes them one by one, but need not wait for the client in between."""
        with self.cluster.controller().connect() as connection:
            connection.socket.settimeout(PATIENCE_SECONDS)
            remaining = iter(bodies)
            while frames := [connection.encode(api, **body) for body in itertools.islice(remaining, IN_FLIGHT)]:
                connection.socket.sendall(b"".join(frames))
                for _ in frames:
                    successful(connection.receive())


class Replicated(Crowd):
    brokers = 3

    def create_topics(self, count: int, partitions: int) -> None:
        wanted = {"num_partitions": partitions, "replication_factor": self.brokers}
        topics = ({"name": f"topic-{number}", **wanted} for number in range(count))
        self.call_each("CreateTopics", ({"topics": [each], "timeout_ms": PATIENCE_SECONDS * 1000} for each in topics))
        replicas = self.count * self.brokers
        wait_until(lambda: len(list(self.cluster.home.glob("*/data/topic-*"))) == replicas, "logs", PATIENCE_SECONDS)

    def resume(self) -> None:
        """By ZooKeeper, since asking the brokers again and again would be counted."""
        znodes = self.cluster.znodes
        for topic in znodes.get_children("/brokers/topics"):
            for partition in znodes.get_children(f"/brokers/topics/{topic}/partitions"):
                self._wait_until_in_sync(f"/brokers/topics/{topic}/partitions/{partition}/state")

    def _wait_until_in_sync(self, state: str) -> None:
        wait_until(lambda: len(self.cluster.read_znode(state)["isr"]) == self.brokers, state, PATIENCE_SECONDS)


class Topics(Replicated):
    name, usual_count = "topics", 200

    def create(self) -> None:
        self.create_topics(self.count, partitions=1)


class Partitions(Replicated):
    name, usual_count = "partitions", 500

    def create(self) -> None:
        self.create_topics(1, self.count)


class Segments(Crowd):
    name, usual_count = "segments", 1000
    topic_config: ClassVar[Settings] = {"segment.bytes": 256}

    def create(self) -> None:
        """The first and the last hold an aborted transaction."""
        transactor = Transactor(self.cluster).init()
        transactor.write(self.topic, VALUE).abort()
        self.call_each("Produce", [produce_request(TOPIC, batch([VALUE]))] * (self.count - 2))
        transactor.write(self.topic, VALUE).abort().wait_for("CompleteAbort")
        assert len(list(self.cluster.broker.partition_directory(TOPIC).glob("*.log"))) == self.count

    def ordinary_request(self, connection: Connection) -> None:
        answer = call(connection, "Fetch", fetch_request(TOPIC, 2, isolation_level=READ_COMMITTED, max_bytes=1), 11)
        assert answer.responses[0].partitions[0].records


class Groups(Crowd):
    name, usual_count = "groups", 2000

    def __init__(self, cluster: Cluster, count: int) -> None:
        super().__init__(cluster, count)
        self._wait_until_loaded()

    def _wait_until_loaded(self) -> None:
        Group(self.cluster).coordinator()
        self.cluster.broker.wait_until(lambda: not self.cluster.broker.call("ListGroups").error_code, "to load")

    @staticmethod
    def _commit(number: int) -> Body:
        return {"group_id": f"group-{number}", "topics": commit_topics({(TOPIC, 0): 1})}

    def create(self) -> None:
        self.call_each("OffsetCommit", map(self._commit, range(self.count)))

    def ordinary_request(self, connection: Connection) -> None:
        call(connection, "OffsetCommit", self._commit(0))

    def resume(self) -> None:
        self._wait_until_loaded()
        assert len(self.cluster.broker.call("ListGroups").groups) == self.count


class Producers(Crowd):
    name, usual_count = "producers", 1000
    _sequence = 0

    def _batches(self, sequence: int) -> Iterable[Body]:
        for producer in range(self.count):
            yield produce_request(TOPIC, batch([VALUE], producer_id=producer, producer_epoch=0, base_sequence=sequence))

    def create(self) -> None:
        for sequence in range(2):
            self.call_each("Produce", self._batches(sequence))

    def ordinary_request(self, connection: Connection) -> None:
        records = batch([VALUE], producer_id=self.count, producer_epoch=0, base_sequence=self._sequence)
        call(connection, "Produce", produce_request(TOPIC, records))
        self._sequence += 1

    def resume(self) -> None:
        """Each sends its last batch but one again, which no snapshot holds."""
        super().resume()
        self.cluster.broker.wait_until(lambda: self.topic.describe().partitions, "to list the topic")
        self.call_each("Produce", self._batches(0))


class Acls(Crowd):
    name, usual_count = "ACLs", 1000
    settings = acls.SETTINGS
    user = "alice"

    def create(self) -> None:
        """Each is for a resource of its own, and half are for prefixes."""
        kinds = (acls.LITERAL, acls.PREFIXED)
        names = [TOPIC, *(f"{TOPIC}-{number}" for number in range(1, self.count))]
        rules = (acls.Acl(acls.Operation.ALL, acls.Resource.TOPIC, name, kinds[i % 2]) for i, name in enumerate(names))
        self.call_each("CreateAcls", ({"creations": [rule.as_creation()]} for rule in rules))


CROWDS: dict[str, type[Crowd]] = {each.name: each for each in (Topics, Partitions, Segments, Groups, Producers, Acls)}
