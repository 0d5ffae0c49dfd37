"""Holds one conversation with two brokers, Apache Kafka and the subject, and notes where their answers differ.

A test speaks in Kafka's ids and sees Kafka's answers. The ids that each broker draws for itself are paired when they
first appear, and translated from then on.
"""

from __future__ import annotations

import contextlib
import copy
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar
from uuid import UUID

import pytest

from rig.cluster import Cluster, unique_name
from rig.connection import Connection
from rig.records import Batch, now_ms, read_batches
from rig.sasl import ADMIN
from rig.server import Settings
from rig.topic import Topic
from rig.wire import NO_ID, Message, versions

CLOSED = Message(connection="closed")

# Test records are stamped around this time: recent enough for retention, and too old to pass for a broker's clock.
PAST = now_ms() - 3_600_000

# Ids that a broker draws for itself, each with the value that stands for none.
DRAWN_FIELDS = {"topic_id": NO_ID, "session_id": 0, "producer_id": -1, "cluster_id": "", "token_id": "", "hmac": b""}
CLOCK_FIELDS = {"timestamp", "max_timestamp", "last_timestamp", "log_append_time_ms"}

# Lists that Kafka fills from a hash map, and the field to sort each by.
UNORDERED = {
    "AlterPartition.topics.partitions": "partition_index",
    "AlterPartitionReassignments.responses": "name",
    "AlterPartitionReassignments.responses.partitions": "partition_index",
    "AlterReplicaLogDirs.results": "topic_name",
    "AlterReplicaLogDirs.results.partitions": "partition_index",
    "ControlledShutdown.remaining_partitions": "partition_index",
    "CreatePartitions.results": "name",
    "CreateTopics.topics": "name",
    "CreateTopics.topics.configs": "name",
    "DeleteRecords.topics": "name",
    "DeleteRecords.topics.partitions": "partition_index",
    "DeleteTopics.responses": "name",
    "DescribeConfigs.results.configs": "name",
    "DescribeLogDirs.results.topics": "name",
    "DescribeLogDirs.results.topics.partitions": "partition_index",
    "ElectLeaders.replica_election_results": "topic",
    "ElectLeaders.replica_election_results.partition_result": "partition_id",
    "LeaderAndIsr.partition_errors": "partition_index",
    "LeaderAndIsr.topics": "topic_id",
    "LeaderAndIsr.topics.partition_errors": "partition_index",
    "ListOffsets.topics": "name",
    "ListOffsets.topics.partitions": "partition_index",
    "ListPartitionReassignments.topics.partitions": "partition_index",
    "Metadata.brokers": "node_id",
    "Metadata.topics": "name",
    "Metadata.topics.partitions": "partition_index",
    "Produce.responses": "name",
    "Produce.responses.partition_responses": "index",
    "StopReplica.partition_errors": "partition_index",
    "TxnOffsetCommit.topics": "name",
    "TxnOffsetCommit.topics.partitions": "partition_index",
    "WriteTxnMarkers.markers.topics": "name",
}

Adjustment = Callable[[Message], object]
Test = TypeVar("Test", bound=Callable[..., None])


def every_version(api: str, first: int = 0, quick: Sequence[int] = ()) -> Callable[[Test], Test]:
    """Runs a test for each `version` of the API. The test fails unless it compares an answer at that version.

    If `quick` names some versions, the others are left to the full suite.
    """
    cases = [
        pytest.param(version, marks=[pytest.mark.full] if quick and version not in quick else [])
        for version in versions(api, first)
    ]

    def decorate(test: Test) -> Test:
        pytest.mark.compares(api, versions(api, first))(test)
        pytest.mark.parametrize("version", cases)(test)
        return test

    return decorate


def comparable(batch: Batch) -> dict[str, Any]:
    """Two compressors seldom give the same bytes, and without compression the fields decide the bytes."""
    return {**vars(batch), "records": [vars(record) for record in batch.records], "raw": None}


class Twins:
    def __init__(self, kafka: Cluster, subject: Cluster) -> None:
        self.clusters = (kafka, subject)
        self._user = ADMIN
        self.differences: list[str] = []
        self.asked: set[tuple[str, int]] = set()
        self._began = now_ms()
        self._connections = [cluster.broker.connect() for cluster in self.clusters]
        self._ours: dict[tuple[str, Any], Any] = {
            (field, kafka.broker.port): subject.broker.port for field in ("port", "v0_port")
        }

    def close(self) -> None:
        for connection in self._connections:
            connection.close()

    def reconnect(self) -> None:
        self.close()
        self._connections = [cluster.broker.connect(user=self._user) for cluster in self.clusters]

    def as_user(self, user: str) -> Twins:
        """Another conversation, which shares this one's ids and list of differences. Close it too."""
        other = copy.copy(self)
        other._user = user
        other._connections = [cluster.broker.connect(user=user) for cluster in self.clusters]
        return other

    def pair(self, field: str, theirs: Any, ours: Any) -> None:
        self._ours[field, theirs] = ours

    def create_topic(self, config: Settings | None = None, partitions: int = 1, name: str = "") -> tuple[str, UUID]:
        name = name or unique_name()
        theirs, ours = (cluster.create_topic(name, partitions, config=config).id() for cluster in self.clusters)
        self.pair("topic_id", theirs, ours)
        return name, theirs

    def topics(self, name: str) -> list[Topic]:
        return [cluster.topic(name) for cluster in self.clusters]

    def ask(
        self, api: str, version: int, case: object = "", adjust: Adjustment | None = None, /, **body: Any
    ) -> Message:
        """Returns Kafka's answer, or CLOSED. `adjust` edits each answer first, to hide a deliberate difference."""
        self.asked.add((api, version))
        self.send(api, version, **body)
        return self.receive(api, f"v{version} {case}", adjust)

    def ask_apart(self, api: str, version: int, /, **body: Any) -> tuple[Message, Message]:
        """For a deliberate difference: returns Kafka's answer and the subject's, and compares nothing."""
        self.send(api, version, **body)
        return self._receive(0), self._receive(1)

    def send(self, api: str, version: int, /, **body: Any) -> None:
        for connection, translated in zip(self._connections, (body, self._translate("", body)), strict=True):
            with contextlib.suppress(ConnectionError):
                connection.send(api, version, **translated)

    def receive(self, api: str, case: str = "", adjust: Adjustment | None = None) -> Message:
        theirs, ours = self._receive(0), self._receive(1)
        for answer in (theirs, ours):
            if adjust and answer is not CLOSED:
                adjust(answer)
        self.compare(api, case, theirs, ours)
        return theirs

    def _receive(self, side: int) -> Message:
        try:
            return self._connections[side].receive()
        except ConnectionError:
            self.clusters[side].check_health()
            self._connections[side].close()
            self._connections[side] = self.clusters[side].broker.connect(user=self._user)
            return CLOSED

    @property
    def connections(self) -> Sequence[Connection]:
        return self._connections

    def compare_logs(self, name: str, partition: int = 0) -> list[Batch]:
        """Compares what the two have on disk. Returns Kafka's batches."""
        theirs, ours = (topic.batches_on(topic.cluster.broker, partition) for topic in self.topics(name))
        self.compare("log", "", [comparable(each) for each in theirs], [comparable(each) for each in ours])
        return theirs

    def compare_znodes(self, *paths: str) -> None:
        for path in paths:
            self.compare("znode", path, *(cluster.read_znode(path) for cluster in self.clusters))

    def compare(self, what: str, case: str, theirs: Any, ours: Any) -> None:
        self.differences += [f"{case}: {difference}" for difference in self._differences(what, theirs, ours)][:4]

    def _translate(self, field: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._translate(name, member) for name, member in value.items()}
        if isinstance(value, list):
            return [self._translate(field, item) for item in value]
        return self._ours.get((field, value), value)

    def _differences(self, path: str, theirs: Any, ours: Any) -> Iterator[str]:
        field = path.rpartition(".")[2]
        if field == "records" and isinstance(theirs, bytes) and isinstance(ours, bytes) and theirs != ours:
            theirs, ours = ([comparable(each) for each in read_batches(data)] for data in (theirs, ours))
        if isinstance(theirs, dict) and isinstance(ours, dict) and theirs.keys() == ours.keys():
            for name in theirs:
                yield from self._differences(f"{path}.{name}", theirs[name], ours[name])
        elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
            if key := UNORDERED.get(path):
                theirs, ours = (sorted(items, key=lambda item: str(item[key])) for items in (theirs, ours))
            for their_item, our_item in zip(theirs, ours, strict=True):
                yield from self._differences(path, their_item, our_item)
        elif not self._agree(field, theirs, ours):
            yield f"{path}\n    Kafka:   {self._brief(theirs)}\n    subject: {self._brief(ours)}"

    def _agree(self, field: str, theirs: Any, ours: Any) -> bool:
        if isinstance(theirs, dict | list):
            return False
        if field == "records" and theirs is None and self.clusters[1].broker.distribution.is_odradek:
            # A deliberate difference: with some errors Kafka sends null records, which several clients cannot parse.
            return bool(ours == b"")
        if field in DRAWN_FIELDS and not {theirs, ours} & {None, DRAWN_FIELDS[field]}:
            return bool(self._ours.setdefault((field, theirs), ours) == ours)
        if field in CLOCK_FIELDS and all(self._began <= time <= now_ms() for time in (theirs, ours)):
            return True
        if field.endswith("error_message") and theirs and ours:
            return self._without_times(theirs) == self._without_times(ours)
        return bool(self._ours.get((field, theirs), theirs) == ours)

    @staticmethod
    def _without_times(text: str) -> str:
        return re.sub(r"\d{13,}", "TIME", text)

    @staticmethod
    def _brief(value: Any) -> str:
        return f"{f'{len(value)} items: ' if isinstance(value, list) else ''}{value!r:.400}"
