"""Reads the options, lays out the network and the ensemble, and reports on each seed."""

from __future__ import annotations

import argparse
import contextlib
import functools
import logging
import os
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from faults.campaign import Grounds, Result, Run
from faults.history import Outcome
from faults.network import Network
from rig.sandbox import UNSHARE
from rig.zookeeper import ZooKeeper

EVIDENCE_SHOWN = 3


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "bin/run-faults", description="Mistreats a cluster under load, then checks what became of every record."
    )
    parser.add_argument("--first", type=int, default=1, metavar="SEED", help="the first seed (%(default)s)")
    parser.add_argument("--seeds", type=int, default=40, metavar="N", help="how many to run (%(default)s)")
    parser.add_argument("--seconds", type=float, default=60, help="how long each seed's faults go on (%(default)s)")
    parser.add_argument("--without-kafka", action="store_true", help="swap no broker for Apache Kafka")
    parser.add_argument("--folder", type=Path, help="where a failed run's files stay (a new one in /tmp)")
    return parser.parse_args()


def note(diary: Path, text: str) -> None:
    now = time.time()
    with diary.open("a") as file:
        print(f"{time.strftime('%H:%M:%S', time.localtime(now))},{int(now % 1 * 1000):03} {text}", file=file)


def describe(result: Result) -> str:
    history = result.history
    outcomes = Counter(write.outcome for write in history.writes)
    writes = ", ".join(f"{outcomes[outcome]} {outcome.value}" for outcome in Outcome)
    lines = [
        f"{result.faults.total()} faults; writes {writes}; {len(history.reads)} reads; {len(history.commits)} commits"
    ]
    if result.rewritten_by_client:
        lines.append(f"  librdkafka wrote {result.rewritten_by_client} records again under a new epoch")
    if result.replaced_clients:
        lines.append(f"  {result.replaced_clients} clients were replaced at the end, since one of them hung")
    for kind, count in Counter(anomaly.kind for anomaly in result.anomalies).items():
        evidence = [anomaly.evidence for anomaly in result.anomalies if anomaly.kind == kind]
        lines += [f"  {kind}, {count} times:", *(f"    {each}" for each in evidence[:EVIDENCE_SHOWN])]
    return "\n".join(lines)


def play_seed(grounds: Grounds, home: Path, seed: int, options: argparse.Namespace, struck: Counter[str]) -> bool:
    home.mkdir()
    try:
        run = Run(grounds, home, seed, functools.partial(note, home / "faults.log"))
        result = run.play(options.seconds, not options.without_kafka)
    except Exception:  # a crash, or a cluster that never healed
        print(f"seed {seed}: {traceback.format_exc()}")
    else:
        print(f"seed {seed}: {describe(result)}")
        struck.update(result.faults)
        if not result.anomalies:
            shutil.rmtree(home)
            return True
    print(f"seed {seed} FAILED. Its logs, journals and disks are in {home}")
    return False


def main() -> int:
    options = read_options()
    if os.getpid() != 1:
        # In there it may shape a network, and all that it starts ends with it.
        os.execvp(UNSHARE[0], [*UNSHARE, sys.executable, "-u", "-m", "faults", *sys.argv[1:]])
    logging.getLogger("kazoo").setLevel(logging.CRITICAL)
    folder = Path(tempfile.mkdtemp(prefix="odradek-faults-", dir=options.folder)).resolve()
    network = Network()
    struck: Counter[str] = Counter()
    started = time.monotonic()
    with contextlib.closing(ZooKeeper(folder, hosts=[network.add_host() for _ in range(3)])) as zookeeper:
        zookeeper.start()
        grounds = Grounds(network, zookeeper, [network.add_host() for _ in range(4)], network.add_host())
        seeds = range(options.first, options.first + options.seeds)
        passed = sum(play_seed(grounds, folder / f"seed-{seed}", seed, options, struck) for seed in seeds)
    if passed == len(seeds):
        shutil.rmtree(folder)
    print(
        f"In {(time.monotonic() - started) / 60:.1f} minutes:",
        ", ".join(f"{n} {name}" for name, n in struck.most_common()),
    )
    print(f"{passed} passed, {len(seeds) - passed} failed")
    return 0 if passed == len(seeds) else 1


if __name__ == "__main__":
    sys.exit(main())
