"""What a framework wrote, as a stock consumer reads it."""

from __future__ import annotations

import contextlib

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition

from rig.topic import Topic


def _read(topic: Topic, isolation: str) -> list[str]:
    partitions = range(len(topic.describe().partitions))
    settings = {
        "bootstrap.servers": topic.cluster.bootstrap,
        "group.id": "reader",
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "fetch.wait.max.ms": 100,
        "isolation.level": isolation,
    }
    values: dict[int, list[str]] = {partition: [] for partition in partitions}
    unfinished = set(partitions)
    with contextlib.closing(Consumer(settings)) as consumer:
        consumer.assign([TopicPartition(topic.name, partition, OFFSET_BEGINNING) for partition in partitions])
        while unfinished:
            message = consumer.poll(60)
            assert message is not None, f"{topic.name} did not come to an end"
            if error := message.error():
                assert error.code() == KafkaError._PARTITION_EOF, error
                unfinished.discard(message.partition())
            else:
                values[message.partition()].append(message.value().decode())
    return [value for partition in partitions for value in values[partition]]


def committed(topic: Topic) -> list[str]:
    """The values, by partition and then by offset. A topic that does not exist yet has none."""
    return _read(topic, "read_committed")


def written(topic: Topic) -> list[str]:
    """The same, with those of open and aborted transactions."""
    return _read(topic, "read_uncommitted")


def overrides(topic: Topic) -> dict[str, str]:
    """The topic's own settings."""
    return (topic.cluster.read_znode(f"/config/topics/{topic.name}") or {}).get("config", {})
