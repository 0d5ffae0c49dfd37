"""The commands and files that the manual shows, for tests that follow it."""

from __future__ import annotations

import re

from rig.distributions import CHECKOUT


def blocks_under(page: str, heading: str) -> list[str]:
    """The fenced blocks of a section of docs/PAGE.md, with those of its subsections. The heading has its # marks."""
    marks = heading.split()[0]
    section = (CHECKOUT / f"docs/{page}.md").read_text().split(f"\n{heading}\n")[1].split(f"\n{marks} ")[0]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


def commands_in(page: str) -> list[str]:
    """Those of its examples that start with bin/, in order. A synopsis, with its [options], is no example."""
    text = re.sub(r"\\\n +", "", (CHECKOUT / f"docs/{page}.md").read_text())
    return [line for line in re.findall(r"^ *(bin/.*)$", text, re.MULTILINE) if not re.search(r" \[[-A-Z]", line)]
