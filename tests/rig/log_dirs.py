"""Brokers with two log directories, moves between those, and the throttles on moving replicas."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from rig.broker import Broker
from rig.cluster import Cluster
from rig.configs import BROKER, FROM_THIS_BROKER, describe
from rig.server import Settings
from rig.topic import Topic
from rig.waiting import wait_until
from rig.wire import Message

LEADER_RATE = "leader.replication.throttled.rate"
FOLLOWER_RATE = "follower.replication.throttled.rate"
MOVE_RATE = "replica.alter.log.dirs.io.max.bytes.per.second"
LEADER_REPLICAS = "leader.replication.throttled.replicas"
FOLLOWER_REPLICAS = "follower.replication.throttled.replicas"


def directories(broker: Broker) -> tuple[Path, Path]:
    return broker.home / "one", broker.home / "two"


def start_with_two_directories(cluster: Cluster) -> Cluster:
    for broker in cluster.brokers:
        broker.settings["log.dirs"] = ",".join(str(path) for path in directories(broker))
    cluster.start()
    return cluster


def other_directory(broker: Broker, topic: Topic, partition: int = 0) -> Path:
    one, two = directories(broker)
    return two if broker.partition_directory(topic.name, partition).parent == one else one


def move_request(topic: str, directory: object, partition: int = 0) -> dict[str, Any]:
    return {"dirs": [{"path": str(directory), "topics": [{"name": topic, "partitions": [partition]}]}]}


def move(broker: Broker, topic: Topic, directory: Path, partition: int = 0) -> int:
    answer = broker.call("AlterReplicaLogDirs", **move_request(topic.name, directory, partition))
    return int(answer.results[0].partitions[0].error_code)


def copies(broker: Broker, topic: Topic, partition: int = 0) -> dict[Path, Message]:
    """What DescribeLogDirs says of the partition in each directory that has it."""
    answer = broker.call("DescribeLogDirs", topics=[{"topic": topic.name, "partitions": [partition]}])
    return {Path(each.log_dir): each.topics[0].partitions[0] for each in answer.results if each.topics}


def wait_until_only_in(broker: Broker, topic: Topic, directory: Path, partition: int = 0) -> None:
    name = f"{topic.name}-{partition}"

    def has_arrived() -> bool:
        on_disk = [path for pattern in (name, f"{name}.*-future") for path in broker.home.glob(f"*/{pattern}")]
        return on_disk == [directory / name] and list(copies(broker, topic, partition)) == [directory]

    wait_until(has_arrived, f"{name} to be in {directory} alone")


def set_rates(cluster: Cluster, broker: Broker, rates: Settings) -> None:
    """Replaces the broker's dynamic settings, and returns once they are in force.

    A broker describes a change just before it acts on it, so this waits for it to describe a second one.
    """
    _replace_settings(cluster, broker, {**rates, "log.retention.bytes": -1})
    _replace_settings(cluster, broker, rates)


def _replace_settings(cluster: Cluster, broker: Broker, settings: Settings) -> None:
    cluster.set_config(f"brokers/{broker.id}", settings)

    def has_applied() -> bool:
        described = describe(broker, BROKER, broker.id)
        return {name for name, each in described.items() if each.config_source == FROM_THIS_BROKER} == set(settings)

    wait_until(has_applied, f"{broker} to apply {settings}")
