"""The scene that sends the same small requests over ever more connections, and then to ever more partitions."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from pathlib import Path

from confluent_kafka.cimpl import NewTopic

from bench.brokers import ClusterDriver, running_cluster
from bench.driver import rate_and_cpu
from bench.loads import Load
from bench.plan import Figures, Plan
from bench.targets import SCALES, scaled_name
from rig.distributions import Distribution


def one_round_over(driver: ClusterDriver, name: str, topic: str, partitions: int) -> Figures:
    load = Load(records=10)
    return rate_and_cpu(name, driver.fill(topic, load, driver.plan.round_seconds, lanes=partitions))


def scaling(plan: Plan, home: Path, distribution: Distribution) -> Iterator[Figures]:
    with running_cluster(plan, home, [distribution]) as driver:
        driver.warm_up(20)
        loads = {scaled_name(count, "connection"): Load(records=10, connections=count, in_flight=1) for count in SCALES}
        yield from driver.produce(loads, most_warm_rounds=1)
        for count in SCALES:
            name, topic = scaled_name(count, "partition"), f"wide{count}"
            if plan.wants(f"{name}:"):
                driver.create(NewTopic(topic, count, 1))
                driver.wait_answers(topic, count - 1)
                driver.wait_listed(topic)
                yield plan.medians(functools.partial(one_round_over, driver, name, topic, count), most_warm_rounds=1)
                if count != SCALES[-1]:  # the last goes with the cluster, which is far quicker
                    driver.delete(topic)
