"""A stock producer that writes to every partition of a topic, in the background, while a test breaks things."""

from __future__ import annotations

import functools
import threading
from typing import TYPE_CHECKING, Any

from confluent_kafka import KafkaError, Message, Producer

from rig.waiting import wait_until

if TYPE_CHECKING:
    from rig.topic import Topic

# For each partition, so that one without a leader does not hold up the others.
MAX_UNACKNOWLEDGED = 100
KEY = b"steady"
QUICK_RETRIES: dict[str, Any] = {
    "retry.backoff.ms": 20,
    "retry.backoff.max.ms": 200,
    "reconnect.backoff.ms": 20,
    "reconnect.backoff.max.ms": 200,
    "topic.metadata.refresh.interval.ms": 500,
    "metadata.max.age.ms": 300_000,
    "log_level": 2,
}


class SteadyProducer:
    """Writes with acks=all for the length of a `with` block, and fails it unless every record was acknowledged."""

    def __init__(
        self, topic: Topic, idempotent: bool = True, is_gentle: bool = False, security: dict[str, Any] | None = None
    ) -> None:
        """A gentle one suits Java brokers. It sends few requests, and one at a time.

        With more in flight they log a gap when they refuse one just before they lead, and 0.11 refuses some retries.
        """
        self._seconds_per_round, self._records_per_round = (0.4, 35) if is_gentle else (0.01, 5)
        self._topic = topic
        self._idempotent = idempotent
        self.acknowledged: list[list[tuple[int | None, bytes]]] = [[] for _ in topic.describe().partitions]
        self._failures: list[object] = []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._producer = Producer(
            {
                **QUICK_RETRIES,
                "bootstrap.servers": topic.cluster.bootstrap,
                "acks": "all",
                "enable.idempotence": idempotent,
                "max.in.flight": 5 if idempotent and not is_gentle else 1,
                "linger.ms": 1,
                # Only a timeout tells a client that its broker is frozen.
                "request.timeout.ms": 2000,
                "socket.timeout.ms": 2000,
                "socket.connection.setup.timeout.ms": 2000,
                **(security or {}),
            }
        )

    def __enter__(self) -> SteadyProducer:
        self._thread.start()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        unacknowledged = self._producer.flush(0 if failure else 60)
        self._producer.purge()
        self._producer.close()
        assert failure or not (unacknowledged or self._failures), (unacknowledged, self._failures[:3])

    def _on_delivery(self, partition: int, value: bytes, error: KafkaError | None, message: Message) -> None:
        if error:
            self._failures.append(error)
        else:
            self.acknowledged[partition].append((message.offset(), value))

    def _run(self) -> None:
        sent = [0] * len(self.acknowledged)
        while not self._stopping.wait(self._seconds_per_round):
            self._producer.poll(0)
            for partition, acknowledged in enumerate(self.acknowledged):
                room = len(acknowledged) + MAX_UNACKNOWLEDGED - sent[partition]
                for _ in range(min(self._records_per_round, room)):
                    value = b"%d" % sent[partition]
                    on_delivery = functools.partial(self._on_delivery, partition, value)
                    self._producer.produce(self._topic.name, value, KEY, partition, on_delivery=on_delivery)
                    sent[partition] += 1

    def wait_for_more_acks(self) -> None:
        """On every partition, and more than can be on their way already."""
        targets = [len(each) + MAX_UNACKNOWLEDGED + 1 for each in self.acknowledged]

        def reached() -> bool:
            assert not self._failures, self._failures[:3]
            return all(len(each) >= target for each, target in zip(self.acknowledged, targets, strict=True))

        wait_until(reached, f"more records of {self._topic.name} to be acknowledged")

    def ends(self) -> list[int]:
        """For each partition, the offset after the latest record that was acknowledged."""
        return [(each[-1][0] or 0) + 1 for each in self.acknowledged]

    def assert_all_is_stored(self) -> None:
        """Each record is at the offset that it was acknowledged with. With idempotence, only there, and in order."""
        for partition, acknowledged in enumerate(self.acknowledged):
            stored = [(each.offset, each.value) for each in self._topic.read_all(partition) if each.key == KEY]
            lost = set(acknowledged) - set(stored)
            assert not lost, f"partition {partition} lost {len(lost)} records, such as {lost.pop()}"
            in_order = [b"%d" % number for number in range(len(acknowledged))]
            assert not self._idempotent or [value for _, value in stored] == in_order, "repeated or out of order"
