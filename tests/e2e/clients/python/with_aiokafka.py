"""Drives aiokafka."""

from __future__ import annotations

import asyncio

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from contract import PARTITIONS, Records, input_ended, main, report


async def produce(servers: str, topic: str, codec: str, records: Records) -> None:
    async with AIOKafkaProducer(
        bootstrap_servers=servers, compression_type=None if codec == "none" else codec
    ) as producer:
        await asyncio.gather(*[await producer.send(topic, value, key) for key, value in records])


async def consume(servers: str, topic: str, group: str | None) -> None:
    async with AIOKafkaConsumer(bootstrap_servers=servers, group_id=group, auto_offset_reset="earliest") as consumer:
        if group:
            consumer.subscribe([topic])
        else:
            consumer.assign([TopicPartition(topic, partition) for partition in PARTITIONS])
        while not input_ended.is_set():
            for records in (await consumer.getmany(timeout_ms=100)).values():
                for record in records:
                    report(record.partition, record.offset, record.key, record.value)


main(lambda *arguments: asyncio.run(produce(*arguments)), lambda *arguments: asyncio.run(consume(*arguments)))
