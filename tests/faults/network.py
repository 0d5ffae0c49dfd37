"""Hosts in network namespaces of their own, joined by this process's namespace, which routes or drops their packets."""

from __future__ import annotations

import contextlib
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from rig.distributions import run
from rig.server import Host

Route = tuple[Host, Host]


def _ip(*commands: str, host: Host | None = None) -> None:
    run(*(host.enter if host else ()), "ip", "-batch", "-", feed="".join(f"{each}\n" for each in commands))


def both_ways(routes: Iterable[Route]) -> list[Route]:
    return [route for one, other in routes for route in ((one, other), (other, one))]


class Network:
    """For a process that has a network namespace to itself. It reaches every host, whatever is cut."""

    def __init__(self) -> None:
        self._keepers: list[subprocess.Popen[bytes]] = []
        self._cuts = 0
        _ip("link set lo up")
        Path("/proc/sys/net/ipv4/ip_forward").write_text("1")

    def add_host(self) -> Host:
        keeper = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo ready && exec cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert keeper.stdout
        assert keeper.stdout.readline() == b"ready\n"
        self._keepers.append(keeper)
        number = len(self._keepers)
        router, link = f"10.0.{number}.1", f"host{number}"
        host = Host(f"10.0.{number}.2", ("nsenter", "--target", str(keeper.pid), "--net"))
        _ip(
            f"link add name {link} type veth peer name wire netns {keeper.pid}",
            f"address add {router}/24 dev {link}",
            f"link set {link} up",
        )
        _ip(
            "link set lo up",
            f"address add {host.ip}/24 dev wire",
            "link set wire up",
            f"route add default via {router}",
            host=host,
        )
        return host

    @contextlib.contextmanager
    def dropping(self, routes: Iterable[Route]) -> Iterator[None]:
        """Packets from the first host of each route to its second vanish, and neither is told."""
        self._cuts += 1
        rules = [f"priority {self._cuts} from {source.ip} to {target.ip} blackhole" for source, target in routes]
        _ip(*(f"rule add {rule}" for rule in rules))
        try:
            yield
        finally:
            _ip(*(f"rule delete {rule}" for rule in rules))
