"""A topic as a test sees it: through the protocol, and on the brokers' disks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any
from uuid import UUID

from rig.broker import Broker
from rig.errors import Error
from rig.records import Batch, Record, batch, read_batches, read_segments
from rig.waiting import wait_until
from rig.wire import APIS, Message

if TYPE_CHECKING:
    from rig.cluster import Cluster

LATEST, EARLIEST = -1, -2


def produce_request(topic: str, records: bytes | None, partition: int = 0, **fields: Any) -> dict[str, Any]:
    topic_data = [{"name": topic, "partition_data": [{"index": partition, "records": records}]}]
    return {"acks": -1, "timeout_ms": 30_000, "topic_data": topic_data, **fields}


def fetch_request(topic: str, offset: int = 0, partition: int = 0, **fields: Any) -> dict[str, Any]:
    """By name, so for versions up to 12."""
    wanted = {"partition": partition, "fetch_offset": offset, "partition_max_bytes": 1 << 20}
    return {"topics": [{"topic": topic, "partitions": [wanted]}], **fields}


def list_offsets_request(topic: str, timestamp: int, partition: int = 0, **fields: Any) -> dict[str, Any]:
    wanted = {"partition_index": partition, "timestamp": timestamp}
    return {"replica_id": -1, "topics": [{"name": topic, "partitions": [wanted]}], **fields}


def delete_records_request(topic: str, offset: int, partition: int = 0, timeout_ms: int = 30_000) -> dict[str, Any]:
    wanted = {"partition_index": partition, "offset": offset}
    return {"topics": [{"name": topic, "partitions": [wanted]}], "timeout_ms": timeout_ms}


class Topic:
    def __init__(self, cluster: Cluster, name: str) -> None:
        self.cluster = cluster
        self.name = name

    def describe(self, through: Broker | None = None) -> Message:
        broker = through or self.cluster.controller()
        answer = broker.call("Metadata", topics=[{"name": self.name}], allow_auto_topic_creation=False)
        described: Message = answer.topics[0]
        return described

    def id(self) -> UUID:
        topic_id: UUID = self.describe().topic_id
        return topic_id

    def delete(self) -> None:
        """Returns once the controller has finished."""
        (answer,) = (
            self.cluster.controller().call("DeleteTopics", 4, topic_names=[self.name], timeout_ms=30_000).responses
        )
        assert answer.error_code == Error.NONE, answer
        wait_until(lambda: not self.cluster.znodes.exists(f"/admin/delete_topics/{self.name}"), "the topic to go")

    def state(self, partition: int = 0) -> Message | None:
        """The partition's entry in the controller's Metadata answer."""
        return next((each for each in self.describe().partitions if each.partition_index == partition), None)

    def leader(self, partition: int = 0, other_than: Broker | None = None) -> Broker:
        """Waits until a running broker is named as leader and acts as one."""

        def serving_leader() -> Broker | None:
            state = self.state(partition)
            for broker in self.cluster.running_brokers():
                if state and broker.id == state.leader_id and broker is not other_than:
                    return None if self._list_offset(broker, LATEST, partition).error_code else broker
            return None

        return wait_until(serving_leader, f"a leader of {self.name}-{partition}")

    def wait_for_isr(self, brokers: Iterable[Broker], partition: int = 0) -> None:
        wanted = {broker.id for broker in brokers}
        wait_until(
            lambda: (state := self.state(partition)) and set(state.isr_nodes) == wanted,
            f"the ISR of {self.name}-{partition} to be {wanted}",
        )

    def produce(self, records: bytes, partition: int = 0, version: int | None = None, **fields: Any) -> Message:
        """Sends encoded records to the leader. Returns the partition's answer, which may be an error."""
        request = produce_request(self.name, records, partition, **fields)
        answer: Message = self.leader(partition).call("Produce", version, **request).responses[0].partition_responses[0]
        return answer

    def write(self, items: Iterable[Record | bytes], partition: int = 0, codec: str = "none") -> int:
        """Appends one batch with acks=all, and returns its offset."""
        answer = self.produce(batch(items, codec), partition)
        assert answer.error_code == Error.NONE, answer
        return int(answer.base_offset)

    def fetch(self, offset: int = 0, partition: int = 0, version: int | None = None, **fields: Any) -> Message:
        request = fetch_request(self.name, offset, partition, **fields)
        with self.leader(partition).connect() as connection:
            if version is None:
                version = min(11, connection.newest_versions[APIS["Fetch"].key])
            answer: Message = connection.call("Fetch", version, **request).responses[0].partitions[0]
        return answer

    def delete_records(self, offset: int, partition: int = 0, timeout_ms: int = 30_000) -> Message:
        request = delete_records_request(self.name, offset, partition, timeout_ms)
        answer: Message = self.leader(partition).call("DeleteRecords", **request).topics[0].partitions[0]
        return answer

    def _list_offset(self, broker: Broker, timestamp: int, partition: int) -> Message:
        request = list_offsets_request(self.name, timestamp, partition)
        answer: Message = broker.call("ListOffsets", **request).topics[0].partitions[0]
        return answer

    def offset_at(self, timestamp: int, partition: int = 0) -> int:
        """`timestamp` may be LATEST or EARLIEST."""
        answer = self._list_offset(self.leader(partition), timestamp, partition)
        assert answer.error_code == Error.NONE, answer
        return int(answer.offset)

    def read_all(self, partition: int = 0) -> list[Record]:
        records: list[Record] = []
        offset, end = self.offset_at(EARLIEST, partition), self.offset_at(LATEST, partition)
        while offset < end:
            answer = self.fetch(offset, partition)
            assert answer.error_code == Error.NONE, answer
            batches = read_batches(answer.records)
            records += [record for each in batches for record in each.records]
            offset = batches[-1].last_offset + 1
        return records

    def values(self, partition: int = 0) -> list[bytes | None]:
        return [record.value for record in self.read_all(partition)]

    def batches_on(self, broker: Broker, partition: int = 0) -> list[Batch]:
        return read_segments(broker.partition_directory(self.name, partition))
