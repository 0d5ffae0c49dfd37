"""A transactional producer as a test plays it, request by request, and what its coordinator keeps on disk."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from rig.broker import Broker
from rig.cluster import Cluster, unique_name
from rig.errors import Error
from rig.groups import decode_format
from rig.records import CONTROL, TRANSACTIONAL, Record, batch, read_batches
from rig.topic import LATEST, Topic
from rig.waiting import wait_until
from rig.wire import APIS, Message

STATE_TOPIC = "__transaction_state"
KEY_TRANSACTION = READ_COMMITTED = 1
STATES = ["Empty", "Ongoing", "PrepareCommit", "PrepareAbort", "CompleteCommit", "CompleteAbort"]
RETRIABLE = {
    Error.COORDINATOR_LOAD_IN_PROGRESS,
    Error.COORDINATOR_NOT_AVAILABLE,
    Error.NOT_COORDINATOR,
    Error.CONCURRENT_TRANSACTIONS,
}


def partition_codes(topic_results: Iterable[Message]) -> dict[tuple[str, int], int]:
    """Of an AddPartitionsToTxn answer."""
    return {
        (topic.name, each.partition_index): each.partition_error_code
        for topic in topic_results
        for each in topic.results_by_partition
    }


def marker(
    producer_id: int, epoch: int, topic: str, partition: int = 0, commits: bool = False, coordinator_epoch: int = 0
) -> dict[str, Any]:
    """For a WriteTxnMarkers request."""
    return {
        "producer_id": producer_id,
        "producer_epoch": epoch,
        "transaction_result": commits,
        "topics": [{"name": topic, "partition_indexes": [partition]}],
        "coordinator_epoch": coordinator_epoch,
    }


def is_stable(topic: Topic, partition: int = 0) -> bool:
    """True if no transaction is open there."""
    answer = topic.fetch(topic.offset_at(LATEST, partition), partition, isolation_level=READ_COMMITTED)
    return bool(answer.error_code == Error.NONE and answer.last_stable_offset == answer.high_watermark)


def committed_records(topic: Topic, partition: int = 0) -> list[Record]:
    """What a read_committed consumer is given, once no transaction is open."""
    wait_until(lambda: is_stable(topic, partition), f"the transactions in {topic.name}-{partition} to end")
    records: list[Record] = []
    offset = 0
    while (answer := topic.fetch(offset, partition, isolation_level=READ_COMMITTED)).records:
        aborted = {(each.producer_id, each.first_offset) for each in answer.aborted_transactions}
        for each in read_batches(answer.records):
            reached = {entry for entry in aborted if entry[0] == each.producer_id and entry[1] <= each.last_offset}
            if each.attributes & CONTROL:
                aborted -= reached
            elif not reached:
                records += each.records
            offset = each.last_offset + 1
    return records


def committed_values(topic: Topic, partition: int = 0) -> list[bytes | None]:
    return [record.value for record in committed_records(topic, partition)]


class Transactor:
    """The `try_` methods send one request and return its code. The others retry as a client does, and must succeed."""

    def __init__(self, cluster: Cluster, transactional_id: str | None = None, timeout_ms: int = 600_000) -> None:
        self.cluster = cluster
        self.id = transactional_id or unique_name("payments")
        self.timeout_ms = timeout_ms
        self.producer_id = self.epoch = -1
        self._sequences: dict[tuple[str, int], int] = {}

    def coordinator(self) -> Broker:
        """Waits until a running broker is named as the coordinator."""

        def named() -> Broker | None:
            running = self.cluster.running_brokers()
            node_id = running[0].call("FindCoordinator", 1, key=self.id, key_type=KEY_TRANSACTION).node_id
            return next((broker for broker in running if broker.id == node_id), None)

        return wait_until(named, f"a coordinator of {self.id:.40}")

    @property
    def claim(self) -> dict[str, Any]:
        return {"transactional_id": self.id, "producer_id": self.producer_id, "producer_epoch": self.epoch}

    def try_init(self, bumps: bool = False) -> int:
        claim = self.claim if bumps else {"transactional_id": self.id}
        answer = self.coordinator().call("InitProducerId", transaction_timeout_ms=self.timeout_ms, **claim)
        if answer.error_code == Error.NONE:
            self.producer_id, self.epoch, self._sequences = answer.producer_id, answer.producer_epoch, {}
        return int(answer.error_code)

    def try_add(self, topic: Topic, *partitions: int) -> int:
        fields = self.claim | {"topics": [{"name": topic.name, "partitions": list(partitions or [0])}]}
        body = {f"v3_and_below_{name}": value for name, value in fields.items()}
        with self.coordinator().connect() as connection:
            version = min(3, connection.newest_versions[APIS["AddPartitionsToTxn"].key])
            answer = connection.call("AddPartitionsToTxn", version, **body)
        return min(partition_codes(answer.results_by_topic_v3_and_below).values())

    def try_add_offsets(self, group_id: str) -> int:
        return int(self.coordinator().call("AddOffsetsToTxn", group_id=group_id, **self.claim).error_code)

    def try_end(self, commits: bool) -> int:
        return int(self.coordinator().call("EndTxn", committed=commits, **self.claim).error_code)

    def try_write(self, topic: Topic, value: Record | bytes, partition: int = 0) -> int:
        sequence = self._sequences.get((topic.name, partition), 0)
        producer = {"producer_id": self.producer_id, "producer_epoch": self.epoch, "base_sequence": sequence}
        records = batch([value], "none", payload=None, attributes=TRANSACTIONAL, **producer)
        code = topic.produce(records, partition, transactional_id=self.id).error_code
        self._sequences[topic.name, partition] = sequence + (code == Error.NONE)
        return int(code)

    def settled(self, attempt: Callable[..., int], *arguments: Any) -> int:
        """Calls one of the `try_` methods until its code is final."""
        final = wait_until(lambda: {attempt(*arguments)} - RETRIABLE - {Error.NOT_ENOUGH_REPLICAS}, "a final answer")
        return int(final.pop())

    def _must(self, attempt: Callable[..., int], *arguments: Any) -> Transactor:
        code = self.settled(attempt, *arguments)
        assert code == Error.NONE, f"{attempt.__name__} was answered with {code}"
        return self

    def init(self, bumps: bool = False) -> Transactor:
        return self._must(self.try_init, bumps)

    def add(self, topic: Topic, *partitions: int) -> Transactor:
        return self._must(self.try_add, topic, *partitions)

    def add_offsets(self, group_id: str) -> Transactor:
        return self._must(self.try_add_offsets, group_id)

    def write(self, topic: Topic, value: Record | bytes, partition: int = 0) -> Transactor:
        """Adds the partition first."""
        return self.add(topic, partition)._must(self.try_write, topic, value, partition)

    def commit(self) -> Transactor:
        return self._must(self.try_end, True)

    def abort(self) -> Transactor:
        return self._must(self.try_end, False)

    def describe(self) -> Message:
        def loaded() -> Message | None:
            (state,) = self.coordinator().call("DescribeTransactions", transactional_ids=[self.id]).transaction_states
            return None if state.error_code in RETRIABLE else state

        return wait_until(loaded, f"a description of {self.id:.40}")

    def wait_for(self, state: str) -> None:
        wait_until(lambda: self.describe().transaction_state == state, f"{self.id:.40} to be {state}")

    def records(self) -> list[Message | None]:
        """What the coordinator has on disk about this id."""
        broker, topic = self.coordinator(), self.cluster.topic(STATE_TOPIC)
        return [
            None if record.value is None else decode_format("TransactionLogValue", record.value)
            for index in range(len(topic.describe().partitions))
            for each in topic.batches_on(broker, index)
            for record in each.records
            if decode_format("TransactionLogKey", record.key or b"").transactional_id == self.id
        ]
