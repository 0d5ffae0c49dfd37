"""The campaign's clients, each a process: python -m faults.clients ROLE NAME BOOTSTRAP JOURNAL. SIGTERM ends one."""

from __future__ import annotations

import contextlib
import itertools
import random
import signal
import sys
import time
from collections.abc import Callable
from concurrent import futures
from pathlib import Path
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition

from faults.history import Journal, Outcome
from rig.steady_producer import QUICK_RETRIES

PLAIN, LEDGER, COPY = "plain", "ledger", "copy"
READY = "ready for SIGTERM"
PARTITIONS = 4
PATIENCE_SECONDS = 15
MAX_UNACKNOWLEDGED = 500


class Client:
    """A role runs until it is told to stop or meets an error. Then it begins again, as an application would."""

    def __init__(self, name: str, bootstrap: str, journal: Journal) -> None:
        self.name = name
        self.journal = journal
        self.chance = random.Random(name)
        self.is_stopping = False
        self._numbers = itertools.count()
        self._settings: dict[str, Any] = {
            **QUICK_RETRIES,
            "bootstrap.servers": bootstrap,
            "client.id": name,
            "socket.timeout.ms": 3000,
            "socket.connection.setup.timeout.ms": 2000,
            "debug": "broker,cgrp,eos",
            "log_level": 7,
            # To bootstrap again would hide that a broker has led it astray.
            "metadata.recovery.strategy": "none",
        }

    def new_name(self) -> str:
        return f"{self.name}/{next(self._numbers)}"

    def rests(self, seconds: float) -> bool:
        """False once it is to stop."""
        time.sleep(self.chance.uniform(0, 2 * seconds))
        return not self.is_stopping

    def stop(self, *_: object) -> None:
        """A signal handler, so it may take no lock."""
        self.is_stopping = True

    def producer(self, settings: dict[str, Any]) -> Producer:
        codec = self.chance.choice(["none", "gzip", "snappy", "lz4", "zstd"])
        common = {"enable.idempotence": True, "request.timeout.ms": 2000, "linger.ms": 2, "compression.type": codec}
        return Producer({**self._settings, **common, **settings})

    def transactor(self) -> Producer:
        """All lives of a client have one id, so each fences the one before."""
        producer = self.producer({"transactional.id": self.name.partition(".")[0], "transaction.timeout.ms": 10_000})
        producer.init_transactions(PATIENCE_SECONDS)
        return producer

    def consumer(self, group: str) -> contextlib.closing[Consumer]:
        settings = {
            "group.id": group,
            "isolation.level": "read_committed",
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            "session.timeout.ms": 4000,
            "heartbeat.interval.ms": 500,
            "max.poll.interval.ms": 4000 * PATIENCE_SECONDS,
            "fetch.wait.max.ms": 200,
            "fetch.error.backoff.ms": 100,
            "check.crcs": True,
        }
        return contextlib.closing(Consumer({**self._settings, **settings}))

    def write(self, producer: Producer, writer: str, topic: str, transaction: str | None = None) -> None:
        key, partition = self.new_name(), self.chance.randrange(PARTITIONS)

        def on_delivery(error: KafkaError | None, message: Message) -> None:
            if not error:
                # There is no offset when the client infers success from the answer about a later batch.
                self.journal.note("written", key, message.offset())

        self.journal.note("write", writer, topic, partition, key, transaction)
        value = self.chance.randbytes(self.chance.choice([0, 20, 200, 2000]))
        producer.produce(topic, value, key, partition, on_delivery=on_delivery)


def _records(consumer: Consumer) -> list[Message]:
    return [message for message in consumer.consume(500, 0.1) if not message.error()]


def write_idempotently(client: Client) -> None:
    """With no time limit: a producer that gives up on a record no longer promises to write the others once."""
    producer, writer = (
        client.producer({"message.timeout.ms": 0}),
        client.new_name(),
    )
    while client.rests(0.03):
        producer.poll(0)
        for _ in range(min(client.chance.randint(1, 4), MAX_UNACKNOWLEDGED - len(producer))):
            client.write(producer, writer, PLAIN)
    unanswered = producer.flush(2 * PATIENCE_SECONDS)
    assert not unanswered, f"{unanswered} records were never acknowledged, though the faults were over"


def transact(client: Client) -> None:
    producer, writer = client.transactor(), client.new_name()
    while client.rests(0.03):
        name = client.new_name()
        producer.begin_transaction()
        for _ in range(client.chance.randint(1, 6)):
            client.write(producer, writer, LEDGER, name)
        if client.chance.random() < 0.25:
            producer.flush(PATIENCE_SECONDS)
            producer.abort_transaction(PATIENCE_SECONDS)
        else:
            client.journal.note("transaction", name, Outcome.UNKNOWN)
            producer.commit_transaction(PATIENCE_SECONDS)
            client.journal.note("transaction", name, Outcome.DONE)


def read_in_group(client: Client) -> None:
    reader = ""

    def on_assign(*_: object) -> None:
        nonlocal reader
        reader = client.new_name()

    with client.consumer("readers") as consumer:
        consumer.subscribe([PLAIN, LEDGER], on_assign=on_assign)
        while not client.is_stopping:
            # One at a time, since a rebalance may fall in the middle of a batch.
            message = consumer.poll(0.1)
            if message is not None and not message.error():
                key = (message.key() or b"").decode()
                client.journal.note("read", reader, message.topic(), message.partition(), message.offset(), key)
                if client.chance.random() < 0.02:
                    consumer.commit()


def copy_exactly_once(client: Client) -> None:
    """It names its partitions, so only its transactions and their offsets keep the copy exact."""
    producer = client.transactor()
    with client.consumer("copiers") as consumer:
        partitions = [TopicPartition(PLAIN, index) for index in range(PARTITIONS)]
        consumer.assign(partitions)
        while not client.is_stopping:
            if records := _records(consumer):
                producer.begin_transaction()
                for record in records:
                    producer.produce(COPY, None, record.key(), record.partition() or 0)
                ends = {record.partition() or 0: (record.offset() or 0) + 1 for record in records}
                offsets = [TopicPartition(PLAIN, index, end) for index, end in ends.items()]
                group = consumer.consumer_group_metadata()
                # After it has had to retry, librdkafka may never return from this call, whatever timeout it is given.
                sending = futures.ThreadPoolExecutor().submit(producer.send_offsets_to_transaction, offsets, group)
                sending.result(PATIENCE_SECONDS)
                producer.commit_transaction(PATIENCE_SECONDS)


def commit_offsets(client: Client) -> None:
    """Each to a group of its own, where no later commit can hide its loss."""
    while client.rests(0.2):
        group, offset = client.new_name(), client.chance.randrange(1 << 40)
        with client.consumer(group) as consumer:
            client.journal.note("commit", group, offset)
            (result,) = consumer.commit(offsets=[TopicPartition(PLAIN, 0, offset)], asynchronous=False)
            if not result.error:
                client.journal.note("committed", group)


ROLES: dict[str, Callable[[Client], None]] = {
    role.__name__: role for role in (write_idempotently, transact, read_in_group, copy_exactly_once, commit_offsets)
}


def main(role: str, name: str, bootstrap: str, journal: str) -> None:
    client = Client(name, bootstrap, Journal(Path(journal)))
    signal.signal(signal.SIGTERM, client.stop)
    print(READY, flush=True)
    while not client.is_stopping:
        try:
            ROLES[role](client)
        except (KafkaException, futures.TimeoutError) as error:
            print(f"{name} begins again after: {error!r}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
