"""What an operator asks of the controller, by request or by znode, and what the controller makes of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rig.broker import Broker
from rig.cluster import Cluster
from rig.errors import Error
from rig.topic import Topic
from rig.waiting import wait_until
from rig.wire import Message

PREFERRED, UNCLEAN = 0, 1
REASSIGNMENTS = "/admin/reassign_partitions"
PREFERRED_ELECTION = "/admin/preferred_replica_election"


def topic_path(topic: Topic) -> str:
    return f"/brokers/topics/{topic.name}"


def state_path(topic: Topic, partition: int = 0) -> str:
    return f"{topic_path(topic)}/partitions/{partition}/state"


def marker_path(topic: Topic) -> str:
    return f"/admin/delete_topics/{topic.name}"


def broker_epoch(cluster: Cluster, broker: Broker) -> int | None:
    registration = cluster.znodes.exists(f"/brokers/ids/{broker.id}")
    return int(registration.czxid) if registration else None


def wait_until_gone(cluster: Cluster, path: str) -> None:
    wait_until(lambda: not cluster.znodes.exists(path), f"{path} to be deleted")


def kill(cluster: Cluster, broker: Broker) -> None:
    """Returns once a controller has dealt with the death."""
    broker.kill()
    cluster.expire_registration(broker)

    def is_forgotten() -> bool:
        controller = cluster.controller()
        known = controller.call("Metadata", 1, topics=[])
        return known.controller_id == controller.id and broker.id not in [each.node_id for each in known.brokers]

    wait_until(is_forgotten, f"the controller to miss {broker}")


def depose(cluster: Cluster) -> None:
    """Forces an election, which the same broker may win, and waits until the winner has read the cluster."""
    epoch = cluster.read_znode("/controller_epoch")
    cluster.znodes.delete("/controller")
    wait_until(lambda: cluster.read_znode("/controller_epoch") > epoch, "an election")
    wait_until(lambda: not cluster.controller().call("ListPartitionReassignments").error_code, "the winner to serve")


def elect(topic: Topic, kind: int, partition: int = 0) -> int:
    wanted = [{"topic": topic.name, "partitions": [partition]}]
    answer = topic.cluster.controller().call("ElectLeaders", election_type=kind, topic_partitions=wanted)
    return int(answer.replica_election_results[0].partition_result[0].error_code)


def reassign(topic: Topic, replicas: Sequence[int] | None, partition: int = 0) -> Message:
    """None cancels."""
    wanted = [{"name": topic.name, "partitions": [{"partition_index": partition, "replicas": replicas}]}]
    answer = topic.cluster.controller().call("AlterPartitionReassignments", topics=wanted)
    assert answer.error_code == Error.NONE, answer
    result: Message = answer.responses[0].partitions[0]
    return result


def reassign_by_request(topic: Topic, targets: Sequence[Sequence[int]]) -> None:
    for partition, target in enumerate(targets):
        result = reassign(topic, target, partition)
        assert result.error_code == Error.NONE, result


def reassign_by_znode(topic: Topic, targets: Sequence[Sequence[int]]) -> None:
    entries = [{"topic": topic.name, "partition": index, "replicas": each} for index, each in enumerate(targets)]
    topic.cluster.write_znode(REASSIGNMENTS, {"version": 1, "partitions": entries})


def reassignments(topic: Topic) -> dict[int, tuple[list[int], list[int], list[int]]]:
    """For each partition that is moving: its replicas, those being added, and those being removed."""
    answer = topic.cluster.controller().call("ListPartitionReassignments")
    assert answer.error_code == Error.NONE, answer
    return {
        each.partition_index: (each.replicas, each.adding_replicas, each.removing_replicas)
        for listed in answer.topics
        for each in listed.partitions
        if listed.name == topic.name
    }


def wait_for_replicas(topic: Topic, targets: Sequence[Sequence[int]]) -> None:
    """Until the controller's metadata and ZooKeeper have exactly these, and no other running broker has files."""

    def has_moved() -> bool:
        described = {each.partition_index: each.replica_nodes for each in topic.describe().partitions}
        stored = topic.cluster.read_znode(topic_path(topic))
        return not (stored["adding_replicas"] or stored["removing_replicas"]) and all(
            described.get(index) == stored["partitions"][str(index)] == target and holders(topic, index) == set(target)
            for index, target in enumerate(targets)
        )

    wait_until(has_moved, f"{topic.name} to be on {targets}")


def holders(topic: Topic, partition: int = 0) -> set[int]:
    """The ids of the running brokers that have its directory."""
    return {
        broker.id
        for broker in topic.cluster.running_brokers()
        if broker.partition_directory(topic.name, partition).exists()
    }


def wait_until_unlisted(topic: Topic) -> None:
    def is_unlisted() -> bool:
        brokers = topic.cluster.running_brokers()
        return all(topic.describe(broker).error_code == Error.UNKNOWN_TOPIC_OR_PARTITION for broker in brokers)

    wait_until(is_unlisted, f"every broker to forget {topic.name}")


def wait_until_deleted(topic: Topic) -> None:
    """The marker goes last, so by then nothing else may be left."""
    wait_until_gone(topic.cluster, marker_path(topic))
    assert not topic.cluster.znodes.exists(topic_path(topic))
    assert not topic.cluster.znodes.exists(f"/config/topics/{topic.name}")
    assert holders(topic) == set()
    wait_until_unlisted(topic)


def state_of(topic: Topic, *keys: str, partition: int = 0) -> tuple[Any, ...]:
    """Those fields of the partition's state znode."""
    state = topic.cluster.read_znode(state_path(topic, partition))
    return tuple(state[key] for key in keys)
