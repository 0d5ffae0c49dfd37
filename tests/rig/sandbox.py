"""An installation with a network, a /tmp and processes of its own, where the shipped settings can run unedited."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

from rig.distributions import CHECKOUT, odradek, run

NAMESPACES = ["--user", "--net", "--mount", "--uts", "--pid"]
UNSHARE = ["unshare", *NAMESPACES, "--map-root-user", "--fork", "--kill-child", "--mount-proc"]

# The first process inside. When its input closes, it ends and takes all the others along.
INIT = """
import fcntl, signal, socket, struct, subprocess, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
socket.sethostname("localhost")
subprocess.run(["mount", "--bind", sys.argv[1], "/tmp"], check=True)
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
print("ready", flush=True)
sys.stdin.read()
"""


def why_no_sandbox() -> str:
    """Empty if this system lets a user make one."""
    return run(*UNSHARE, "true", check=False).stderr


class Sandbox:
    def __init__(self, tmp: Path, folder: str) -> None:
        """`tmp` becomes its /tmp. Lines are typed in that `folder` of the installation."""
        self.home = tmp / "kafka"
        self.folder = f"/tmp/kafka/{folder}"
        for part in ("bin", "etc"):
            shutil.copytree(CHECKOUT / part, self.home / part, symlinks=True)
        shutil.copy(CHECKOUT / "config", self.home, follow_symlinks=False)
        (self.home / "build").mkdir()
        for program in ("odradek", "odradekd"):
            shutil.copy(Path(odradek().environment["ODRADEK_BUILD"], program), self.home / "build")
        self.environment = {**odradek().environment, "ODRADEK_BUILD": "", "LOG_DIR": ""}

        self.keeper = subprocess.Popen(
            [*UNSHARE, sys.executable, "-c", INIT, tmp], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self.keeper.stdout
        assert self.keeper.stdout.readline() == b"ready\n"
        self.init_pid = Path(f"/proc/{self.keeper.pid}/task/{self.keeper.pid}/children").read_text().strip()

    def _entering(self, line: str) -> list[str]:
        nsenter = ["nsenter", "--target", self.init_pid, "--preserve-credentials", *NAMESPACES]
        return [*nsenter, "env", f"--chdir={self.folder}", "bash", "-c", line]

    def type(self, line: str, feed: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
        return run(*self._entering(line), feed=feed, check=check, environment=self.environment)

    def launch(self, line: str) -> subprocess.Popen[bytes]:
        """In a process group of its own, as in a terminal."""
        return subprocess.Popen(
            self._entering(line),
            env={**os.environ, **self.environment},
            bufsize=0,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )

    def close(self) -> None:
        self.keeper.communicate(timeout=60)
