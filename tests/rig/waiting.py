"""Tests wait for a condition, with a deadline; they never sleep."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def wait_until(holds: Callable[[], Result | None], what: str, seconds: float = 60) -> Result:
    """Returns the first true value of `holds`."""
    deadline = time.monotonic() + seconds
    pause = 0.005
    while not (result := holds()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return result
