"""The scenes. Each starts a cluster of one distribution, and yields figures as it measures them."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from confluent_kafka.cimpl import NewTopic

from bench.brokers import running_cluster
from bench.commands import commands
from bench.compaction import compaction
from bench.driver import megabytes
from bench.groups import groups
from bench.loads import BATCHES_OF_16_KB, REPLICATED_LOADS, REPLICATED_TLS_LOADS, TLS_LOADS, Load
from bench.plan import Figures, Plan, seconds_of
from bench.scaling import scaling
from bench.steady import steady
from bench.targets import TARGETS
from bench.transactions import transactions
from bench.workloads import workloads
from rig.cluster import unique_name
from rig.distributions import Distribution

Scene = Callable[[Plan, Path, Distribution], Iterator[Figures]]

WIDE_TOPIC_PARTITIONS = 1000
DESCRIPTOR_LIMIT = 20_000
SETTLING_SECONDS = 10


def single(plan: Plan, home: Path, distribution: Distribution) -> Iterator[Figures]:
    wants_peak = plan.wants("memory, peak")
    loads = replace(plan, rows=frozenset(TARGETS["single"])) if wants_peak else plan
    with running_cluster(loads, home, [distribution]) as driver:
        driver.create(NewTopic("kept", 1, 1))
        yield {"memory, idle: MB": megabytes(driver.leader)}

        def restart() -> Figures:
            driver.stop_seconds(driver.leader)
            return {"start: s": driver.start_seconds("kept", 0)}

        if plan.wants("start:"):
            yield plan.medians(restart, most_warm_rounds=0)
        if loads.wants("produce", "fetch", "latency", "Java"):
            driver.warm_up(20)
        yield from driver.data_path()
        if loads.wants("Java"):
            yield plan.medians(driver.java_producer, most_warm_rounds=1)
        yield {"memory, peak under all loads: MB": megabytes(driver.leader, "VmHWM")}

        def recover() -> Figures:
            with driver.topic() as topic:
                driver.fill(topic, BATCHES_OF_16_KB, seconds=60)
                driver.crash()
                seconds = driver.start_seconds(topic, 0)
                driver.renew_admin_client()
            return {"start after a crash, 1 GB unflushed: s": seconds}

        if plan.wants("start after a crash"):
            yield plan.medians(recover, most_warm_rounds=0)


def replicated(plan: Plan, home: Path, distribution: Distribution) -> Iterator[Figures]:
    with running_cluster(plan, home, [distribution] * 3, {"min.insync.replicas": 2}) as driver:
        driver.warm_up(60)
        yield from driver.produce(REPLICATED_LOADS)
        if plan.wants("3 replicas, latency"):
            yield driver.latency_beside("3 replicas, latency beside 10 MB/s", 10)


def tls(plan: Plan, home: Path, distribution: Distribution) -> Iterator[Figures]:
    if plan.wants("TLS, produce", "TLS, fetch"):
        with running_cluster(plan, home / "one", [distribution], has_tls=True) as driver:
            driver.warm_up(20)
            yield from driver.produce(TLS_LOADS)
            if plan.wants("TLS, fetch"):
                yield driver.fetch("TLS, fetch, catching up")
    if plan.wants("TLS, 3 replicas"):
        with running_cluster(
            plan, home / "three", [distribution] * 3, {"min.insync.replicas": 2}, has_tls=True
        ) as driver:
            driver.warm_up(60)
            yield from driver.produce(REPLICATED_TLS_LOADS)


def partitions(plan: Plan, home: Path, distribution: Distribution) -> Iterator[Figures]:
    topics, last = [f"wide{number}" for number in range(10)], WIDE_TOPIC_PARTITIONS - 1
    limit = ("prlimit", f"--nofile={DESCRIPTOR_LIMIT}")
    with running_cluster(plan, home, [distribution], launch_prefix=limit) as driver:

        def create() -> None:
            for topic in topics:
                driver.create(NewTopic(topic, WIDE_TOPIC_PARTITIONS, 1))
                driver.wait_answers(topic, last)

        yield {"10,000 partitions, create: s": seconds_of(create)}
        for topic in topics:
            driver.fill(topic, Load(records=1, partitions=WIDE_TOPIC_PARTITIONS, connections=1), seconds=0.1)
        yield {"10,000 partitions, memory: MB": megabytes(driver.leader)}
        yield {"10,000 partitions, stop: s": driver.stop_seconds(driver.leader)}
        if plan.wants("10,000 partitions, start"):
            yield {"10,000 partitions, start: s": driver.start_seconds(topics[-1], last)}


def controller(plan: Plan, home: Path, distribution: Distribution) -> Iterator[Figures]:
    with running_cluster(plan, home, [distribution] * 3) as driver:
        cluster = driver.cluster
        for number in range(5):
            driver.create(NewTopic(f"wide{number}", WIDE_TOPIC_PARTITIONS, 3))

        def fail_over() -> Figures:
            """Until a topic, written straight after the controller is deposed, is served."""
            topic = unique_name()
            time.sleep(plan.scaled(SETTLING_SECONDS))
            cluster.znodes.delete("/controller")
            cluster.znodes.create(f"/brokers/topics/{topic}", b'{"version":1,"partitions":{"0":[0]}}')
            return {"5,000 x 3 partitions, new controller: s": seconds_of(lambda: driver.wait_answers(topic, 0))}

        if plan.wants("5,000 x 3 partitions, new controller"):
            yield plan.medians(fail_over, most_warm_rounds=1)
        time.sleep(plan.scaled(SETTLING_SECONDS))
        if plan.wants("5,000 x 3 partitions, latency"):
            driver.renew_admin_client()
            with driver.topic() as topic:
                p50 = driver.latencies(topic, plan.scaled(2))["p50"]
            yield {"5,000 x 3 partitions, latency: p50 us": p50}
        leaving = cluster.brokers[1 if cluster.controller().id == 2 else 2]
        yield {"5,000 x 3 partitions, controlled shutdown: s": driver.stop_seconds(leaving)}


SCENES: dict[str, Scene] = {
    scene.__name__: scene
    for scene in (
        single,
        replicated,
        tls,
        partitions,
        controller,
        groups,
        transactions,
        compaction,
        commands,
        workloads,
        steady,
        scaling,
    )
}
