"""The scene that writes for five minutes, while segments roll, are flushed and are deleted."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator
from pathlib import Path

from bench.brokers import running_cluster
from bench.loads import SMALL_SEGMENTS, Load
from bench.plan import Figures, Plan
from rig.distributions import Distribution

SECONDS, BYTES_PER_SECOND = 300, 50e6
BATCHES_OF_64_KB = Load(records=600)
RETENTION = {"retention.bytes": str(1 << 30)}
CURVE = "steady, slowest write of second"


def steady(plan: Plan, home: Path, distribution: Distribution) -> Iterator[Figures]:
    with running_cluster(plan, home, [distribution], {"log.retention.check.interval.ms": 5000}) as driver:
        driver.warm_up(20)
        with driver.topic(config=SMALL_SEGMENTS) as topic:  # so that a JVM has seen such batches, and rolls
            driver.fill(topic, BATCHES_OF_64_KB, plan.round_seconds)
        with driver.topic(config=RETENTION) as topic:
            result = driver.write_steadily(topic, BATCHES_OF_64_KB, math.ceil(plan.scaled(SECONDS)), BYTES_PER_SECOND)
    slowest = [figure for name, figure in result.items() if name.isdigit()]
    yield {
        "steady 50 MB/s: CPU s a GB": result["cpu"] / result["bytes"] * 1e9,
        "steady 50 MB/s: slowest write of the median second, ms": statistics.median(slowest),
        "steady 50 MB/s: slowest write of all, ms": max(slowest),
        **{f"{CURVE} {second}": figure for second, figure in enumerate(slowest)},
    }
