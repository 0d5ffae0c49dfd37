"""The faults. Each strikes, lasts for a while and is undone, on a thread of its own, while others come and go."""

from __future__ import annotations

import contextlib
import errno
import random
import signal
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from faults.machine import Machine
from faults.network import Route, both_ways
from faults.stage import Stage
from rig.broker import Broker
from rig.distributions import apache_kafka
from rig.log_dirs import move_request
from rig.server import Server
from rig.zookeeper import ZooKeeperNode

Assignment = tuple[str, int, list[int]]


@dataclass(frozen=True)
class Strike:
    """What was looked up while the cluster was whole. No other fault of the round stops the `victim`."""

    stage: Stage
    chance: random.Random
    victim: Machine
    controller: Broker
    zookeeper_leader: ZooKeeperNode
    assignments: list[Assignment]
    say: Callable[[str], None]

    def last(self, what: str) -> None:
        """For less than a session's timeout about as often as for more."""
        seconds = self.chance.choice([self.chance.uniform(0, 2.5), self.chance.uniform(3, 8)])
        self.say(f"{what}, for {seconds:.1f} s")
        time.sleep(seconds)

    def any_zookeeper_node(self) -> ZooKeeperNode:
        return self.chance.choice([self.zookeeper_leader, *self.stage.zookeeper.nodes])

    def ask(self, broker: Broker, api: str, **body: object) -> None:
        """Another fault may be in the way, so any answer will do, or none."""
        with contextlib.suppress(OSError):
            broker.call(api, None, **body)


Fault = Callable[[Strike], None]


@contextlib.contextmanager
def _paused(*servers: Server) -> Iterator[None]:
    for server in servers:
        server.pause()
    yield
    for server in servers:
        server.resume()


def kill_broker(strike: Strike) -> None:
    strike.victim.broker.kill()
    strike.last(f"{strike.victim} is killed")
    strike.victim.broker.launch()


def stop_broker(strike: Strike) -> None:
    strike.say(f"{strike.victim} is told to stop")
    strike.victim.broker.stop()
    strike.victim.broker.launch()


def kill_stopping_broker(strike: Strike) -> None:
    broker = strike.victim.broker
    strike.say(f"{strike.victim} is told to stop, and killed in the middle")
    broker.check_health()
    broker.signal(signal.SIGTERM)
    time.sleep(strike.chance.uniform(0, 0.2))
    broker.signal(signal.SIGKILL)
    assert broker.wait_for_exit() in (0, -signal.SIGKILL), broker.output_tail()
    broker.launch()


def pause_broker(strike: Strike) -> None:
    with _paused(strike.victim.broker):
        strike.last(f"{strike.victim} is frozen")


def cut_network(strike: Strike) -> None:
    stage, chance = strike.stage, strike.chance
    peers = [machine for machine in stage.machines if machine is not strike.victim]
    others = {
        "ZooKeeper": stage.zookeeper_hosts,
        "the clients": [stage.client_host],
        "the other brokers": [peer.host for peer in peers],
        str(peer := chance.choice(peers)): [peer.host],
    }
    names = chance.sample(list(others), chance.randint(1, 3))
    outward: list[Route] = list({(strike.victim.host, host) for name in names for host in others[name]})
    ways = {"to": outward, "from": [(far, near) for near, far in outward], "to or from": both_ways(outward)}
    way = chance.choice(list(ways))
    with stage.network.dropping(ways[way]):
        strike.last(f"{strike.victim} gets no packet through {way} {' and '.join(names)}")


def jump_clock(strike: Strike) -> None:
    """By less than a day, after which brokers rightly forget a producer."""
    seconds = strike.chance.choice([-1, 1]) * strike.chance.choice([2, 60, 3600, 36_000])
    strike.victim.set_clock(seconds)
    strike.last(f"the clock of {strike.victim} is off by {seconds:+} s")
    strike.victim.set_clock(0)


def fill_disk(strike: Strike) -> None:
    disk = strike.chance.choice([strike.victim.broker.home, *strike.victim.disks])
    with strike.victim.failing(disk, errno.ENOSPC):
        strike.last(f"{strike.victim} has no room in {disk.name}")


def kill_client(strike: Strike) -> None:
    client = strike.chance.choice(strike.stage.workload.clients)
    client.assert_running()
    client.kill()
    strike.last(f"{client} is killed")
    client.start()


def pause_client(strike: Strike) -> None:
    client = strike.chance.choice(strike.stage.workload.clients)
    with _paused(client):
        strike.last(f"{client} is frozen")


def kill_zookeeper_node(strike: Strike) -> None:
    node = strike.any_zookeeper_node()
    node.kill()
    strike.last(f"{node.home.name} is killed")
    node.start()


def pause_zookeeper(strike: Strike) -> None:
    nodes = strike.chance.sample(strike.stage.zookeeper.nodes, strike.chance.randint(1, 3))
    with _paused(*nodes):
        strike.last(f"{len(nodes)} of ZooKeeper's nodes are frozen")


def split_zookeeper(strike: Strike) -> None:
    node = strike.any_zookeeper_node()
    with strike.stage.network.dropping(
        both_ways((node.host, host) for host in strike.stage.zookeeper_hosts if host != node.host)
    ):
        strike.last(f"{node.home.name} is cut off from its ensemble")


def reassign(strike: Strike) -> None:
    for topic, index, _ in strike.chance.sample(strike.assignments, 4):
        replicas = strike.chance.sample([machine.broker.id for machine in strike.stage.machines], 3)
        strike.say(f"{topic}-{index} is reassigned to {replicas}")
        wanted = [{"name": topic, "partitions": [{"partition_index": index, "replicas": replicas}]}]
        strike.ask(strike.controller, "AlterPartitionReassignments", topics=wanted, timeout_ms=2000)


def move_between_disks(strike: Strike) -> None:
    held = [(topic, index) for topic, index, replicas in strike.assignments if strike.victim.broker.id in replicas]
    for topic, index in strike.chance.sample(held, min(4, len(held))):
        disk = strike.chance.choice(strike.victim.disks)
        strike.say(f"{strike.victim} moves {topic}-{index} to disk {disk.name}")
        strike.ask(strike.victim.broker, "AlterReplicaLogDirs", **move_request(topic, disk, index))


def elect_preferred_leaders(strike: Strike) -> None:
    strike.say("the preferred leaders are elected")
    strike.ask(strike.controller, "ElectLeaders", topic_partitions=None, timeout_ms=2000)


def cut_power(strike: Strike) -> None:
    strike.victim.cut_power(strike.chance)
    strike.last(f"{strike.victim} has no power")
    strike.victim.broker.launch()


def break_disk(strike: Strike) -> None:
    victim, disk = strike.victim, strike.chance.choice(strike.victim.disks)
    is_replaced = strike.chance.random() < 0.5
    with victim.failing(disk, errno.EIO):
        strike.last(f"disk {disk.name} of {victim} fails, and is then {'replaced' if is_replaced else 'mended'}")
        victim.cut_power(strike.chance)
    if is_replaced:
        victim.replace_disk(disk)
    victim.broker.launch()


def replace_machine(strike: Strike) -> None:
    strike.victim.broker.kill()
    for disk in strike.victim.disks:
        strike.victim.replace_disk(disk)
    strike.last(f"{strike.victim} is killed, and loses both disks")
    strike.victim.broker.launch()


def kill_all_brokers(strike: Strike) -> None:
    for broker in strike.stage.cluster.brokers:
        broker.kill()
    strike.last("every broker is killed")
    for broker in strike.stage.cluster.brokers:
        broker.launch()


def black_out(strike: Strike) -> None:
    for machine in strike.stage.machines:
        machine.broker.pause()
    for machine in strike.stage.machines:
        machine.cut_power(strike.chance)
    strike.last("no broker has power")
    for broker in strike.stage.cluster.brokers:
        broker.launch()


@contextlib.contextmanager
def swapped_for_kafka(machine: Machine) -> Iterator[None]:
    machine.broker.swap(apache_kafka())
    yield
    machine.broker.stop()
    machine.take_all_as_synced()
    machine.broker.swap(machine.odradek)


# A round has at most one fault from each of these lists, so no two faults strike one process.
ON_CLIENTS: list[Fault] = [kill_client, pause_client]
ON_ZOOKEEPER: list[Fault] = [kill_zookeeper_node, pause_zookeeper, split_zookeeper]
BY_OPERATORS: list[Fault] = [reassign, move_between_disks, elect_preferred_leaders]

# These need a victim each.
ON_ANY_BROKER: list[Fault] = [kill_broker, stop_broker, pause_broker, cut_network, cut_network]
ON_ODRADEK: list[Fault] = [*ON_ANY_BROKER, kill_stopping_broker, jump_clock, fill_disk]

# Two replicas confirm each write, so the cluster promises to outlive one of these at a time.
LOSING_DATA: list[Fault] = [cut_power, cut_power, break_disk, replace_machine]
