"""`bin/run-bench soak`: three brokers must not grow while things come and go."""

from __future__ import annotations

import argparse
import itertools
import os
import signal
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.brokers import optimised_odradek, stopped_cluster
from bench.plan import Figures
from bench.report import hardware, markdown_table
from bench.visitors import Visitors
from rig import acls
from rig.broker import Broker
from rig.cluster import Cluster

VISITORS_AT_A_TIME = 6
SECONDS_A_ROUND = 4
SETTLING_SECONDS = 0.5
NOTICES_KEPT = 100

# Whatever is kept for days by default must expire, and every cache must fill, well within the warm-up.
SETTINGS = {
    "authorizer.class.name": acls.AUTHORIZER,
    "allow.everyone.if.no.acl.found": "true",
    "super.users": "User:ANONYMOUS",
    "zookeeper.session.timeout.ms": 10_000,
    "group.initial.rebalance.delay.ms": 0,
    "max.incremental.fetch.session.cache.slots": 20,
    "log.retention.check.interval.ms": 5000,
    "log.cleaner.backoff.ms": 5000,
    "log.cleaner.delete.retention.ms": 10_000,
    "offsets.retention.minutes": 1,
    "offsets.retention.check.interval.ms": 5000,
    "offsets.topic.num.partitions": 3,
    "offsets.topic.replication.factor": 3,
    "offsets.topic.segment.bytes": 1 << 14,
    "producer.id.expiration.ms": 30_000,
    "producer.id.expiration.check.interval.ms": 5000,
    "transactional.id.expiration.ms": 30_000,
    "transaction.remove.expired.transaction.cleanup.interval.ms": 5000,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
    "transaction.state.log.replication.factor": 3,
    "transaction.state.log.segment.bytes": 1 << 14,
}

# By how much each may rise from the second third of the run to the last. The first third is the warm-up.
ALLOWED_RISE = {"memory, KB": 256, "threads": 2, "descriptors": 4}


@dataclass(frozen=True)
class Sample:
    third: int
    brokers: list[Figures]


def resources_of(broker: Broker) -> Figures:
    """Memory is what is resident and backed by no file, so the kernel's dropping pages of code hides no leak."""
    assert broker.process
    process = Path(f"/proc/{broker.process.pid}")
    return {
        "memory, KB": broker.memory_kib("RssAnon"),
        "threads": len(os.listdir(process / "task")),
        "descriptors": len(os.listdir(process / "fd")),
    }


def purge_notices(cluster: Cluster) -> None:
    """Brokers list them all at each change. They would purge them after 15 minutes, which no setting shortens."""
    for queue in ("/config/changes", "/kafka-acl-changes"):
        for name in sorted(cluster.znodes.get_children(queue))[:-NOTICES_KEPT]:
            cluster.znodes.delete(f"{queue}/{name}")


def soak(home: Path, seconds: float) -> list[Sample]:
    """Takes a sample after each round of visitors."""
    with (
        stopped_cluster(home, [optimised_odradek()] * 3, SETTINGS) as cluster,
        ThreadPoolExecutor(VISITORS_AT_A_TIME) as threads,
    ):
        visitors = Visitors(cluster)
        cluster.start()
        visitors.prepare()
        samples: list[Sample] = []
        numbers, start = itertools.count(), time.monotonic()
        while (elapsed := time.monotonic() - start) < seconds:
            list(threads.map(visitors.visit, itertools.islice(numbers, VISITORS_AT_A_TIME)))
            time.sleep(max(SETTLING_SECONDS, start + elapsed + SECONDS_A_ROUND - time.monotonic()))
            purge_notices(cluster)
            cluster.check_exits()
            samples.append(Sample(int(3 * elapsed / seconds), [resources_of(broker) for broker in cluster.brokers]))
            columns = (f"{name} {[round(each[name]) for each in samples[-1].brokers]}" for name in ALLOWED_RISE)
            print(f"{elapsed:4.0f} s", *columns, sep="   ", file=sys.stderr, flush=True)
        return samples


def verdicts(samples: list[Sample]) -> list[list[str]]:
    lines = []
    for (name, allowed), broker in itertools.product(ALLOWED_RISE.items(), range(3)):
        warm_up, second, last = (
            statistics.median(each.brokers[broker][name] for each in samples if each.third == third)
            for third in range(3)
        )
        figures = [f"{figure:,.0f}" for figure in (warm_up, second, last, allowed)]
        lines.append([name, str(broker), *figures, "yes" if last - second <= allowed else "no"])
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="bin/run-bench soak",
        description="Runs three brokers while topics, groups, producers, transactions and connections come and go. "
        "It fails unless their memory, threads and descriptors are flat after the first third of the time.",
    )
    parser.add_argument("--minutes", type=int, default=15, help="how long (15); caches may need 5 to fill")
    minutes = parser.parse_args().minutes
    if minutes < 1:
        parser.error("--minutes must be above 0")
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    with tempfile.TemporaryDirectory(prefix="odradek-soak-") as home:
        samples = soak(Path(home), minutes * 60)
    lines = verdicts(samples)
    print(f"Hardware: {hardware(Path(tempfile.gettempdir()))}\n")
    print(f"{len(samples) * VISITORS_AT_A_TIME:,} visitors in {minutes} minutes. Medians of each third:\n")
    print(markdown_table(["What", "Broker", "Warm-up", "Second third", "Last third", "Allowed rise", "Flat"], lines))
    if any(line[-1] == "no" for line in lines):
        sys.exit('The brokers grew: see the rows marked "no".')


if __name__ == "__main__":
    main()
