"""The results as Markdown, for docs/performance.md."""

from __future__ import annotations

import os
import platform
import re
import subprocess
from collections.abc import Mapping
from decimal import ROUND_DOWN, Decimal
from pathlib import Path

from bench.plan import Figures, Plan
from bench.targets import TARGETS, advantage

Results = Mapping[str, Figures]


def spelled(figure: float | None) -> str:
    if figure is None:
        return ""
    return f"{float(f'{figure:.3g}'):,.0f}" if figure >= 100 else f"{figure:.3g}"


def times(ratio: float | None) -> str:
    """Rounded down, so that a miss never reads as its target."""
    if ratio is None:
        return ""
    return f"{Decimal(str(ratio)).quantize(Decimal('0.1' if ratio >= 2 else '0.01'), ROUND_DOWN)}x"


def table_line(row: str, target: float, results: Results) -> list[str]:
    kafka, odradek, floor = (results.get(subject, {}).get(row) for subject in ("kafka", "odradek", "floor"))
    ours, floors = (advantage(row, figure or 0, kafka or 0) for figure in (odradek, floor))
    verdict = "" if ours is None else "yes" if ours >= target else "no"
    return [row, spelled(kafka), spelled(odradek), times(ours), f"{target}x", verdict, spelled(floor), times(floors)]


def markdown_table(headings: list[str], lines: list[list[str]]) -> str:
    """A column with nothing in it is left out."""
    columns = [index for index in range(len(headings)) if any(line[index] for line in lines)]
    rule = ["---"] + ["---:"] * (len(headings) - 1)
    return "\n".join(f"| {' | '.join(line[index] for index in columns)} |" for line in (headings, rule, *lines))


def table(plan: Plan, scene: str, results: Results) -> str:
    headings = ["Row", "Kafka 3.9.1", "Odradek", "Advantage", "Target", "Met", "Floor", "Floor's advantage"]
    lines = [table_line(row, target, results) for row, target in TARGETS[scene].items() if row in plan.rows]
    return markdown_table(headings, lines)


def first_line(*command: str | Path) -> str:
    return subprocess.check_output(command, stderr=subprocess.STDOUT, text=True).partition("\n")[0].strip()


def hardware(data: Path) -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    file_system = first_line("findmnt", "--noheadings", "--output", "FSTYPE", "--target", data)
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, which the load driver "
        f"and ZooKeeper share; {gigabytes:.0f} GB of memory; {file_system}; Linux {platform.release()}; "
        f"{first_line('java', '--version')}."
    )


def report(plan: Plan, scenes: list[str], results: Results, data: Path) -> str:
    method = f"Medians of {plan.rounds} rounds of {plan.round_seconds:g} s, after {plan.warm_rounds} to warm up."
    method += " The slower scenes differ, as docs/performance.md says."
    if not plan.is_full:
        method += " **This run was shortened, which is unfair to Kafka's JVM. Do not quote it.**"
    sections = [f"### {scene}\n\n{table(plan, scene, results)}" for scene in scenes]
    return "\n\n".join([f"Hardware: {hardware(data)}", method, *sections])
