"""Drives floor.c, with a fresh process for each measurement."""

from __future__ import annotations

import contextlib
import socket
from collections.abc import Iterator
from pathlib import Path

from bench.driver import BUILD, Driver
from bench.plan import Figures, Plan, poll
from rig.server import Server


class FloorDriver(Driver):
    def __init__(self, plan: Plan, server: Server) -> None:
        super().__init__(plan, server.home, [server])
        self._server = server
        self._open_topics = 0

    def _is_listening(self) -> bool:
        self._server.assert_running()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._server.port)) == 0

    @contextlib.contextmanager
    def topic(self, partitions: int = 1) -> Iterator[str]:
        if not self._open_topics:
            self._server.spawn([BUILD / "bench-floor", str(self._server.port), "."], {})
            poll(self._is_listening, "the floor to listen")
        self._open_topics += 1
        yield str(self._open_topics - 1)
        self._open_topics -= 1
        if not self._open_topics:
            self._server.kill()

    def check_stored(self, topic: str, partitions: int, records: float) -> None:
        """The floor cannot be asked, but it exits if a write fails."""
        self._server.assert_running()


def measure_floor(plan: Plan, home: Path) -> Iterator[Figures]:
    with contextlib.closing(Server(home / "floor")) as server:
        yield from FloorDriver(plan, server).data_path()
