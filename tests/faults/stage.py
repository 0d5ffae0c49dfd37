"""All that a fault can strike in one run."""

from __future__ import annotations

from dataclasses import dataclass

from faults.machine import Machine
from faults.network import Network
from faults.workload import Workload
from rig.cluster import Cluster
from rig.server import Host
from rig.zookeeper import ZooKeeper


@dataclass(frozen=True)
class Stage:
    network: Network
    zookeeper: ZooKeeper
    cluster: Cluster
    machines: list[Machine]
    workload: Workload

    @property
    def zookeeper_hosts(self) -> list[Host]:
        return [node.host for node in self.zookeeper.nodes]

    @property
    def client_host(self) -> Host:
        return self.workload.clients[0].host
