"""What each replica of a partition holds, whether it leads or not."""

from __future__ import annotations

from collections.abc import Sequence

from rig.broker import Broker
from rig.errors import Error
from rig.records import batch
from rig.topic import EARLIEST, LATEST, Topic, fetch_request, list_offsets_request, produce_request
from rig.waiting import wait_until
from rig.wire import Message

ANY_REPLICA = -2


def _own_offset(broker: Broker, topic: Topic, timestamp: int, partition: int) -> int:
    request = list_offsets_request(topic.name, timestamp, partition, replica_id=ANY_REPLICA)
    return int(broker.call("ListOffsets", 1, **request).topics[0].partitions[0].offset)


def log_start(broker: Broker, topic: Topic, partition: int = 0) -> int:
    return _own_offset(broker, topic, EARLIEST, partition)


def log_end(broker: Broker, topic: Topic, partition: int = 0) -> int:
    return _own_offset(broker, topic, LATEST, partition)


def consume_from(broker: Broker, topic: Topic, offset: int = 0, **fields: object) -> Message:
    request = fetch_request(topic.name, offset, 0, **fields)
    answer: Message = broker.call("Fetch", 11, **request).responses[0].partitions[0]
    return answer


def high_watermark(broker: Broker, topic: Topic) -> int:
    return int(consume_from(broker, topic, log_start(broker, topic)).high_watermark)


def produce_to(broker: Broker, topic: Topic, *values: bytes, **fields: object) -> Message:
    request = produce_request(topic.name, batch(values), 0, **fields)
    answer: Message = broker.call("Produce", 8, **request).responses[0].partition_responses[0]
    return answer


def append_to(broker: Broker, topic: Topic, *values: bytes) -> None:
    """A batch for each value, without waiting for any follower."""
    for value in values:
        answer = produce_to(broker, topic, value, acks=1)
        assert answer.error_code == Error.NONE, answer


def stored_values(broker: Broker, topic: Topic) -> list[bytes | None]:
    return [record.value for each in topic.batches_on(broker) for record in each.records]


def stored_bytes(broker: Broker, topic: Topic, partition: int = 0) -> bytes | None:
    """None if a segment went away while it was being read."""
    segments = sorted(broker.partition_directory(topic.name, partition).glob("*.log"))
    try:
        return b"".join(path.read_bytes() for path in segments)
    except FileNotFoundError:
        return None


def wait_until_identical(brokers: Sequence[Broker], topic: Topic, partition: int = 0) -> None:
    def identical() -> bool:
        copies = {stored_bytes(broker, topic, partition) for broker in brokers}
        return len(copies) == 1 and None not in copies

    wait_until(identical, f"the replicas of {topic.name}-{partition} to hold the same bytes")


def wait_until_healed(topic: Topic) -> None:
    """In every partition the ISR is full and the replicas are byte-identical."""
    for state in topic.describe().partitions:
        replicas = [topic.cluster.brokers[number] for number in state.replica_nodes]
        topic.wait_for_isr(replicas, state.partition_index)
        wait_until_identical(replicas, topic, state.partition_index)
