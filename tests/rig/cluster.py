"""Brokers of either kind under one chroot of a ZooKeeper, which many clusters may share."""

from __future__ import annotations

import contextlib
import functools
import json
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kazoo.client import KazooClient
from kazoo.exceptions import NoNodeError

from rig.broker import Broker
from rig.distributions import Distribution
from rig.errors import Error
from rig.server import LOOPBACK, Host, Settings
from rig.topic import Topic
from rig.waiting import wait_until
from rig.wire import Message
from rig.zookeeper import ZooKeeper


def unique_name(stem: str = "topic") -> str:
    return f"{stem}-{secrets.token_hex(4)}"


class Cluster:
    def __init__(
        self, home: Path, zookeeper: ZooKeeper, distributions: Sequence[Distribution], settings: Settings | None = None
    ) -> None:
        self.home = home
        self.zookeeper = zookeeper
        self.chroot = "/" + unique_name("cluster")
        self.zookeeper_connect = zookeeper.address + self.chroot
        self.settings = {
            "zookeeper.connect": self.zookeeper_connect,
            "zookeeper.session.timeout.ms": 10_000,
            "controlled.shutdown.retry.backoff.ms": 100,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 3,
            "log.cleaner.dedupe.buffer.size": 2 << 20,
            **(settings or {}),
        }
        self.brokers: list[Broker] = []
        for distribution in distributions:
            self.add_broker(distribution)

    def add_broker(self, distribution: Distribution, settings: Settings | None = None, host: Host = LOOPBACK) -> Broker:
        """Its id is its place in `brokers`. It is not started."""
        number = len(self.brokers)
        merged = {**self.settings, **(settings or {})}
        broker = Broker(self.home / f"broker-{number}", number, distribution, merged, host)
        self.brokers.append(broker)
        return broker

    @property
    def broker(self) -> Broker:
        """The first, and often the only one."""
        return self.brokers[0]

    @property
    def bootstrap(self) -> str:
        return ",".join(broker.address for broker in self.brokers)

    def running_brokers(self) -> list[Broker]:
        return [broker for broker in self.brokers if broker.running()]

    def start(self) -> None:
        for broker in self.brokers:
            broker.launch()
        for broker in self.brokers:
            broker.wait_ready()
        for broker in self.brokers:
            self._wait_until_it_knows_all(broker)

    def _wait_until_it_knows_all(self, broker: Broker) -> None:
        wait_until(lambda: len(broker.call("Metadata", 1).brokers) == len(self.brokers), f"{broker} to know its peers")

    @functools.cached_property
    def znodes(self) -> KazooClient:
        """A ZooKeeper client inside the chroot."""
        return self.zookeeper.connect(self.chroot)

    def read_znode(self, path: str) -> Any:
        """Its JSON, or None if there is no such znode."""
        try:
            return json.loads(self.znodes.get(path)[0])
        except NoNodeError:
            return None

    def write_znode(self, path: str, content: object) -> None:
        """Creates or replaces it. Anything but bytes is written as JSON."""
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        if self.znodes.exists(path):
            self.znodes.set(path, data)
        else:
            self.znodes.create(path, data, makepath=True)

    def set_topic_config(self, topic: str, config: Settings) -> None:
        """Replaces the topic's overrides as `kafka-configs.sh --zookeeper` does. Brokers notice a moment later."""
        self.set_config(f"topics/{topic}", config)

    def set_config(self, entity: str, config: Settings) -> None:
        """The same for any entity, such as `brokers/0`."""
        overrides = {name: str(value) for name, value in config.items()}
        self.write_znode(f"/config/{entity}", {"version": 1, "config": overrides})
        notice = json.dumps({"version": 2, "entity_path": entity}).encode()
        self.znodes.create("/config/changes/config_change_", notice, sequence=True)

    def controller(self) -> Broker:
        """Waits until /controller names a running broker."""

        def elected() -> Broker | None:
            self.check_exits()
            claim = self.read_znode("/controller")
            return next((broker for broker in self.running_brokers() if claim and broker.id == claim["brokerid"]), None)

        return wait_until(elected, "a controller")

    def expire_registration(self, broker: Broker) -> None:
        """After a kill, removes the broker's ephemeral znodes at once, as its session's end would later."""
        transaction = self.znodes.transaction()
        if (self.read_znode("/controller") or {}).get("brokerid") == broker.id:
            transaction.delete("/controller")
        transaction.delete(f"/brokers/ids/{broker.id}")
        transaction.commit()

    def topic(self, name: str) -> Topic:
        return Topic(self, name)

    def create_topic(
        self,
        name: str | None = None,
        partitions: int = 1,
        replicas: int = 1,
        config: Settings | None = None,
        assignment: Sequence[Sequence[int]] = (),
    ) -> Topic:
        """Returns once every partition has a leader. An `assignment` overrides `partitions` and `replicas`."""
        topic = self.topic(name or unique_name())
        wanted = {
            "name": topic.name,
            "num_partitions": -1 if assignment else partitions,
            "replication_factor": -1 if assignment else replicas,
            "assignments": [{"partition_index": index, "broker_ids": ids} for index, ids in enumerate(assignment)],
            "configs": [{"name": key, "value": str(value)} for key, value in (config or {}).items()],
        }
        (answer,) = self.controller().call("CreateTopics", topics=[wanted]).topics
        assert answer.error_code == Error.NONE, answer
        for leader in {topic.leader(partition) for partition in range(len(assignment) or partitions)}:
            self._wait_until_it_lists(leader, topic)
        return topic

    @staticmethod
    def _wait_until_it_lists(leader: Broker, topic: Topic) -> None:
        """A broker is made leader a moment before it gets the metadata, and refuses writes until then."""
        wait_until(lambda: topic.describe(leader).partitions, f"{leader} to have {topic.name} in its metadata")

    def new_producer_id(self) -> int:
        """Waits, as producers do, for the broker to obtain its first block of ids."""

        def granted() -> Message | None:
            answer = self.running_brokers()[0].call("InitProducerId", transactional_id=None)
            return None if answer.error_code else answer

        return int(wait_until(granted, "a producer id").producer_id)

    def check_exits(self) -> None:
        for broker in self.brokers:
            if broker.process:
                broker.assert_running()

    def check_health(self) -> None:
        for broker in self.brokers:
            broker.check_health()

    def close(self) -> None:
        """Odradek is stopped cleanly, so that a leak or a hang at exit fails the test."""
        with contextlib.ExitStack() as cleanup:
            for broker in self.brokers:
                cleanup.callback(broker.close)
            if "znodes" in vars(self):
                self.znodes.stop()
                self.znodes.close()
            for broker in self.brokers:
                broker.resume()
            for broker in reversed(self.brokers):
                if broker.distribution.is_odradek:
                    broker.stop()
