"""Which rows are measured, and for how long."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

Figures = dict[str, float]

FULL_ROUND_SECONDS = 3.0
FULL_ROUNDS = 3
FULL_ROUND_BYTES = 1_000_000_000

# Often enough to time a start that takes a tenth of a second, and seldom enough to leave the CPU to the broker.
POLL_SECONDS = 0.005
PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class Plan:
    rows: frozenset[str]
    round_seconds: float
    rounds: int
    warm_rounds: int

    @property
    def is_full(self) -> bool:
        return self.round_seconds >= FULL_ROUND_SECONDS and min(self.rounds, self.warm_rounds) >= FULL_ROUNDS

    def wants(self, *beginnings: str) -> bool:
        return any(row.startswith(beginnings) for row in self.rows)

    def scaled(self, amount: float) -> float:
        """A time, count or size that shrinks with the rounds."""
        return amount * min(1, self.round_seconds / FULL_ROUND_SECONDS)

    def medians(self, one_round: Callable[[], Figures], most_warm_rounds: int | None = None) -> Figures:
        warm = self.warm_rounds if most_warm_rounds is None else min(self.warm_rounds, most_warm_rounds)
        rounds = [one_round() for _ in range(warm + self.rounds)][warm:]
        return {row: statistics.median(figures[row] for figures in rounds) for row in rounds[0]}


def poll(holds: Callable[[], object], what: str, seconds_between: float = POLL_SECONDS) -> None:
    """Unlike the rig's wait, it keeps a steady pace, so it can be timed."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {PATIENCE_SECONDS} s for {what}")
        time.sleep(seconds_between)


def seconds_of(action: Callable[[], object]) -> float:
    start = time.monotonic()
    action()
    return time.monotonic() - start
