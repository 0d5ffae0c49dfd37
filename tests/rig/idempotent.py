"""An idempotent producer for one partition, which sends a batch again only when the test says so."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rig.broker import Broker
from rig.errors import Error
from rig.records import Record, batch
from rig.topic import Topic
from rig.waiting import wait_until


def new_producer_id(broker: Broker) -> int:
    def granted() -> list[int]:
        answer = broker.call("InitProducerId", transactional_id=None)
        assert answer.error_code in (Error.NONE, Error.COORDINATOR_LOAD_IN_PROGRESS), answer
        return [] if answer.error_code else [answer.producer_id]

    return wait_until(granted, "a producer id")[0]


@dataclass(frozen=True)
class Written:
    offset: int
    encoded: bytes


class IdempotentWriter:
    def __init__(self, topic: Topic, partition: int = 0) -> None:
        self.topic = topic
        self.partition = partition
        self.id = new_producer_id(topic.leader(partition))
        self.written: list[Written] = []
        self._sequence = 0

    def write(self, items: Sequence[Record | bytes], codec: str = "none") -> Written:
        encoded = batch(items, codec, producer_id=self.id, producer_epoch=0, base_sequence=self._sequence)
        self._sequence += len(items)
        self.written.append(Written(self.send(encoded), encoded))
        return self.written[-1]

    def send(self, encoded: bytes) -> int:
        """Returns the offset that the broker answers with."""
        answer = self.topic.produce(encoded, self.partition)
        assert answer.error_code == Error.NONE, answer
        return int(answer.base_offset)
