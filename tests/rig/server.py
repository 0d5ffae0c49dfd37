"""What ZooKeeper and the brokers have in common: a folder, ports, a process and its output."""

from __future__ import annotations

import os
import random
import signal
import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rig.waiting import wait_until

Settings = Mapping[str, object]

# Below the ephemeral range, so that no client socket takes the port while its server is down.
PORTS = range(10_000, 32_000)


def write_properties(path: Path, settings: Settings) -> None:
    """A setting whose value is None is left out."""
    path.write_text("".join(f"{key}={value}\n" for key, value in settings.items() if value is not None))


@dataclass(frozen=True)
class Host:
    ip: str
    enter: tuple[str, ...] = ()  # a command that runs another there


LOOPBACK = Host("127.0.0.1")


class Server:
    def __init__(self, home: Path, host: Host = LOOPBACK) -> None:
        home.mkdir(parents=True)
        self.home = home
        self.host = host
        self.process: subprocess.Popen[bytes] | None = None
        self._reservations: list[socket.socket] = []
        self._log = home / "output.log"
        self._log.touch()
        self._run_start = 0
        self.port = self.reserve_port()
        self.address = f"{host.ip}:{self.port}"

    def reserve_port(self) -> int:
        """Holding an abstract socket named for the port keeps tests in other processes away from it."""
        while True:
            port = random.SystemRandom().choice(PORTS)
            reservation = socket.socket(socket.AF_UNIX)
            try:
                reservation.bind(f"\0odradek-test-port-{port}")
                with socket.socket() as probe:
                    probe.bind(("127.0.0.1", port))
            except OSError:
                reservation.close()
            else:
                self._reservations.append(reservation)
                return port

    def spawn(self, command: Sequence[str | Path], environment: Mapping[str, str]) -> None:
        assert not self.running(), f"{self.home.name} is already running"
        self._run_start = self._log.stat().st_size
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.host.enter, *command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.home,
                env={**os.environ, **environment},
            )

    def output(self) -> str:
        """What it has printed since its latest start."""
        return self._log.read_bytes()[self._run_start :].decode(errors="replace")

    def output_tail(self, lines: int = 40) -> str:
        return "\n".join(line[:400] for line in self._log.read_text(errors="replace").splitlines()[-lines:])

    def wait_until(self, holds: Callable[[], object], what: str) -> None:
        """Gives up at once if the process exits."""

        def holds_while_running() -> object:
            self.assert_running()
            return holds()

        wait_until(holds_while_running, f"{self.home.name} {what}", 120)

    def wait_for_output(self, text: str) -> None:
        self.wait_until(lambda: text in self.output(), f"to print {text!r}")

    def memory_kib(self, kind: str) -> int:
        """`kind` is a line of /proc/PID/status, such as VmHWM."""
        return int(self._read_proc("status").split(f"{kind}:")[1].split()[0])

    def memory_mib(self, kind: str) -> int:
        return self.memory_kib(kind) // 1024

    def is_sanitized(self) -> bool:
        return "san.so" in self._read_proc("maps")

    def _read_proc(self, name: str) -> str:
        assert self.process
        return Path(f"/proc/{self.process.pid}/{name}").read_text()

    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def assert_running(self) -> None:
        assert self.running(), f"{self.home.name} has exited:\n{self.output()[-6000:]}"

    def signal(self, number: signal.Signals) -> None:
        if self.process:
            self.process.send_signal(number)

    def pause(self) -> None:
        """Returns once every thread has stopped."""
        assert self.process, f"{self.home.name} was not started"
        self.signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def resume(self) -> None:
        self.signal(signal.SIGCONT)

    def wait_for_exit(self) -> int:
        """For an exit that the test expects. Returns the status."""
        assert self.process, f"{self.home.name} was not started"
        status = self.process.wait(90)
        self.process = None
        return status

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def close(self) -> None:
        Server.kill(self)
        for reservation in self._reservations:
            reservation.close()
