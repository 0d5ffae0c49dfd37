"""Java programs on a framework. Each folder here has a pom.xml that names the framework, and the programs' source."""

from __future__ import annotations

import fcntl
import hashlib
import os
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from rig.distributions import QUICK_JVM_FLAGS, run
from rig.server import Server
from rig.waiting import wait_until

HERE = Path(__file__).parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "odradek"
PATIENCE_SECONDS = 400


def fetch_libraries(framework: str) -> Path:
    """Downloads the framework's jars on first use, and again when its pom.xml changes. Returns their folder."""
    pom = (HERE / framework / "pom.xml").read_bytes()
    home = CACHE / f"{framework}-{hashlib.sha256(pom).hexdigest()[:12]}"
    home.mkdir(parents=True, exist_ok=True)
    with (home / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / "ready").exists():
            (home / "pom.xml").write_bytes(pom)
            command = ["mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=libs"]
            subprocess.run(command, cwd=home, check=True)
            (home / "ready").touch()
    return home / "libs"


def build(framework: str, folder: Path) -> str:
    """Compiles the framework's programs into an empty folder. Returns their class path."""
    class_path = f"{folder}:{HERE / framework}:{fetch_libraries(framework)}/*"
    if sources := sorted((HERE / framework).glob("*.java")):
        quick = [f"-J{flag}" for flag in QUICK_JVM_FLAGS]
        run("javac", *quick, "-proc:none", "-parameters", "-cp", class_path, "-d", folder, *sources)
    return class_path


class Program(Server):
    """A JVM that works in a folder of its own. It may be started again there."""

    def __init__(self, home: Path, class_path: str, main_class: str, flags: Sequence[str] = ()) -> None:
        super().__init__(home)
        self._command = ["java", "-Xmx1g", f"-Djava.io.tmpdir={home}", *QUICK_JVM_FLAGS, *flags]
        self._command += ["-cp", class_path, main_class]

    def start(self, *arguments: object, **environment: str) -> None:
        self.spawn([*self._command, *map(str, arguments)], environment)

    def wait_until(self, holds: Callable[[], object], what: str) -> None:
        """More patient than with a broker: a framework is slow to start, and waits out its predecessor's session."""
        wait_until(lambda: holds() or self.assert_running(), f"{self.home.name} {what}", PATIENCE_SECONDS)

    def assert_exits_with(self, status: int) -> None:
        assert self.process, f"{self.home.name} was not started"
        assert self.process.wait(PATIENCE_SECONDS) == status
