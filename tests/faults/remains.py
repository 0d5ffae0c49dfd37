"""Collects what a cluster holds once it is whole and quiet: through the protocol, and from the disks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from faults.checker import Log, Remains
from faults.clients import COPY, LEDGER, PARTITIONS, PLAIN
from faults.history import Commit, Partition
from rig.cluster import Cluster
from rig.errors import Error
from rig.records import CONTROL, TRANSACTIONAL, Record, read_segments
from rig.rolling import partitions
from rig.transactions import committed_records
from rig.waiting import wait_until
from rig.wire import Message

COMMIT_MARKER = b"\0\0\0\1"


def _log(records: Iterable[Record]) -> Log:
    return sorted((record.offset or 0, (record.key or b"").decode("latin-1")) for record in records)


def served_logs(cluster: Cluster, topic: str) -> dict[Partition, Log]:
    return {(topic, index): _log(committed_records(cluster.topic(topic), index)) for index in range(PARTITIONS)}


def _committed_on_disk(directory: Path) -> list[Record]:
    """By the markers alone, so it does not lean on the broker's index of aborts."""
    committed: list[Record] = []
    pending: dict[int, list[Record]] = defaultdict(list)
    for batch in read_segments(directory):
        if batch.attributes & CONTROL:
            ended = pending.pop(batch.producer_id, [])
            committed += ended if any(record.key == COMMIT_MARKER for record in batch.records) else []
        else:
            (pending[batch.producer_id] if batch.attributes & TRANSACTIONAL else committed).extend(batch.records)
    return committed


def _stored_log(topic: str, directory: Path) -> Log:
    """Each replica compacts an internal topic when it likes, so there only the latest of each key counts."""
    records = _committed_on_disk(directory)
    if not topic.startswith("__"):
        return _log(records)
    latest = {record.key: record for record in sorted(records, key=lambda record: record.offset or 0)}
    return _log(record for record in latest.values() if record.value is not None)


def _group_offset(cluster: Cluster, group: str) -> int:
    def fetched() -> Message | None:
        found = cluster.broker.call("FindCoordinator", 1, key=group)
        if found.error_code != Error.NONE:
            return None
        wanted = [{"name": PLAIN, "partition_indexes": [0]}]
        answer = cluster.brokers[found.node_id].call("OffsetFetch", 5, group_id=group, topics=wanted)
        return None if answer.error_code else answer

    return int(wait_until(fetched, f"the offset of {group}").topics[0].partitions[0].committed_offset)


def ask_brokers(cluster: Cluster, commits: Iterable[Commit]) -> Remains:
    offsets = {commit.group: _group_offset(cluster, commit.group) for commit in commits}
    return Remains(
        served={**served_logs(cluster, PLAIN), **served_logs(cluster, LEDGER)},
        copies={(PLAIN, index): log for (_, index), log in served_logs(cluster, COPY).items()},
        group_offsets={group: offset for group, offset in offsets.items() if offset >= 0},
    )


def read_disks(cluster: Cluster) -> dict[Partition, dict[int, Log]]:
    return {
        (topic.name, index): {
            replica: _stored_log(topic.name, cluster.brokers[replica].partition_directory(topic.name, index))
            for replica in replicas
        }
        for topic, index, replicas in partitions(cluster)
    }


def read_lives(cluster: Cluster) -> dict[tuple[Partition, int], tuple[int, int]]:
    """The producer id and epoch of each record that was written outside a transaction."""
    topic = cluster.topic(PLAIN)
    return {
        ((PLAIN, index), record.offset or 0): (batch.producer_id, batch.producer_epoch)
        for index in range(PARTITIONS)
        for batch in topic.batches_on(topic.leader(index), index)
        for record in batch.records
    }
