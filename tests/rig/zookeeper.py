"""The system's ZooKeeper server, or the one of a release of Apache Kafka, alone or as an ensemble."""

from __future__ import annotations

import socket
from collections.abc import Sequence
from pathlib import Path

from kazoo.client import KazooClient
from kazoo.retry import KazooRetry

from rig.distributions import QUICK_JVM_FLAGS, Distribution
from rig.server import LOOPBACK, Host, Server, Settings, write_properties
from rig.waiting import wait_until

CLASS_PATH = ":".join(f"/usr/share/java/{jar}.jar" for jar in ("zookeeper", "slf4j-simple", "netty-codec"))
MAIN_CLASS = "org.apache.zookeeper.server.quorum.QuorumPeerMain"


class ZooKeeperNode(Server):
    def __init__(self, home: Path, class_path: str, host: Host = LOOPBACK) -> None:
        super().__init__(home, host)
        self._class_path = class_path
        self.jvm_flags = ["-Xmx512m", *QUICK_JVM_FLAGS]
        self.settings: Settings = {
            "tickTime": 250,
            "initLimit": 80,
            "syncLimit": 20,
            "maxSessionTimeout": 60_000,
            "dataDir": home,
            "clientPort": self.port,
            "clientPortAddress": host.ip,
            "admin.enableServer": "false",
            "4lw.commands.whitelist": "srvr,wchp",
            "maxClientCnxns": 0,
            "forceSync": "no",
            "preAllocSize": 1024,
        }

    def start(self) -> None:
        write_properties(self.home / "zoo.cfg", self.settings)
        self.spawn(["java", *self.jvm_flags, "-cp", self._class_path, MAIN_CLASS, "zoo.cfg"], {})

    def _report(self, command: bytes) -> str:
        with socket.create_connection((self.host.ip, self.port), timeout=2) as connection:
            connection.sendall(command)
            return connection.makefile().read()

    def watched_paths(self) -> list[str]:
        """Those whose data some client watches."""
        return [line for line in self._report(b"wchp").splitlines() if line.startswith("/")]

    def mode(self) -> str | None:
        """It is "standalone", "leader" or "follower", or None while the node does not serve."""
        try:
            report = self._report(b"srvr")
        except OSError:
            return None
        return report.partition("Mode: ")[2].partition("\n")[0] or None

    def wait_ready(self) -> None:
        self.wait_until(self.mode, "to serve")


class ZooKeeper:
    def __init__(
        self, home: Path, size: int = 1, bundled_with: Distribution | None = None, hosts: Sequence[Host] = ()
    ) -> None:
        class_path = f"{bundled_with.home}/libs/*" if bundled_with else CLASS_PATH
        self.nodes = [
            ZooKeeperNode(home / f"zookeeper-{number}", class_path, host)
            for number, host in enumerate(hosts or [LOOPBACK] * size, 1)
        ]
        self.address = ",".join(node.address for node in self.nodes)
        self._clients: list[KazooClient] = []
        if len(self.nodes) > 1:
            self._form_ensemble()

    def _form_ensemble(self) -> None:
        members = {
            f"server.{number}": f"{node.host.ip}:{node.reserve_port()}:{node.reserve_port()}"
            for number, node in enumerate(self.nodes, 1)
        }
        for number, node in enumerate(self.nodes, 1):
            (node.home / "myid").write_text(str(number))
            node.settings = {**node.settings, **members}

    def start(self) -> None:
        for node in self.nodes:
            node.start()
        for node in self.nodes:
            node.wait_ready()

    def leader(self) -> ZooKeeperNode:
        return wait_until(
            lambda: next((node for node in self.nodes if node.mode() in ("leader", "standalone")), None),
            "a ZooKeeper leader",
        )

    def connect(self, chroot: str = "") -> KazooClient:
        client = KazooClient(
            self.address + chroot, timeout=30, connection_retry=KazooRetry(max_tries=-1, max_delay=0.5)
        )
        client.start(60)
        self._clients.append(client)
        return client

    def kill(self) -> None:
        for node in self.nodes:
            node.kill()

    def close(self) -> None:
        for node in self.nodes:
            node.close()
        for client in self._clients:
            client.stop()
