"""Parts that a test plays itself, so that it decides exactly what a real broker hears, and when."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from rig.broker import Broker
from rig.cluster import Cluster
from rig.errors import Error
from rig.topic import Topic
from rig.waiting import wait_until
from rig.wire import NO_ID, Message


def stored_state(topic: Topic, partition: int = 0) -> Any:
    """The partition's state as ZooKeeper has it."""
    return topic.cluster.read_znode(f"/brokers/topics/{topic.name}/partitions/{partition}/state")


def wait_for_stored_isr(topic: Topic, ids: set[int]) -> None:
    wait_until(lambda: set(stored_state(topic)["isr"]) == ids, f"ZooKeeper to have the ISR {ids}")


class StandInFollower:
    """A broker that is registered in ZooKeeper but has no process. It fetches from broker 0 when the test says so."""

    def __init__(self, cluster: Cluster, rack: str | None = None) -> None:
        self._cluster = cluster
        self._leader = cluster.broker
        self._place = cluster.add_broker(cluster.broker.distribution)
        self._rack = rack
        self.id = self._place.id
        self.register()

    def register(self) -> None:
        registration = {
            "version": 4,
            "host": "127.0.0.1",
            "port": self._place.port,
            "endpoints": [f"PLAINTEXT://{self._place.address}"],
            "listener_security_protocol_map": {"PLAINTEXT": "PLAINTEXT"},
            **({"rack": self._rack} if self._rack else {}),
        }
        self._cluster.write_znode(f"/brokers/ids/{self.id}", registration)
        wait_until(self._is_known, f"broker {self.id} to be announced")

    def deregister(self) -> None:
        self._cluster.znodes.delete(f"/brokers/ids/{self.id}")
        wait_until(lambda: not self._is_known(), f"broker {self.id} to be forgotten")

    def _is_known(self) -> bool:
        return self.id in [each.node_id for each in self._leader.call("Metadata", 1, topics=[]).brokers]

    def request(self, topic: Topic, offset: int, **asked: int) -> dict[str, Any]:
        wanted = {"partition": 0, "fetch_offset": offset, "partition_max_bytes": 1 << 20, **asked}
        return {"replica_id": self.id, "topics": [{"topic": topic.name, "partitions": [wanted]}]}

    def fetch(self, topic: Topic, offset: int, **asked: int) -> Message:
        """Tells the leader that it has all the records before `offset`."""
        answer = self._leader.call("Fetch", 12, **self.request(topic, offset, **asked))
        result: Message = answer.responses[0].partitions[0]
        return result


class StandInController:
    """Gives orders about partition 0 of a topic, in the real controller's name but without its knowledge."""

    def __init__(self, topic: Topic) -> None:
        self._topic = topic
        described = topic.describe()
        self._topic_id: UUID = described.get("topic_id", NO_ID)
        self._replicas = described.partitions[0].replica_nodes
        self.id = topic.cluster.controller().id
        self.epoch: int = topic.cluster.read_znode("/controller_epoch")

    def _heading(self, broker: Broker) -> dict[str, Any]:
        broker_epoch = self._topic.cluster.znodes.exists(f"/brokers/ids/{broker.id}").czxid
        return {"controller_id": self.id, "controller_epoch": self.epoch, "broker_epoch": broker_epoch}

    def leader_and_isr(
        self, broker: Broker, leader: int, leader_epoch: int, state: dict[str, Any] | None = None, **fields: Any
    ) -> Message:
        """Every replica is in the ISR unless `state` says otherwise."""
        order = {
            "controller_epoch": self.epoch,
            "leader": leader,
            "leader_epoch": leader_epoch,
            "partition_epoch": leader_epoch,
            "isr": self._replicas,
            "replicas": self._replicas,
            **(state or {}),
        }
        topic_id = fields.pop("topic_id", self._topic_id)
        topics = [{"topic_name": self._topic.name, "topic_id": topic_id, "partition_states": [order]}]
        version = 4 if topic_id == NO_ID else 5
        return broker.call("LeaderAndIsr", version, **{**self._heading(broker), "topic_states": topics, **fields})

    def appoint(self, leader: Broker, leader_epoch: int, told: Sequence[Broker]) -> None:
        """Brokers that are not told go on in the role that they had."""
        for broker in told:
            answer = self.leader_and_isr(broker, leader.id, leader_epoch)
            assert partition_error(answer) == Error.NONE, answer

    def stop_replica(self, broker: Broker, leader_epoch: int = -1, delete: bool = False, **fields: Any) -> Message:
        order = {"partition_index": 0, "leader_epoch": leader_epoch, "delete_partition": delete}
        topics = [{"topic_name": self._topic.name, "partition_states": [order]}]
        return broker.call("StopReplica", 3, **{**self._heading(broker), "topic_states": topics, **fields})

    def update_metadata(self, broker: Broker, **fields: Any) -> Message:
        """It says that no broker is alive."""
        return broker.call("UpdateMetadata", 7, **{**self._heading(broker), **fields})


def partition_error(answer: Message) -> int:
    """Of the answer to an order about one partition."""
    assert answer.error_code == Error.NONE, answer
    (result,) = answer.get("partition_errors") or answer.topics[0].partition_errors
    return int(result.error_code)
