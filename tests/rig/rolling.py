"""What an operator does to a running cluster of any release: by znode, since the oldest take no such requests."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from rig.broker import Broker
from rig.cluster import Cluster
from rig.control import PREFERRED_ELECTION, kill, state_path, topic_path, wait_until_gone
from rig.distributions import Distribution
from rig.topic import Topic
from rig.waiting import wait_until
from rig.wire import APIS

# Three partitions of each internal topic, so that every broker is a coordinator.
ROLLING_SETTINGS = {
    "offsets.topic.num.partitions": 3,
    "offsets.topic.replication.factor": 3,
    "transaction.state.log.num.partitions": 3,
    "transaction.state.log.replication.factor": 3,
    "transaction.state.log.min.isr": 2,
    "min.insync.replicas": 2,
    "group.initial.rebalance.delay.ms": 0,
    "auto.create.topics.enable": "false",
    "auto.leader.rebalance.enable": "false",
    "delete.topic.enable": "true",
    "log.cleaner.backoff.ms": 300,
    "log.index.size.max.bytes": 1 << 16,
    "replica.fetch.backoff.ms": 100,
    "replica.lag.time.max.ms": 30_000,
    "zookeeper.session.timeout.ms": 60_000,
    "zookeeper.connection.timeout.ms": 60_000,
}


def partitions(cluster: Cluster) -> Iterator[tuple[Topic, int, list[int]]]:
    """Each with its replicas."""
    for name in cluster.znodes.get_children("/brokers/topics"):
        topic = cluster.topic(name)
        for index, replicas in cluster.read_znode(topic_path(topic))["partitions"].items():
            yield topic, int(index), replicas


def _states(cluster: Cluster) -> Iterator[tuple[Any, list[int]]]:
    cluster.check_exits()
    for topic, index, replicas in partitions(cluster):
        yield cluster.read_znode(state_path(topic, index)), replicas


def wait_until_in_sync(cluster: Cluster) -> None:
    wait_until(
        lambda: all(state and set(state["isr"]) == set(replicas) for state, replicas in _states(cluster)),
        "every ISR to be full",
        120,
    )


def restore_preferred_leaders(cluster: Cluster) -> None:
    """Asks again if need be: an old controller decides by an ISR that it may not have heard the last of."""

    def are_leading() -> bool:
        if all(state["leader"] == replicas[0] for state, replicas in _states(cluster)):
            return True
        everything = [{"topic": topic.name, "partition": index} for topic, index, _ in partitions(cluster)]
        cluster.write_znode(PREFERRED_ELECTION, {"version": 1, "partitions": everything})
        wait_until_gone(cluster, PREFERRED_ELECTION)
        return False

    wait_until_in_sync(cluster)
    wait_until(are_leading, "the preferred replicas to lead", 120)


def move_controller(cluster: Cluster, successor: Broker) -> None:
    """The others are frozen for the moment of the election."""
    if cluster.controller() is successor:
        return
    rivals = [broker for broker in cluster.running_brokers() if broker is not successor]
    for broker in rivals:
        broker.pause()
    cluster.znodes.delete("/controller")
    assert cluster.controller() is successor
    for broker in rivals:
        broker.resume()
    wait_until(
        lambda: all(each.call("Metadata", 1, topics=[]).controller_id == successor.id for each in [successor, *rivals]),
        f"all to know that {successor} is the controller",
    )


def turns(cluster: Cluster) -> Iterator[Broker]:
    """The first newcomer obeys the old kind, the second replaces the controller, and the last to go obeys the new."""
    controller = cluster.controller()
    first, last = (broker for broker in cluster.brokers if broker is not controller)
    yield first
    yield controller
    if cluster.controller() is last:
        move_controller(cluster, first)
    yield last


def take_down(cluster: Cluster, broker: Broker, by_force: bool) -> None:
    if by_force:
        kill(cluster, broker)
    else:
        broker.stop()


def bring_back(cluster: Cluster, broker: Broker, distribution: Distribution) -> None:
    """Returns once it leads its share again."""
    broker.swap(distribution)
    restore_preferred_leaders(cluster)


def offer_of(broker: Broker) -> dict[str, int]:
    """The newest version of each request that it offers a client now, of those that Odradek defines."""
    offered = {each.api_key: each.max_version for each in broker.call("ApiVersions", 0).api_keys}
    return {api.name: offered[api.key] for api in APIS.values() if api.key in offered}
