"""Drives kafka-python."""

from __future__ import annotations

from contract import PARTITIONS, Records, input_ended, main, report
from kafka import KafkaConsumer, KafkaProducer, TopicPartition


def produce(servers: str, topic: str, codec: str, records: Records) -> None:
    producer = KafkaProducer(bootstrap_servers=servers, compression_type=None if codec == "none" else codec)
    for sent in [producer.send(topic, value, key) for key, value in records]:
        sent.get()
    producer.close()


def consume(servers: str, topic: str, group: str | None) -> None:
    consumer = KafkaConsumer(bootstrap_servers=servers, group_id=group, auto_offset_reset="earliest")
    if group:
        consumer.subscribe([topic])
    else:
        consumer.assign([TopicPartition(topic, partition) for partition in PARTITIONS])
    while not input_ended.is_set():
        for records in consumer.poll(100).values():
            for record in records:
                report(record.partition, record.offset, record.key, record.value)
    consumer.close()


main(produce, consume)
