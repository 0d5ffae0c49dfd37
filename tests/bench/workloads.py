"""The scene with real clients at their default settings: many producers and groups, and then beside other work."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.brokers import ClusterDriver, running_cluster
from bench.driver import BUILD
from bench.loads import BATCHES_OF_16_KB, SMALL_SEGMENTS
from bench.plan import Figures, Plan, poll
from bench.targets import WORKLOAD_QUANTILES
from rig.distributions import Distribution, apache_kafka

PARTITIONS, PRODUCERS, GROUPS, RECORDS_PER_SECOND = 100, 20, 5, 2000
ROUND_SECONDS, WARM_UP_SECONDS, FILL_SECONDS = 6, 30, 60
SETTINGS = {"group.initial.rebalance.delay.ms": 0, "log.retention.check.interval.ms": 1000}


def client_command(client: str) -> list[str | Path]:
    if client == "librdkafka":
        return [BUILD / "bench-workload"]
    home = apache_kafka().home
    logging = f"-Dlog4j.configuration=file:{home}/log4j-WARN.properties"
    return ["java", "-Xms1g", "-Xmx1g", logging, "-cp", f"{home}/libs/*", Path(__file__).with_name("Workload.java")]


class Workload:
    def __init__(self, driver: ClusterDriver, process: subprocess.Popen[str]) -> None:
        self._driver, self._process = driver, process
        self.records = 0.0

    def run(self, seconds: float, meanwhile: Callable[[], object] = lambda: None) -> Figures:
        """The CPU time includes what the broker spends on the work meanwhile, of which every broker gets as much."""
        assert self._process.stdin
        assert self._process.stdout
        before = self._driver.cpu_seconds()
        print(seconds, file=self._process.stdin, flush=True)
        meanwhile()
        line = next((line for line in self._process.stdout if line.startswith("{")), None)
        assert line, "the clients have failed"
        result = json.loads(line)
        self.records += result["records"]
        cpu = (self._driver.cpu_seconds() - before) / result["records"] * 1e6
        return {"CPU us a record": cpu, **{f"{quantile} ms": result[quantile] for quantile in WORKLOAD_QUANTILES}}


@contextlib.contextmanager
def running_workload(driver: ClusterDriver, client: str) -> Iterator[Workload]:
    with driver.topic(PARTITIONS) as topic:
        shape = map(str, (PRODUCERS, GROUPS, RECORDS_PER_SECOND))
        command = [*client_command(client), driver.leader.address, topic, *shape]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            workload = Workload(driver, process)
            workload.run(driver.plan.scaled(WARM_UP_SECONDS) if driver.plan.warm_rounds else 0.1)
            yield workload
        driver.check_stored(topic, PARTITIONS, workload.records)


def segments_of(driver: ClusterDriver, topic: str) -> list[Path]:
    return list(driver.leader.partition_directory(topic).glob("*.log"))


def evict_from_cache(segments: list[Path]) -> None:
    for segment in segments:
        with segment.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def alone(driver: ClusterDriver, workload: Workload) -> Figures:
    return driver.plan.medians(lambda: workload.run(driver.plan.scaled(ROUND_SECONDS)), most_warm_rounds=0)


def beside_cold_reads(driver: ClusterDriver, workload: Workload) -> Figures:
    """In each round, another consumer reads 1 GB from the disk as fast as it can."""
    with driver.topic() as topic:
        end_offset = int(driver.fill(topic, BATCHES_OF_16_KB, FILL_SECONDS)["stored"])

        def one_round() -> Figures:
            evict_from_cache(segments_of(driver, topic))
            return workload.run(driver.plan.scaled(ROUND_SECONDS), lambda: driver.read(topic, end_offset, passes=1))

        return driver.plan.medians(one_round, most_warm_rounds=0)


def beside_retention(driver: ClusterDriver, workload: Workload) -> Figures:
    """In each round, retention deletes 1 GB in segments of 16 MB."""

    def delete_most(topic: str) -> None:
        driver.cluster.set_topic_config(topic, {**SMALL_SEGMENTS, "retention.bytes": 1})
        folder = driver.leader.partition_directory(topic)
        poll(lambda: len(list(folder.glob("*.log*"))) == 1, "retention", seconds_between=0.25)

    def one_round() -> Figures:
        with driver.topic(config=SMALL_SEGMENTS) as topic:
            driver.fill(topic, BATCHES_OF_16_KB, FILL_SECONDS)
            os.sync()
            return workload.run(driver.plan.scaled(ROUND_SECONDS), functools.partial(delete_most, topic))

    return driver.plan.medians(one_round, most_warm_rounds=0)


def workloads(plan: Plan, home: Path, distribution: Distribution) -> Iterator[Figures]:
    conditions = {"alone": alone, "beside cold reads": beside_cold_reads, "beside retention": beside_retention}
    with running_cluster(plan, home, [distribution], SETTINGS) as driver:
        for client in ("librdkafka", "Java clients"):
            if not plan.wants(client):
                continue
            with running_workload(driver, client) as workload:
                for condition, measure in conditions.items():
                    if plan.wants(name := f"{client}, {condition}"):
                        yield {f"{name}: {unit}": figure for unit, figure in measure(driver, workload).items()}
