"""Disks that misbehave, under a broker of either kind: a small one that fills, and one that stops answering."""

from __future__ import annotations

import contextlib
import errno
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from rig.broker import Broker
from rig.distributions import run
from rig.records import batch
from rig.topic import Topic, produce_request
from rig.waiting import wait_until

NAMESPACES = ["--user", "--mount"]


class SmallDisk:
    """A tmpfs on the broker's log directory, in a mount namespace that lasts until the close."""

    def __init__(self, broker: Broker, options: str) -> None:
        self.broker = broker
        broker.data.mkdir()
        keep = 'mount -t tmpfs -o "$1" small "$2" && echo ready && exec cat'
        self._keeper = subprocess.Popen(
            ["unshare", *NAMESPACES, "--map-root-user", "sh", "-c", keep, "sh", options, broker.data],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._keeper.stdout
        assert self._keeper.stdout.readline() == b"ready\n"
        self._inside = ("nsenter", "--target", str(self._keeper.pid), "--preserve-credentials", *NAMESPACES)
        self.path = Path(f"/proc/{self._keeper.pid}/root{broker.data}")

    def start_broker(self) -> None:
        self.broker.launch(prefix=self._inside)
        self.broker.wait_ready()

    def take_all_room(self) -> None:
        """As another program would, and with every inode too."""
        with (self.path / "hog").open("ab", buffering=0) as hog, _until_full():
            while True:
                hog.write(bytes(1 << 16))
        with _until_full():
            while True:
                (self.path / f"hog-{os.urandom(8).hex()}").touch()

    def give_room_back(self) -> None:
        for path in self.path.glob("hog*"):
            path.unlink()

    def close(self) -> None:
        self._keeper.communicate(timeout=60)


@contextlib.contextmanager
def _until_full() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise


class StallingDisk:
    """Makes the broker's writes and syncs hang, by way of stall.c."""

    def __init__(self, broker: Broker) -> None:
        self.broker = broker
        self._writes, self._syncs, self._seen = (broker.home / f"stall-{each}" for each in ("writes", "syncs", "seen"))
        self._library = broker.home / "stall.so"
        run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", self._library, Path(__file__).with_name("stall.c"))

    def start_broker(self) -> None:
        sanitizer = self.broker.distribution.environment.get("ASAN_OPTIONS", "")
        environment = {
            "LD_PRELOAD": self._library,
            "ASAN_OPTIONS": f"{sanitizer}:verify_asan_link_order=0",
            "STALL_WRITES": self._writes,
            "STALL_SYNCS": self._syncs,
            "STALL_SEEN": self._seen,
        }
        self.broker.launch(prefix=("env", *(f"{name}={value}" for name, value in environment.items())))
        self.broker.wait_ready()

    def stall(self, path: Path, only_syncs: bool = False) -> None:
        """Every file under the path."""
        self._seen.unlink(missing_ok=True)
        for link in [self._syncs] if only_syncs else [self._syncs, self._writes]:
            link.symlink_to(path)

    def stall_in_a_write(self, topic: Topic) -> None:
        """The log directory of the topic's first partition. A disk that nothing uses is never seen to stall."""
        self.stall(self.broker.partition_directory(topic.name).parent)
        with self.broker.connect() as connection:
            connection.send("Produce", **produce_request(topic.name, batch([b"x"])))
            wait_until(self._has_noticed, f"{self.broker} to notice the stall")

    def _has_noticed(self) -> bool:
        return any(each.error_code for each in self.broker.call("DescribeLogDirs", topics=None).results)

    def wait_until_a_call_hangs(self) -> None:
        wait_until(self._seen.exists, f"a call of {self.broker} to hang")

    def mend(self) -> None:
        self._writes.unlink(missing_ok=True)
        self._syncs.unlink(missing_ok=True)
