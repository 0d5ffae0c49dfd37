"""A stock consumer in a group, which reads a topic and commits in the background while a test breaks things."""

from __future__ import annotations

import threading
from collections.abc import Sequence

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from rig.groups import Group
from rig.steady_producer import QUICK_RETRIES
from rig.topic import Topic
from rig.waiting import wait_until


class SteadyConsumer:
    """Fails its `with` block if it skips an offset, is sent back behind its commit, or finds no commit to resume at."""

    def __init__(self, topic: Topic, group: Group) -> None:
        self._topic = topic
        self._group = group
        self.read: list[dict[int, bytes | None]] = [{} for _ in topic.describe().partitions]
        self._committed = [0] * len(self.read)
        self._failures: list[object] = []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run)
        group.commit({(topic.name, partition): 0 for partition in range(len(self.read))})
        self._consumer = Consumer(
            {
                **QUICK_RETRIES,
                "bootstrap.servers": topic.cluster.bootstrap,
                "group.id": group.id,
                "auto.offset.reset": "error",
                "enable.auto.commit": False,
                "heartbeat.interval.ms": 2000,
                "coordinator.query.interval.ms": 1000,
                "topic.metadata.refresh.interval.ms": 5000,
                "fetch.error.backoff.ms": 100,
                "check.crcs": True,
            }
        )

    def __enter__(self) -> SteadyConsumer:
        self._consumer.subscribe([self._topic.name])
        self._thread.start()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        self._consumer.close()
        assert failure or not self._failures, self._failures[:3]

    def _take(self, message: Message) -> None:
        if error := message.error():
            if error.fatal() or error.code() == KafkaError._AUTO_OFFSET_RESET:
                self._failures.append(error)
            return
        partition, offset = message.partition() or 0, message.offset() or 0
        if not self._committed[partition] <= offset <= len(self.read[partition]):
            self._failures.append(f"partition {partition} went from {len(self.read[partition])} to {offset}")
        if self.read[partition].setdefault(offset, message.value()) != message.value():
            self._failures.append(f"offset {offset} of partition {partition} has changed")

    def _commit(self) -> None:
        try:
            results: Sequence[TopicPartition] = self._consumer.commit(asynchronous=False)
        except KafkaException:
            return  # The coordinator is moving, and the next commit covers this one.
        for result in results:
            if not result.error:
                self._committed[result.partition] = max(self._committed[result.partition], result.offset)

    def _run(self) -> None:
        while not self._stopping.is_set():
            for message in self._consumer.consume(10_000, 0.7):
                self._take(message)
            self._commit()

    def wait_until_committed(self, offsets: Sequence[int]) -> None:
        """One for each partition."""

        def reached() -> bool:
            assert not self._failures, self._failures[:3]
            return all(committed >= offset for committed, offset in zip(self._committed, offsets, strict=True))

        wait_until(reached, f"{self._group.id} to commit {offsets}", 120)
        stored = self._group.offsets()
        assert all(stored[self._topic.name, partition] >= offset for partition, offset in enumerate(offsets)), stored
