"""Users of a cluster of three whose brokers are being replaced.

Each has a partition or a coordinator on every broker. `check()` makes sure that what it did so far is intact and then
does some more, so what one kind of broker wrote is always read back by the other.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence

from rig.broker import Broker
from rig.cluster import Cluster, unique_name
from rig.control import REASSIGNMENTS, holders, marker_path, reassign_by_znode, wait_until_gone
from rig.errors import Error
from rig.groups import Group, commit_topics, error_codes
from rig.records import Record, read_batches, record_set
from rig.replicas import stored_bytes
from rig.topic import Topic
from rig.transactions import Transactor, committed_values, is_stable
from rig.waiting import wait_until

ROTATIONS = [[0, 1, 2], [1, 2, 0], [2, 0, 1]]
PARTITIONS = range(len(ROTATIONS))
# These three hash to different partitions of an internal topic that has three.
SUFFIXES = "abc"


def produce(topic: Topic, partition: int, records: list[Record], codec: str = "none") -> int:
    """In format 1, which every release takes. Returns the error code."""
    return int(topic.produce(record_set(1, records, codec), partition, version=2).error_code)


def wait_until_spread(cluster: Cluster, clients: Sequence[Group | Transactor]) -> None:
    """The brokers hear of an election a moment after ZooKeeper has its result."""
    wait_until(
        lambda: len({client.coordinator() for client in clients}) == len(cluster.brokers),
        "a coordinator on every broker",
    )


def rows_of(records: list[Record]) -> dict[bytes | None, bytes]:
    latest = {record.key: record.value for record in records}
    return {key: value for key, value in latest.items() if value is not None}


class Bookmarks:
    """Groups without members, whose offsets nothing would write again if they were lost."""

    def __init__(self, topic: Topic) -> None:
        self._topic = topic
        self._groups = [Group(topic.cluster, f"bookmarks-{suffix}") for suffix in SUFFIXES]
        self._offsets: dict[tuple[str, int], int] = {}
        self._rounds = itertools.count()

    def check(self) -> None:
        number = next(self._rounds)
        newest = {(self._topic.name, number % len(PARTITIONS)): 1000 + number}
        wait_until_spread(self._topic.cluster, self._groups)
        for group in self._groups:
            assert group.offsets() == self._offsets
            group.commit(newest)
        self._offsets |= newest


class Table:
    """A compacted topic, in which keys are overwritten and deleted."""

    def __init__(self, cluster: Cluster) -> None:
        config = {"cleanup.policy": "compact", "segment.bytes": 1000, "min.cleanable.dirty.ratio": 0}
        self.topic = cluster.create_topic("table", assignment=ROTATIONS, config=config)
        self._written: list[Record] = []
        self._rounds = itertools.count()

    def _is_compacted(self, broker: Broker, partition: int, draft: bytes) -> bool:
        batches = read_batches(stored_bytes(broker, self.topic, partition) or b"")
        records = [record for each in batches for record in each.records]
        return draft not in [record.value for record in records] and rows_of(records) == rows_of(self._written)

    def check(self) -> None:
        number = next(self._rounds)
        draft = b"draft %d" % number
        batches = [
            [Record(draft, b"latest"), Record(b"kept", b"kept %d" % number), Record(b"x", b"doomed %d" % number)],
            [Record(b"final %d" % number, b"latest"), Record(None, b"doomed %d" % (number - 1))],
            # Two of these fill a segment, so that what came before is no longer in the active one.
            *[[Record(bytes(600), b"padding")]] * 2,
        ]
        for partition in PARTITIONS:
            for records, codec in zip(batches, ["gzip", "none", "none", "none"], strict=True):
                assert produce(self.topic, partition, records, codec) == Error.NONE
        self._written += itertools.chain(*batches)
        replicas = list(itertools.product(self.topic.cluster.brokers, PARTITIONS))
        wait_until(lambda: all(self._is_compacted(*each, draft) for each in replicas), "the table to be compacted")


class Overrides:
    """A topic with one override that stays, and one that keeps being changed."""

    def __init__(self, cluster: Cluster) -> None:
        self._config = {"max.message.bytes": 1000, "message.timestamp.type": "LogAppendTime"}
        self.topic = cluster.create_topic("limited", assignment=ROTATIONS, config=self._config)

    def _is_in_force(self) -> bool:
        answers = [self.topic.produce(record_set(1, [b"small"]), partition, version=2) for partition in PARTITIONS]
        in_force = {"LogAppendTime" if answer.log_append_time_ms >= 0 else "CreateTime" for answer in answers}
        return not any(answer.error_code for answer in answers) and in_force == {self._config["message.timestamp.type"]}

    def check(self) -> None:
        for partition in PARTITIONS:
            assert produce(self.topic, partition, [Record(bytes(1000))]) == Error.MESSAGE_TOO_LARGE
        assert self._is_in_force()
        was_stamping = self._config["message.timestamp.type"] == "LogAppendTime"
        self._config["message.timestamp.type"] = "CreateTime" if was_stamping else "LogAppendTime"
        self.topic.cluster.set_topic_config(self.topic.name, self._config)
        wait_until(self._is_in_force, "every leader to apply the change")


class Housekeeping:
    """Creates a topic, and in the next round moves its replicas and deletes it."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._topic: Topic | None = None

    def _move_and_delete(self, topic: Topic) -> None:
        targets = [replicas[1:] for replicas in ROTATIONS]
        reassign_by_znode(topic, targets)
        wait_until_gone(self._cluster, REASSIGNMENTS)
        wait_until(lambda: all(holders(topic, at) == set(targets[at]) for at in PARTITIONS), "the replicas to move")
        assert [topic.values(partition) for partition in PARTITIONS] == [[b"moved"]] * len(PARTITIONS)

        self._cluster.write_znode(marker_path(topic), b"")
        wait_until_gone(self._cluster, marker_path(topic))
        assert not any(holders(topic, partition) for partition in PARTITIONS)

    def check(self) -> None:
        if self._topic:
            self._move_and_delete(self._topic)
        self._topic = self._cluster.create_topic(unique_name("scratch"), assignment=[each[:2] for each in ROTATIONS])
        for partition in PARTITIONS:
            assert produce(self._topic, partition, [Record(b"moved")]) == Error.NONE


class Transactions:
    """Producers that always have a transaction open, with records and a group's offset in it."""

    def __init__(self, cluster: Cluster) -> None:
        self.topic = cluster.create_topic("ledger", assignment=ROTATIONS)
        self._tellers = [Transactor(cluster, f"teller-{suffix}").init() for suffix in SUFFIXES]
        self._groups = [Group(cluster, f"tellers-{suffix}") for suffix in SUFFIXES]
        self._offsets: list[dict[tuple[str, int], int]] = [{} for _ in SUFFIXES]
        self._committed: Counter[bytes | None] = Counter()
        self._openings: list[bytes] = []
        self._round = 0

    def _write(self, teller: Transactor, stage: str) -> bytes:
        value = f"{teller.id} {stage} {self._round}".encode()
        for partition in PARTITIONS:
            teller.write(self.topic, value, partition)
        return value

    def _try_to_commit_offset(self, teller: Transactor, group: Group) -> int:
        topics = commit_topics({(self.topic.name, 0): self._round})
        return error_codes(group.call("TxnOffsetCommit", topics=topics, **teller.claim))[0]

    def _begin(self) -> None:
        self._round += 1
        self._openings = [self._write(teller, "opens") for teller in self._tellers]
        for teller, group in zip(self._tellers, self._groups, strict=True):
            teller.add_offsets(group.id)
            assert teller.settled(self._try_to_commit_offset, teller, group) == Error.NONE

    def end(self) -> None:
        """Commits some and aborts the others."""
        wait_until_spread(self.topic.cluster, self._tellers)
        assert not any(is_stable(self.topic, partition) for partition in PARTITIONS)
        assert [group.offsets() for group in self._groups] == self._offsets
        for place, teller in enumerate(self._tellers):
            closing = self._write(teller, "closes")
            if (self._round + place) % 2:
                teller.abort()
                continue
            teller.commit()
            self._committed.update([self._openings[place], closing])
            self._offsets[place][self.topic.name, 0] = self._round
        for partition in PARTITIONS:
            assert Counter(committed_values(self.topic, partition)) == self._committed
        wait_until(lambda: [group.offsets() for group in self._groups] == self._offsets, "the committed offsets")

    def check(self) -> None:
        if self._round:
            self.end()
        self._begin()
