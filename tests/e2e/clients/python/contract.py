"""The command line of the Python drivers. ../drivers.py describes it."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

PARTITIONS = (0, 1)
Records = list[tuple[bytes, bytes]]

input_ended = threading.Event()


def settings() -> dict[str, str]:
    return dict(line.split("=", 1) for line in Path(os.getenv("DRIVER_SETTINGS", os.devnull)).read_text().splitlines())


def report(partition: int, offset: int, key: bytes, value: bytes) -> None:
    print(partition, offset, key.hex(), value.hex(), flush=True)


def _watch_input() -> None:
    sys.stdin.read()
    input_ended.set()


def main(produce: Callable[[str, str, str, Records], None], consume: Callable[[str, str, str | None], None]) -> None:
    command, servers, topic, *rest = sys.argv[1:]
    if command == "produce":
        records = [(bytes.fromhex(key), bytes.fromhex(value)) for key, value in map(str.split, sys.stdin)]
        produce(servers, topic, rest[0], records)
    else:
        threading.Thread(target=_watch_input, daemon=True).start()
        consume(servers, topic, rest[0] if rest else None)
