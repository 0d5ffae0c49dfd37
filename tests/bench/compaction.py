"""The scene that compacts a log."""

from __future__ import annotations

import math
import os
import random
from collections.abc import Iterator
from pathlib import Path

from confluent_kafka.cimpl import NewTopic, Producer

from bench.brokers import ClusterDriver, running_cluster
from bench.plan import PATIENCE_SECONDS, Figures, Plan, poll, seconds_of
from rig.cluster import unique_name
from rig.distributions import Distribution

RECORDS = 4_000_000
UPDATES_OF_A_KEY = 4
SEGMENTS = 16
VALUE = b"x" * 100


def fill(driver: ClusterDriver, topic: str, count: int) -> None:
    """Keys come in random order, so nearly every batch loses some of its records and keeps some."""
    producer = Producer({"bootstrap.servers": driver.leader.address, "batch.size": 16_384, "log_level": 0})
    keys = random.Random(1)
    for number in range(count):
        producer.produce(topic, VALUE, b"key-%d" % keys.randrange(count // UPDATES_OF_A_KEY))
        if number % 50_000 == 0:
            producer.flush(PATIENCE_SECONDS)
    producer.flush(PATIENCE_SECONDS)
    driver.check_stored(topic, 1, count)


def compact_once(driver: ClusterDriver) -> Figures:
    """From the change of the topic's policy until the cleaner's checkpoint names all of its sealed segments."""
    topic, count = unique_name(), math.ceil(driver.plan.scaled(RECORDS))
    config = {"segment.bytes": str(max(count * len(VALUE) // SEGMENTS, 100_000))}
    driver.create(NewTopic(topic, 1, 1, config=config))
    fill(driver, topic, count)
    *sealed, active = sorted(driver.leader.partition_directory(topic).glob("*.log"))
    megabytes = sum(path.stat().st_size for path in sealed) / 1e6
    os.sync()

    checkpoint, done = driver.leader.data / "cleaner-offset-checkpoint", f"{topic} 0 {int(active.stem)}\n"
    cpu_before = driver.cpu_seconds()
    driver.cluster.set_topic_config(topic, {**config, "cleanup.policy": "compact"})
    seconds = seconds_of(lambda: poll(lambda: checkpoint.exists() and done in checkpoint.read_text(), "the cleaner"))
    cpu = driver.cpu_seconds() - cpu_before
    driver.cluster.topic(topic).delete()
    return {"compaction: MB/s": megabytes / seconds, "compaction: CPU s a GB": cpu / megabytes * 1000}


def compaction(plan: Plan, home: Path, distribution: Distribution) -> Iterator[Figures]:
    with running_cluster(plan, home, [distribution], {"log.cleaner.backoff.ms": 10}) as driver:
        yield plan.medians(lambda: compact_once(driver), most_warm_rounds=1)
