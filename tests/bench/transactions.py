"""The scene for transactions. Each writes one record to each of two partitions, through librdkafka."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from confluent_kafka import Producer

from bench.brokers import ClusterDriver, running_cluster
from bench.plan import PATIENCE_SECONDS, Figures, Plan, poll
from rig.cluster import unique_name
from rig.distributions import Distribution
from rig.server import Settings
from rig.transactions import is_stable

PARTITIONS, MANY_PRODUCERS = 2, 16
VALUE = b"x" * 100
WARM_UP_SECONDS = 20
KAFKAS_PARTITION_COUNT = {"transaction.state.log.num.partitions": None}
KAFKAS_REPLICATION = {"transaction.state.log.replication.factor": None, "transaction.state.log.min.isr": None}
PRODUCER_SETTINGS = {"linger.ms": 0, "log_level": 0}


def commit_until(producer: Producer, topic: str, end: float) -> int:
    """At least once. Returns how often."""
    count = 0
    while count == 0 or time.monotonic() < end:
        producer.begin_transaction()
        for partition in range(PARTITIONS):
            producer.produce(topic, VALUE, partition=partition)
        producer.commit_transaction(PATIENCE_SECONDS)
        count += 1
    return count


def commit_for(producers: Sequence[Producer], topic: str, seconds: float) -> int:
    end = time.monotonic() + seconds
    with ThreadPoolExecutor(len(producers)) as threads:
        return sum(threads.map(lambda producer: commit_until(producer, topic, end), producers))


def measure(driver: ClusterDriver, name: str, producer_count: int) -> Figures:
    with driver.topic(PARTITIONS) as topic, contextlib.ExitStack() as cleanup:
        settings = {"bootstrap.servers": driver.cluster.bootstrap, **PRODUCER_SETTINGS}
        producers = [Producer({**settings, "transactional.id": unique_name()}) for _ in range(producer_count)]
        for producer in producers:
            cleanup.callback(producer.close)
            producer.list_topics(topic, PATIENCE_SECONDS)
            producer.init_transactions(PATIENCE_SECONDS)
        total = commit_for(producers, topic, driver.plan.scaled(WARM_UP_SECONDS) if driver.plan.warm_rounds else 0)

        def one_round() -> Figures:
            nonlocal total
            start, cpu_before = time.monotonic(), driver.cpu_seconds()
            count = commit_for(producers, topic, driver.plan.round_seconds)
            total += count
            return {
                f"{name}: commits/s": count / (time.monotonic() - start),
                f"{name}: CPU us a commit": (driver.cpu_seconds() - cpu_before) / count * 1e6,
            }

        figures = driver.plan.medians(one_round)
        written = driver.cluster.topic(topic)
        poll(lambda: all(is_stable(written, partition) for partition in range(PARTITIONS)), "the last markers")
        driver.check_stored(topic, PARTITIONS, total * PARTITIONS * 2)  # a record and a marker
    return figures


def transactions(plan: Plan, home: Path, distribution: Distribution) -> Iterator[Figures]:
    replicated: Settings = {**KAFKAS_PARTITION_COUNT, **KAFKAS_REPLICATION, "min.insync.replicas": 2}
    for brokers, settings, loads in (
        (1, KAFKAS_PARTITION_COUNT, {"transactions, 16 producers": MANY_PRODUCERS, "transactions, 1 producer": 1}),
        (3, replicated, {"transactions, 3 replicas, 16 producers": MANY_PRODUCERS}),
    ):
        if plan.wants(*loads):
            (place := home / str(brokers)).mkdir()
            with running_cluster(plan, place, [distribution] * brokers, settings) as driver:
                yield from (measure(driver, name, count) for name, count in loads.items() if plan.wants(name))
