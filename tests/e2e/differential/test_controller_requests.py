"""The requests that only a controller serves. The test plays a second broker, which registers but never listens."""

import itertools
from uuid import UUID

import pytest

from rig.cluster import unique_name
from rig.errors import Error
from rig.twins import every_version
from rig.waiting import wait_until

REAL, UNREGISTERED = 0, 99
PREFERRED, UNCLEAN = 0, 1
PEER_IDS = itertools.count(100)


class Peer:
    def __init__(self, twins):
        self.twins, self.id = twins, next(PEER_IDS)
        self.path, self.port = f"/brokers/ids/{self.id}", twins.clusters[0].broker.reserve_port()
        self.register()

    def register(self):
        registration = {
            "version": 4,
            "jmx_port": -1,
            "host": "127.0.0.1",
            "port": self.port,
            "endpoints": [f"PLAINTEXT://127.0.0.1:{self.port}"],
            "listener_security_protocol_map": {"PLAINTEXT": "PLAINTEXT"},
        }
        for cluster in self.twins.clusters:
            cluster.write_znode(self.path, registration)
        self.epoch, ours = (cluster.znodes.exists(self.path).czxid for cluster in self.twins.clusters)
        self.twins.pair("broker_epoch", self.epoch, ours)
        self._wait_until_listed(True)

    def leave(self):
        for cluster in self.twins.clusters:
            cluster.znodes.delete(self.path, recursive=True)
        self._wait_until_listed(False)

    def _wait_until_listed(self, wanted):
        def is_listed(cluster):
            return self.id in [broker.node_id for broker in cluster.broker.call("Metadata", 1).brokers]

        wait_until(lambda: all(is_listed(each) == wanted for each in self.twins.clusters), "the peer to be noticed")

    def create_topic(self, *assignment):
        name = unique_name()
        replicas = [{"partition_index": index, "broker_ids": ids} for index, ids in enumerate(assignment)]
        wanted = {"name": name, "num_partitions": -1, "replication_factor": -1, "assignments": replicas}
        (created,) = self.twins.ask("CreateTopics", 7, topics=[wanted]).topics
        assert created.error_code == Error.NONE
        self.topic, self.topic_id, self.partitions = name, created.topic_id, range(len(assignment))

    def state_path(self, partition):
        return f"/brokers/topics/{self.topic}/partitions/{partition}/state"

    def state(self, partition=0):
        """Compares all the topic's znodes, and returns the state of one partition."""
        self.twins.compare_znodes(f"/brokers/topics/{self.topic}", *map(self.state_path, self.partitions))
        return self.twins.clusters[0].read_znode(self.state_path(partition))

    def alter_isr(self, case, isr, version=3, partition=0, request=None, topic=None, member_epoch=-1, **fields):
        change = {
            "partition_index": partition,
            "new_isr": isr,
            "new_isr_with_epochs": [{"broker_id": each, "broker_epoch": member_epoch} for each in isr],
            **fields,
        }
        name, topic_id = topic or (self.topic, self.topic_id)
        topics = [{"topic_name": name, "topic_id": topic_id, "partitions": [change]}]
        body = {"broker_id": self.id, "broker_epoch": self.epoch, "topics": topics, **(request or {})}
        answer = self.twins.ask("AlterPartition", version, case, **body)
        return answer.error_code or answer.topics[0].partitions[0].error_code


@pytest.fixture
def peer(twins):
    made = Peer(twins)
    yield made
    made.leave()


@every_version("AlterPartition")
def test_alter_partition(peer, version):
    peer.create_topic([peer.id, REAL])
    alone, both = [peer.id], [peer.id, REAL]

    def alter(case, isr, **fields):
        return peer.alter_isr(case, isr, version, **fields)

    assert alter("shrunk", alone) == alter("repeated", alone) == Error.NONE
    refused = {
        "an old partition epoch": {},
        "a later partition epoch": {"partition_epoch": 9},
        "an old leader epoch": {"partition_epoch": 1, "leader_epoch": -1},
        "a later leader epoch": {"partition_epoch": 1, "leader_epoch": 9},
        "an old broker epoch": {"partition_epoch": 1, "request": {"broker_epoch": 1}},
        "a later broker epoch": {"partition_epoch": 1, "request": {"broker_epoch": 2**62}},
        "an unregistered broker": {"partition_epoch": 1, "request": {"broker_id": UNREGISTERED}},
        "an absent partition": {"partition": 5},
        "an absent topic": {"topic": ("absent", UUID(int=77))},
    }
    if version >= 1:
        refused["recovering with two replicas"] = {"partition_epoch": 1, "leader_recovery_state": 1}
    for case, fields in refused.items():
        assert alter(case, both, **fields) != Error.NONE, case
    alter("recovering again", alone, partition_epoch=1, leader_recovery_state=1)
    peer.twins.ask("AlterPartition", version, "nothing", broker_id=peer.id, broker_epoch=peer.epoch)
    assert peer.state()["isr"] == alone
    assert alter("expanded", both, partition_epoch=1) == Error.NONE
    assert peer.state()["isr"] == both
    # Last, because after this refusal Odradek raises the leader epoch to fence late copies of it, and Kafka does not.
    assert alter("an unregistered member", [peer.id, UNREGISTERED], partition_epoch=2) != Error.NONE


@every_version("ElectLeaders")
def test_elect_leaders(twins, peer, version):
    def elect(case, *partitions, topic=None, kind=PREFERRED):
        wanted = [{"topic": topic or peer.topic, "partitions": list(partitions)}]
        answer = twins.ask("ElectLeaders", version, case, election_type=kind, topic_partitions=wanted)
        results = (each for topic in answer.replica_election_results for each in topic.partition_result)
        return [each.error_code for each in sorted(results, key=lambda each: each.partition_id)]

    def only_this_topic(answer):
        answer["replica_election_results"] = [each for each in answer.replica_election_results if each.topic == name]

    peer.create_topic([peer.id, REAL], [peer.id, REAL], [REAL, peer.id])
    name = peer.topic
    assert peer.alter_isr("alone", [peer.id], partition=1) == Error.NONE
    assert elect("not needed", 0, 2) == [Error.ELECTION_NOT_NEEDED] * 2
    elect("not needed", 0, kind=UNCLEAN)
    elect("absent partitions", 0, 7, -1)
    elect("an absent topic", 0, topic="absent")
    elect("no partitions")
    elect("an unknown kind", 0, kind=5)
    twins.ask("ElectLeaders", version, "nothing", topic_partitions=[])

    peer.leave()
    for topic in twins.topics(name):
        topic.leader(0)
    assert elect("the preferred leader is away", 0, 1) == [Error.PREFERRED_LEADER_NOT_AVAILABLE] * 2
    twins.ask("ElectLeaders", version, "all", only_this_topic, topic_partitions=None)
    if version >= 1:
        assert elect("unclean", 0, 1, kind=UNCLEAN) == [Error.ELECTION_NOT_NEEDED, Error.NONE]
        assert peer.state(1)["leader"] == REAL


def reassign(twins, case, topic, wishes):
    partitions = [{"partition_index": index, "replicas": replicas} for index, replicas in wishes.items()]
    answer = twins.ask("AlterPartitionReassignments", 0, case, topics=[{"name": topic, "partitions": partitions}])
    return [each.error_code for topic in answer.responses for each in topic.partitions]


@every_version("AlterPartitionReassignments")
def test_refused_reassignments(twins, peer, version):
    peer.create_topic([REAL], [REAL])
    for replicas in (None, [], [REAL, REAL], [-1], [UNREGISTERED], [REAL, UNREGISTERED]):
        assert reassign(twins, replicas, peer.topic, {0: replicas}) != [Error.NONE]
    for replicas in (None, [REAL]):
        reassign(twins, "absent partitions", peer.topic, {5: replicas, -1: replicas})
        reassign(twins, "an absent topic", "absent", {0: replicas})
    reassign(twins, "no partitions", peer.topic, {})
    reassign(twins, "no change, and a bad one", peer.topic, {0: [REAL], 1: []})
    twins.ask("AlterPartitionReassignments", version, "nothing")


@every_version("ListPartitionReassignments")
def test_reassignments_are_listed_until_they_end(twins, peer, version):
    def only_this_topic(answer):
        answer["topics"] = [each for each in answer.topics if each.name == peer.topic]

    def moving(case):
        twins.ask("ListPartitionReassignments", version, case, only_this_topic, topics=None)
        named = [{"name": name, "partition_indexes": [0, 1, 2, 9]} for name in (peer.topic, "absent")]
        answer = twins.ask("ListPartitionReassignments", version, case, topics=named)
        return sorted(each.partition_index for topic in answer.topics for each in topic.partitions)

    peer.create_topic([REAL], [REAL], [REAL])
    assert moving("none yet") == []
    assert reassign(twins, "begun", peer.topic, {0: [peer.id], 1: [REAL, peer.id]}) == [Error.NONE] * 2
    assert moving("begun") == [0, 1]
    twins.compare_znodes(f"/brokers/topics/{peer.topic}")
    twins.ask("ListPartitionReassignments", version, "nothing", topics=[])
    twins.ask("CreatePartitions", 3, "while moving", topics=[{"name": peer.topic, "count": 4, "assignments": None}])
    reassign(twins, "replaced", peer.topic, {0: [peer.id, REAL]})
    assert moving("replaced") == [0, 1]
    assert reassign(twins, "cancelled", peer.topic, {0: None, 1: None}) == [Error.NONE] * 2
    assert moving("cancelled") == []
    twins.compare_znodes(f"/brokers/topics/{peer.topic}")


@every_version("ControlledShutdown")
def test_controlled_shutdown(twins, peer, version):
    def ask(case, **fields):
        return twins.ask(
            "ControlledShutdown", version, case, **{"broker_id": peer.id, "broker_epoch": peer.epoch, **fields}
        )

    peer.create_topic([peer.id, REAL], [peer.id, REAL], [REAL, peer.id])
    assert peer.alter_isr("alone", [peer.id], partition=1) == Error.NONE
    assert ask("unregistered", broker_id=UNREGISTERED, broker_epoch=-1).error_code == Error.BROKER_NOT_AVAILABLE
    if version >= 2:
        assert ask("an old epoch", broker_epoch=1).error_code == Error.STALE_BROKER_EPOCH
    for case, fields in {"first": {}, "again": {}, "no epoch": {"broker_epoch": -1}}.items():
        assert [each.partition_index for each in ask(case, **fields).remaining_partitions] == [1]
    assert peer.state()["leader"] == REAL


@every_version("AllocateProducerIds")
def test_allocate_producer_ids(twins, peer, version):
    for cluster in twins.clusters:
        cluster.new_producer_id()
        last_block = {"version": 1, "broker": REAL, "block_start": "4000000000", "block_end": "4000000999"}
        cluster.write_znode("/latest_producer_id_block", last_block)

    def ask(case, **fields):
        body = {"broker_id": peer.id, "broker_epoch": peer.epoch, **fields}
        return twins.ask("AllocateProducerIds", version, case, **body)

    assert [ask(turn).producer_id_start for turn in range(2)] == [4_000_001_000, 4_000_002_000]
    for fields in ({"broker_epoch": 1}, {"broker_epoch": -1}, {"broker_epoch": 2**62}, {"broker_id": UNREGISTERED}):
        assert ask(fields, **fields).error_code != Error.NONE
    twins.compare_znodes("/latest_producer_id_block")
