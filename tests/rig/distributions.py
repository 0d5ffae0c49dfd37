"""A distribution is a folder with Kafka's script names in bin/: this checkout, or a release of Apache Kafka."""

from __future__ import annotations

import functools
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

# Starts a JVM in half the time. Never use it for a measurement.
QUICK_JVM_FLAGS = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]


@dataclass(frozen=True)
class Distribution:
    home: Path
    environment: Mapping[str, str]

    @property
    def is_odradek(self) -> bool:
        return self.home == CHECKOUT

    def script(self, name: str) -> Path:
        return self.home / "bin" / f"{name}.sh"

    def run(
        self, name: str, *arguments: object, feed: str = "", check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        """Runs bin/NAME.sh to its end, with `feed` as its input."""
        return run(self.script(name), *arguments, feed=feed, check=check, environment=self.environment)


def run(
    *command: object, feed: str = "", check: bool = True, environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(
        [str(word) for word in command],
        input=feed,
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, **(environment or {})},
        timeout=180,
        check=False,
    )
    assert_no_crash_report(result.stderr, str(command[0]))
    assert not check or result.returncode == 0, f"{command} exited with {result.returncode}:\n{result.stderr[-4000:]}"
    return result


def assert_no_crash_report(output: str, who: str) -> None:
    for mark in ("Sanitizer", "runtime error:", "broken invariant", "-CRITICAL **"):
        start = output.find(mark)
        assert start < 0, f"{who} reported a fault:\n{output[max(0, start - 300) : start + 8000]}"


def odradek() -> Distribution:
    """This checkout, running the binaries in $ODRADEK_BUILD."""
    build = Path(os.environ.get("ODRADEK_BUILD", CHECKOUT / "build-asan")).resolve()
    return Distribution(
        CHECKOUT,
        {
            "ODRADEK_BUILD": str(build),
            "G_SLICE": "always-malloc",
            "UBSAN_OPTIONS": "print_stacktrace=1",
        },
    )


@functools.cache
def apache_kafka(version: str = "3.9.1") -> Distribution:
    """Downloads the release on first use."""
    home = subprocess.check_output([Path(__file__).with_name("apache-kafka"), version], text=True).splitlines()[-1]
    return Distribution(
        Path(home), {"KAFKA_HEAP_OPTS": "-Xmx512M", "KAFKA_JVM_PERFORMANCE_OPTS": " ".join(QUICK_JVM_FLAGS)}
    )
