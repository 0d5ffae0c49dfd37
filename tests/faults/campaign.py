"""One run: a new cluster under load, rounds of faults drawn from a seed, and then the search for anomalies."""

from __future__ import annotations

import contextlib
import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from faults import faults
from faults.checker import Anomaly, find_anomalies
from faults.faults import Fault, Strike
from faults.history import History
from faults.machine import Machine
from faults.network import Network
from faults.remains import ask_brokers, read_disks, read_lives
from faults.stage import Stage
from faults.workload import Workload
from rig.cluster import Cluster
from rig.distributions import odradek
from rig.rolling import partitions, wait_until_in_sync
from rig.server import Host
from rig.waiting import wait_until
from rig.zookeeper import ZooKeeper

CATCH_UP_SECONDS = 60

# Short timeouts and small segments, so that a minute holds what a real cluster sees in a year.
SETTINGS = {
    "auto.create.topics.enable": "false",
    "min.insync.replicas": 2,
    "offsets.topic.replication.factor": 3,
    "offsets.topic.num.partitions": 3,
    "offsets.topic.segment.bytes": 1 << 14,
    "offsets.commit.timeout.ms": 2000,
    "transaction.state.log.replication.factor": 3,
    "transaction.state.log.min.isr": 2,
    "transaction.state.log.segment.bytes": 1 << 14,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
    "log.segment.bytes": 1 << 18,
    "log.cleaner.backoff.ms": 1000,
    "log.segment.delete.delay.ms": 1000,
    "log.flush.offset.checkpoint.interval.ms": 2000,
    "replica.high.watermark.checkpoint.interval.ms": 1000,
    "group.min.session.timeout.ms": 1000,
    "group.initial.rebalance.delay.ms": 0,
    "zookeeper.session.timeout.ms": 3000,
    "zookeeper.connection.timeout.ms": 60_000,
    "replica.lag.time.max.ms": 3000,
    "replica.fetch.backoff.ms": 100,
    "replica.socket.timeout.ms": 3000,
    "controller.socket.timeout.ms": 3000,
    "request.timeout.ms": 3000,
}


@dataclass(frozen=True)
class Grounds:
    """What all runs share."""

    network: Network
    zookeeper: ZooKeeper
    broker_hosts: Sequence[Host]
    client_host: Host


@dataclass(frozen=True)
class Result:
    faults: Counter[str]
    history: History
    anomalies: list[Anomaly]
    rewritten_by_client: int
    replaced_clients: int


class Run:
    def __init__(self, grounds: Grounds, home: Path, seed: int, say: Callable[[str], None]) -> None:
        self._chance = random.Random(seed)
        self._say = say
        self._struck: Counter[str] = Counter()
        self._flushes_every_write = self._chance.random() < 0.25
        flushing = {"log.flush.interval.messages": 1} if self._flushes_every_write else {}
        cluster = Cluster(home, grounds.zookeeper, [], {**SETTINGS, **flushing})
        machines = [Machine(cluster.add_broker(odradek(), host=host)) for host in grounds.broker_hosts]
        workload = Workload(cluster, grounds.client_host)
        self._stage = Stage(grounds.network, grounds.zookeeper, cluster, machines, workload)

    def play(self, seconds: float, may_swap: bool) -> Result:
        stage = self._stage
        with contextlib.closing(stage.cluster), contextlib.closing(stage.workload):
            stage.cluster.start()
            stage.workload.start()
            deadline = time.monotonic() + seconds
            if self._chance.random() < 0.2 and may_swap:
                self._play_beside_kafka(seconds / 3)
            while time.monotonic() < deadline:
                self._play_round()
            self._say("the faults are over")
            wait_until_in_sync(self._stage.cluster)
            stage.workload.stop_writing()
            return self._examine()

    def _play_beside_kafka(self, seconds: float) -> None:
        """Kafka has none of the cures, so meanwhile no fault loses data."""
        machine = self._chance.choice(self._stage.machines)
        self._say(f"{machine} is swapped for Kafka")
        self._struck["swap_for_kafka"] += 1
        with faults.swapped_for_kafka(machine):
            deadline = time.monotonic() + seconds
            while time.monotonic() < deadline:
                self._strike([self._chance.choice(faults.ON_ANY_BROKER), *self._some_of(faults.BY_OPERATORS)], machine)
            self._say(f"{machine} is swapped back")

    def _some_of(self, *kinds: list[Fault]) -> list[Fault]:
        return [self._chance.choice(kind) for kind in kinds if self._chance.random() < 0.5]

    def _play_round(self) -> None:
        chance = self._chance
        beside = self._some_of(faults.ON_CLIENTS, faults.ON_ZOOKEEPER, faults.BY_OPERATORS)
        draw = chance.random()
        if draw < 0.1:
            wait_until_in_sync(self._stage.cluster)
            self._strike([faults.black_out if self._flushes_every_write else faults.kill_all_brokers, *beside])
        elif draw < 0.4:
            wait_until_in_sync(self._stage.cluster)
            self._strike([chance.choice(faults.LOSING_DATA), *self._some_of(*[faults.ON_ODRADEK] * 2), *beside])
        else:
            self._strike([chance.choice(faults.ON_ODRADEK), *self._some_of(*[faults.ON_ODRADEK] * 2), *beside])

    def _strike(self, chosen: list[Fault], spared: Machine | None = None) -> None:
        """The first faults get a victim each. The controller is more often one than the others are."""
        stage, chance = self._stage, self._chance
        controller = stage.cluster.controller()
        victims = chance.sample([each for each in stage.machines if each is not spared], 3)
        if chance.random() < 0.3:
            victims.sort(key=lambda machine: machine.broker is not controller)
        assignments = sorted((topic.name, index, replicas) for topic, index, replicas in partitions(stage.cluster))
        leader = stage.zookeeper.leader()

        def inflict(fault: Fault, victim: Machine, own_chance: random.Random) -> None:
            time.sleep(own_chance.uniform(0, 2))
            fault(Strike(stage, own_chance, victim, controller, leader, assignments, self._say))

        self._struck.update(fault.__name__ for fault in chosen)
        chances = [random.Random(chance.random()) for _ in chosen]
        with ThreadPoolExecutor(len(chosen)) as threads:
            list(threads.map(inflict, chosen, victims * 2, chances))
        for node in stage.zookeeper.nodes:
            node.wait_ready()
        wait_until(lambda: stage.cluster.znodes.connected, "our own connection to ZooKeeper")
        for broker in stage.cluster.brokers:
            broker.wait_ready()

    def _examine(self) -> Result:
        """Readers and replicas may only be behind, so an anomaly counts once it has outlasted their time."""
        cluster = self._stage.cluster
        deadline, has_new_readers = time.monotonic() + CATCH_UP_SECONDS, False
        while True:
            history = self._stage.workload.history()
            remains = ask_brokers(cluster, history.commits)
            try:
                remains.stored, remains.lives = read_disks(cluster), read_lives(cluster)
            except FileNotFoundError:
                continue  # the cleaner was at work
            anomalies = find_anomalies(history, remains)
            if not anomalies or time.monotonic() > deadline:
                rewritten = len(remains.rewritten_by_client())
                return Result(self._struck, history, anomalies, rewritten, self._stage.workload.replacements)
            if not has_new_readers and time.monotonic() > deadline - CATCH_UP_SECONDS / 2:
                self._stage.workload.replace_readers()
                has_new_readers = True
            time.sleep(2)
