"""`bin/run-bench growth`: what Odradek needs for a usual number of each thing, and for ten times as many."""

from __future__ import annotations

import argparse
import contextlib
import resource
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.brokers import optimised_odradek
from bench.crowds import CROWDS, Crowd
from bench.driver import cpu_seconds, megabytes
from bench.plan import Figures, poll
from bench.report import hardware, markdown_table, spelled, times
from rig.cluster import Cluster
from rig.zookeeper import ZooKeeper

FACTOR = 10
ROUNDS, REQUESTS_A_ROUND = 3, 200
QUIET_SECONDS, QUIET_CPU_SECONDS = 0.5, 0.005
SETTINGS = {"auto.create.topics.enable": "false", "auto.leader.rebalance.enable": "false"}


def cpu_so_far(cluster: Cluster) -> float:
    """Of its brokers, with those that have exited."""
    exited = resource.getrusage(resource.RUSAGE_CHILDREN)
    return exited.ru_utime + exited.ru_stime + sum(map(cpu_seconds, cluster.running_brokers()))


def cpu_of(cluster: Cluster, action: Callable[[], object]) -> float:
    before = cpu_so_far(cluster)
    action()
    return cpu_so_far(cluster) - before


def cpu_until_quiet(cluster: Cluster, action: Callable[[], object]) -> float:
    """With the work that the action leaves to the background."""

    def is_quiet() -> bool:
        return cpu_of(cluster, lambda: time.sleep(QUIET_SECONDS)) < QUIET_CPU_SECONDS

    return cpu_of(cluster, action) + cpu_of(cluster, lambda: poll(is_quiet, "the brokers to fall quiet"))


def cpu_of_a_request(crowd: Crowd) -> float:
    """The least of a few rounds, since a periodic chore may fall into one."""
    with crowd.cluster.broker.connect(crowd.user) as connection:

        def one_round() -> None:
            for _ in range(REQUESTS_A_ROUND):
                crowd.ordinary_request(connection)

        return min(cpu_of(crowd.cluster, one_round) for _ in range(ROUNDS)) / REQUESTS_A_ROUND


def measure(home: Path, zookeeper: ZooKeeper, kind: type[Crowd], count: int) -> Figures:
    distributions = [optimised_odradek()] * kind.brokers
    with contextlib.closing(Cluster(home, zookeeper, distributions, {**SETTINGS, **kind.settings})) as cluster:
        cluster.start()
        crowd = kind(cluster, count)

        def restart() -> None:
            cluster.broker.restart()
            crowd.resume()

        return {
            "create: CPU ms": cpu_until_quiet(cluster, crowd.create) * 1e3,
            "request: CPU us": cpu_of_a_request(crowd) * 1e6,
            "memory: MB": max(map(megabytes, cluster.brokers)),
            "restart: CPU ms": cpu_until_quiet(cluster, restart) * 1e3,
        }


def table_line(home: Path, zookeeper: ZooKeeper, kind: type[Crowd]) -> dict[str, str]:
    counts = kind.usual_count, FACTOR * kind.usual_count
    usual, many = (measure(home / f"{kind.name}-{count}", zookeeper, kind, count) for count in counts)
    cells = {row: f"{spelled(usual[row])} → {spelled(many[row])} ({times(many[row] / usual[row])})" for row in usual}
    line = {"what": kind.name, "count": f"{counts[0]:,} → {counts[1]:,}", **cells}
    print(*(f"{heading} {cell}" for heading, cell in line.items()), sep="; ", file=sys.stderr, flush=True)
    return line


def main() -> None:
    parser = argparse.ArgumentParser(prog="bin/run-bench growth", description=(__doc__ or "").partition(": ")[2])
    parser.add_argument("--only", action="append", choices=CROWDS, help="only this thing; may be repeated")
    names = parser.parse_args().only or CROWDS
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    with (
        tempfile.TemporaryDirectory(prefix="odradek-growth-") as home,
        contextlib.closing(ZooKeeper(Path(home))) as zookeeper,
    ):
        zookeeper.start()
        lines = [table_line(Path(home), zookeeper, CROWDS[name]) for name in names]
    print(f"Hardware: {hardware(Path(tempfile.gettempdir()))}\n")
    headings = [heading[0].upper() + heading[1:] for heading in lines[0]]
    print(markdown_table(headings, [list(line.values()) for line in lines]))


if __name__ == "__main__":
    main()
