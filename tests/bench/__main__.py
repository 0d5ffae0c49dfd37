"""The command line of bin/run-bench."""

from __future__ import annotations

import argparse
import contextlib
import resource
import signal
import sys
import tempfile
from collections.abc import Generator
from pathlib import Path

from bench.brokers import optimised_odradek, untuned_kafka
from bench.charts import draw_charts
from bench.floor import measure_floor
from bench.plan import FULL_ROUND_SECONDS, FULL_ROUNDS, Figures, Plan
from bench.report import report, spelled
from bench.scenes import DESCRIPTOR_LIMIT, SCENES
from bench.targets import TARGETS

SUBJECTS = ["odradek", "kafka", "floor"]
QUICK_ROUND_SECONDS = 0.2


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bin/run-bench",
        description="Measures Odradek beside Apache Kafka 3.9.1. Rows go to standard error as they come, and a "
        "Markdown table to standard output at the end. Data is written under $TMPDIR, up to 4 GB at a time.",
        epilog="`bin/run-bench growth` and `bin/run-bench soak` measure Odradek alone. Each has a --help of its own.",
    )
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=f"{', '.join(SCENES)}; by default, all")
    parser.add_argument("--rows", action="append", metavar="TEXT", help="only rows that contain this; may be repeated")
    parser.add_argument("--only", action="append", choices=SUBJECTS, help="only this subject; may be repeated")
    parser.add_argument("--seconds", type=float, help=f"the longest that a round runs ({FULL_ROUND_SECONDS:g})")
    parser.add_argument("--rounds", type=int, help=f"the rounds that count ({FULL_ROUNDS})")
    parser.add_argument("--warm-rounds", type=int, help=f"the rounds before those ({FULL_ROUNDS}); 0 skips all warm-up")
    parser.add_argument("--quick", action="store_true", help=f"one round of {QUICK_ROUND_SECONDS} s, with no warm-up")
    parser.add_argument("--charts", type=Path, metavar="FOLDER", help="draw the charts there, as SVG")
    return parser


def plan_of(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> Plan:
    for scene in arguments.scenes:
        if scene not in SCENES:
            parser.error(f"there is no scene {scene!r}; choose from {', '.join(SCENES)}")
    rows = [row for scene in arguments.scenes or SCENES for row in TARGETS[scene]]
    parts = arguments.rows or [""]
    for part in parts:
        if not any(part.lower() in row.lower() for row in rows):
            parser.error("\n  ".join([f"no row contains {part!r}. The rows are:", *rows]))

    seconds, rounds, warm_rounds = (
        (QUICK_ROUND_SECONDS, 1, 0) if arguments.quick else (FULL_ROUND_SECONDS, FULL_ROUNDS, FULL_ROUNDS)
    )
    plan = Plan(
        frozenset(row for row in rows if any(part.lower() in row.lower() for part in parts)),
        seconds if arguments.seconds is None else arguments.seconds,
        rounds if arguments.rounds is None else arguments.rounds,
        warm_rounds if arguments.warm_rounds is None else arguments.warm_rounds,
    )
    if not plan.round_seconds > 0 or plan.rounds < 1 or plan.warm_rounds < 0:
        parser.error("--seconds and --rounds must be above 0, and --warm-rounds 0 or more")
    return plan


def measure(plan: Plan, scene: str, subject: str) -> Generator[Figures, None, None]:
    with tempfile.TemporaryDirectory(prefix="odradek-bench-") as home:
        if subject == "odradek":
            yield from SCENES[scene](plan, Path(home), optimised_odradek())
        elif subject == "kafka":
            yield from SCENES[scene](plan, Path(home), untuned_kafka())
        elif scene == "single":
            yield from measure_floor(plan, Path(home))


def main() -> None:
    parser = command_line()
    arguments = parser.parse_args()
    plan = plan_of(parser, arguments)
    scenes = [scene for scene in SCENES if plan.rows & TARGETS[scene].keys()]

    _, most_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most_descriptors < DESCRIPTOR_LIMIT:
        sys.exit(f"The benchmark needs a hard limit of {DESCRIPTOR_LIMIT} open files, but `ulimit -Hn` is lower.")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_descriptors, most_descriptors))
    # As for Ctrl-C, unwind, so that no server is left running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    results: dict[str, Figures] = {subject: {} for subject in SUBJECTS if subject in (arguments.only or SUBJECTS)}
    try:
        for scene in scenes:
            for subject, so_far in results.items():
                with contextlib.closing(measure(plan, scene, subject)) as measurements:
                    for row, figure in (pair for figures in measurements for pair in figures.items()):
                        so_far[row] = figure
                        if row in plan.rows:
                            print(f"{subject:8} {row:52} {spelled(figure):>12}", file=sys.stderr, flush=True)
    finally:
        if any(results.values()):
            print(report(plan, scenes, results, Path(tempfile.gettempdir())))
        if arguments.charts:
            draw_charts(results, arguments.charts)


if __name__ == "__main__":
    main()
