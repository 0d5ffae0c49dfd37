"""Drives confluent-kafka."""

from __future__ import annotations

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from contract import PARTITIONS, Records, input_ended, main, report, settings


def produce(servers: str, topic: str, codec: str, records: Records) -> None:
    producer = Producer({"bootstrap.servers": servers, "compression.type": codec, **settings()})
    errors = []
    for key, value in records:
        producer.produce(topic, value, key, on_delivery=lambda error, _: errors.append(error))
    producer.flush()
    assert errors == [None] * len(records), errors


def consume(servers: str, topic: str, group: str | None) -> None:
    # It insists on a group id even when it joins no group.
    membership = {"group.id": group} if group else {"group.id": "unused", "enable.auto.commit": False}
    consumer = Consumer({"bootstrap.servers": servers, "auto.offset.reset": "earliest", **membership, **settings()})
    if group:
        consumer.subscribe([topic])
    else:
        consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in PARTITIONS])
    while not input_ended.is_set():
        if (record := consumer.poll(0.1)) is not None:
            assert not record.error(), record.error()
            report(record.partition(), record.offset(), record.key(), record.value())
    consumer.close()


main(produce, consume)
