"""The measurements that any server can undergo, through load.c."""

from __future__ import annotations

import ctypes
import functools
import json
import math
import os
import subprocess
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from bench.loads import BATCHES_OF_16_KB, ONE_RECORD, SINGLE_LOADS, Load
from bench.plan import FULL_ROUND_BYTES, Figures, Plan
from rig.distributions import CHECKOUT
from rig.server import Server

BUILD = CHECKOUT / "build"
MOST_LANES = 16
FETCH_PASSES = 3


def megabytes(server: Server, field: str = "VmRSS") -> float:
    return server.memory_kib(field) / 1024


def cpu_seconds(server: Server) -> float:
    """To the nanosecond, where /proc counts hundredths of a second."""
    assert server.process
    clock = ctypes.c_int()
    error = ctypes.CDLL(None).clock_getcpuclockid(server.process.pid, ctypes.byref(clock))
    assert error == 0, os.strerror(error)
    return time.clock_gettime(clock.value)


def rate_and_cpu(name: str, filled: Figures) -> Figures:
    return {
        f"{name}: records/s": filled["records"] / filled["seconds"],
        f"{name}: CPU ns a record": filled["cpu"] / filled["stored"] * 1e9,
    }


class Driver(ABC):
    """Puts load on the first of some servers, and counts the CPU time of all."""

    has_tls = False

    def __init__(self, plan: Plan, home: Path, servers: Sequence[Server]) -> None:
        self.plan, self.home, self.servers = plan, home, servers
        self._stored: Counter[str] = Counter()

    @abstractmethod
    def topic(self, partitions: int = 1) -> AbstractContextManager[str]:
        """An empty topic, which is deleted afterwards."""

    @abstractmethod
    def check_stored(self, topic: str, partitions: int, records: float) -> None:
        """Raises unless the logs hold exactly that many records."""

    def cpu_seconds(self) -> float:
        return sum(map(cpu_seconds, self.servers))

    def _command(self, mode: str, *arguments: object) -> list[str]:
        flags = ["--tls"] if self.has_tls else []
        return [str(word) for word in (BUILD / "bench-load", *flags, mode, self.servers[0].port, *arguments)]

    def _run(self, mode: str, *arguments: object) -> Figures:
        before = self.cpu_seconds()
        result: Figures = json.loads(subprocess.check_output(self._command(mode, *arguments)))
        return result | {"cpu": self.cpu_seconds() - before}

    def _request_file(self, topic: str, load: Load, lanes: int = 1) -> Path:
        path = self.home / f"{topic}.requests"
        path.write_bytes(load.requests(topic, lanes))
        return path

    def fill(self, topic: str, load: Load, seconds: float, lanes: int = 1) -> Figures:
        """Writes until the time is up or the servers together have stored a round's bytes."""
        path = self._request_file(topic, load, lanes)
        each_request = path.stat().st_size / lanes * len(self.servers)
        most = math.ceil(self.plan.scaled(FULL_ROUND_BYTES) / each_request)
        result = self._run("produce", path, load.connections, load.in_flight, seconds, most, 0)
        path.unlink()
        per_request = load.records * load.partitions
        stored = (result["requests"] + result["untimed"]) * per_request
        self._stored[topic] += int(stored)
        self.check_stored(topic, lanes * load.partitions, self._stored[topic])
        return result | {"records": result["requests"] * per_request, "stored": stored}

    def write_steadily(self, topic: str, load: Load, seconds: int, bytes_per_second: float) -> Figures:
        """Under the number of each second, the result has the milliseconds of its slowest write."""
        path = self._request_file(topic, load)
        per_second = round(bytes_per_second / path.stat().st_size)
        result = self._run("steady", path, seconds, per_second)
        self.check_stored(topic, 1, seconds * per_second * load.records)
        return result | {"bytes": seconds * per_second * path.stat().st_size}

    def read(self, topic: str, end_offset: int, passes: int) -> Figures:
        return self._run("fetch", topic, end_offset, passes)

    def warm_up(self, seconds: float) -> None:
        """Gives a JVM the requests that it needs to compile its hot path."""
        if self.plan.warm_rounds:
            with self.topic() as topic:
                self.fill(topic, ONE_RECORD, self.plan.scaled(seconds))

    def _produce_round(self, name: str, load: Load) -> Figures:
        lanes = min(load.connections, MOST_LANES) if load.partitions == 1 else 1
        with self.topic(lanes * load.partitions) as topic:
            return rate_and_cpu(name, self.fill(topic, load, self.plan.round_seconds, lanes))

    def produce(self, loads: Mapping[str, Load], most_warm_rounds: int | None = None) -> Iterator[Figures]:
        for name, load in loads.items():
            if self.plan.wants(f"{name}:"):
                yield self.plan.medians(functools.partial(self._produce_round, name, load), most_warm_rounds)

    def fetch(self, name: str) -> Figures:
        with self.topic() as topic:
            end_offset = int(self.fill(topic, BATCHES_OF_16_KB, self.plan.round_seconds)["stored"])

            def one_round() -> Figures:
                result = self.read(topic, end_offset, FETCH_PASSES)
                return {
                    f"{name}: MB/s": result["bytes"] / result["seconds"] / 1e6,
                    f"{name}: CPU s a GB": result["cpu"] / result["bytes"] * 1e9,
                }

            return self.plan.medians(one_round)

    def latencies(self, topic: str, seconds: float) -> Figures:
        """The p50 and p99 of one record a millisecond."""
        return self._run("latency", self._request_file(topic, ONE_RECORD), topic, math.ceil(seconds * 1000))

    def latency_beside(self, name: str, background_mb_per_second: int) -> Figures:
        def one_round() -> Figures:
            with self.topic() as topic, self.topic() as busy:
                path = self._request_file(busy, BATCHES_OF_16_KB)
                rate = background_mb_per_second * 1e6 / path.stat().st_size
                seconds = self.plan.round_seconds
                command = self._command("produce", path, 1, 5, seconds * 4 / 3, 10**6, rate)
                with subprocess.Popen(command, stdout=subprocess.DEVNULL) as background:
                    result = self.latencies(topic, seconds)
                assert background.returncode == 0, "the background load failed"
            return {f"{name}: p50 us": result["p50"], f"{name}: p99 us": result["p99"]}

        return self.plan.medians(one_round)

    def data_path(self) -> Iterator[Figures]:
        """The rows that the floor can serve too."""
        yield from self.produce(SINGLE_LOADS)
        if self.plan.wants("fetch"):
            yield self.fetch("fetch, catching up")
        if self.plan.wants("latency"):
            yield self.latency_beside("latency beside 50 MB/s", 50)
