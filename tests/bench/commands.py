"""The scene for the commands. Each distribution runs its own script, as typed, against its own broker."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from confluent_kafka.cimpl import NewTopic

from bench.brokers import running_cluster
from bench.plan import Figures, Plan, seconds_of
from rig.distributions import Distribution

TOPICS, PARTITIONS = 10, 6


def commands(plan: Plan, home: Path, distribution: Distribution) -> Iterator[Figures]:
    with running_cluster(plan, home, [distribution]) as driver:
        for number in range(TOPICS):
            driver.create(NewTopic(f"topic{number}", PARTITIONS, 1))

        def describe() -> None:
            output = distribution.run("kafka-topics", "--bootstrap-server", driver.leader.address, "--describe").stdout
            assert output.count("\tPartition: ") == TOPICS * PARTITIONS

        yield plan.medians(lambda: {"kafka-topics.sh --describe: ms": seconds_of(describe) * 1000})
