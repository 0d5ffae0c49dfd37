"""The machine under a broker: two disks, a clock and a power supply, each of which can fail."""

from __future__ import annotations

import contextlib
import os
import random
import shutil
import struct
import sysconfig
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rig.broker import Broker
from rig.distributions import odradek
from rig.log_dirs import directories

SYNCED_SIZE = "user.synced"  # kept by faulty_disk.c
FAKETIME = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), "faketime/libfaketimeMT.so.1")


class Machine:
    def __init__(self, broker: Broker) -> None:
        assert FAKETIME.exists(), f"there is no {FAKETIME}. Install libfaketime."
        self.broker = broker
        self.host = broker.host
        self.disks = directories(broker)
        self._disk_order = broker.home / "faulty-disk"
        self._clock = broker.home / "clock"
        self.set_clock(0)
        plain = odradek()
        environment = {
            **plain.environment,
            "ODRADEK_BUILD": f"{plain.environment['ODRADEK_BUILD']}/faulty",
            "FAULTY_DISK": str(self._disk_order),
            "LD_PRELOAD": str(FAKETIME),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
            "FAKETIME_TIMESTAMP_FILE": str(self._clock),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
        }
        self.odradek = broker.distribution = replace(plain, environment=environment)
        broker.settings["log.dirs"] = ",".join(map(str, self.disks))

    def __repr__(self) -> str:
        return f"broker {self.broker.id}"

    def set_clock(self, seconds_ahead: int) -> None:
        draft = self._clock.with_suffix(".new")
        draft.write_text(f"{seconds_ahead:+}\n")
        draft.replace(self._clock)

    @contextlib.contextmanager
    def failing(self, path: Path, error: int) -> Iterator[None]:
        self._disk_order.symlink_to(f"{error} {path}")
        try:
            yield
        finally:
            self._disk_order.unlink()

    def cut_power(self, chance: random.Random) -> None:
        """Of each file's unsynced bytes some first part stays. The rest is gone, or reads as zeros."""
        self.broker.kill()
        for path, synced in self._written_files():
            size = path.stat().st_size
            if synced < size:
                os.truncate(path, chance.choice([synced, chance.randint(synced, size)]))
                if chance.random() < 0.25:
                    os.truncate(path, size)
        self.take_all_as_synced()
        for disk in self.disks:
            # It names the boot, and the next one would be another.
            (disk / ".lock").write_bytes(b"")

    def take_all_as_synced(self) -> None:
        for path, _ in self._written_files():
            os.removexattr(path, SYNCED_SIZE)

    def _written_files(self) -> Iterator[tuple[Path, int]]:
        for path in sorted(path for disk in self.disks for path in disk.rglob("*")):
            if SYNCED_SIZE in os.listxattr(path):
                yield path, struct.unpack("q", os.getxattr(path, SYNCED_SIZE))[0]

    def replace_disk(self, disk: Path) -> None:
        assert not self.broker.running()
        shutil.rmtree(disk)
