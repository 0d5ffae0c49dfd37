"""Partitions move between brokers. A frozen broker stays registered, and so holds a move in the middle."""

import pytest

from rig.control import (
    REASSIGNMENTS,
    depose,
    holders,
    kill,
    reassign,
    reassign_by_request,
    reassign_by_znode,
    reassignments,
    state_of,
    state_path,
    topic_path,
    wait_for_replicas,
    wait_until_gone,
)
from rig.errors import Error
from rig.replicas import wait_until_healed
from rig.steady_producer import SteadyProducer
from rig.waiting import wait_until

WAYS = [
    pytest.param(reassign_by_request, "3.9", id="request-3.9"),
    pytest.param(reassign_by_znode, "2.4", id="znode-2.4"),
    pytest.param(reassign_by_znode, "3.9", id="znode-3.9", marks=pytest.mark.full),
    pytest.param(reassign_by_znode, "0.10.2", id="znode-0.10.2", marks=pytest.mark.full),
]


@pytest.mark.threads
@pytest.mark.parametrize(("move", "version"), WAYS)
def test_partitions_move_under_load_and_lose_nothing(start_cluster, move, version):
    cluster = start_cluster(4, {"inter.broker.protocol.version": version})
    topic = cluster.create_topic(assignment=[[0, 1], [1, 2], [2, 0], [3, 1]])
    targets = [[2, 3], [2, 1], [0, 1, 2], [1]]

    with SteadyProducer(topic, idempotent=version != "0.10.2") as producer:
        producer.wait_for_more_acks()
        move(topic, targets)
        wait_for_replicas(topic, targets)
        producer.wait_for_more_acks()

    producer.assert_all_is_stored()
    wait_until_healed(topic)
    wait_until_gone(cluster, REASSIGNMENTS)
    assert [topic.leader(index).id for index in range(4)] == [2, 1, 2, 1]


@pytest.mark.parametrize(("move", "version"), WAYS)
def test_a_move_under_load_is_finished_by_the_next_controller(start_cluster, move, version):
    cluster = start_cluster(4, {"inter.broker.protocol.version": version})
    topic = cluster.create_topic(assignment=[[0, 1], [1, 2]])
    targets = [[3, 2], [2, 3]]

    with SteadyProducer(topic, idempotent=version != "0.10.2") as producer:
        producer.wait_for_more_acks()
        cluster.brokers[3].pause()
        move(topic, targets)
        wait_until(lambda: len(reassignments(topic)) == 2, "the move to begin")
        kill(cluster, cluster.broker)
        assert reassignments(topic) == {0: ([3, 2, 0, 1], [3, 2], [0, 1]), 1: ([2, 3, 1], [3], [1])}
        cluster.brokers[3].resume()
        wait_for_replicas(topic, targets)
        producer.wait_for_more_acks()

    producer.assert_all_is_stored()
    wait_until_gone(cluster, REASSIGNMENTS)
    cluster.broker.start()
    wait_for_replicas(topic, targets)


def test_no_replica_is_dropped_before_the_whole_target_is_in_sync_and_a_move_can_be_cancelled(start_cluster):
    cluster = start_cluster(3)
    topic = cluster.create_topic(assignment=[[0]])
    topic.write([b"kept"])
    cluster.brokers[2].pause()

    reassign_by_request(topic, [[2, 1]])

    topic.wait_for_isr(cluster.brokers[:2])
    assert reassignments(topic) == {0: ([2, 1, 0], [2, 1], [0])}
    assert holders(topic) == {0, 1}
    assert (topic.state().leader_epoch,) == state_of(topic, "leader_epoch") == (1,)

    assert reassign(topic, None).error_code == Error.NONE
    assert reassignments(topic) == {}
    assert reassign(topic, None).error_code == Error.NO_REASSIGNMENT_IN_PROGRESS
    cluster.brokers[2].resume()
    cluster.create_topic(assignment=[[2]])  # so broker 2 has worked through its orders
    wait_for_replicas(topic, [[0]])
    assert state_of(topic, "leader", "isr") == (0, [0])
    assert topic.values() == [b"kept"]


def test_a_new_target_replaces_the_one_in_the_znode(start_cluster):
    cluster = start_cluster(3)
    topic = cluster.create_topic(assignment=[[0]])
    topic.write([b"kept"])
    cluster.brokers[2].pause()
    reassign_by_znode(topic, [[2]])
    wait_until(lambda: reassignments(topic), "the move to begin")

    reassign_by_request(topic, [[1]])

    wait_for_replicas(topic, [[1]])
    assert not cluster.znodes.exists(REASSIGNMENTS)
    assert topic.values() == [b"kept"]


def test_the_znode_keeps_only_the_moves_that_are_not_finished(start_cluster):
    cluster = start_cluster(3)
    topic = cluster.create_topic(assignment=[[0], [0]])
    cluster.brokers[2].pause()

    reassign_by_znode(topic, [[1], [2]])

    unfinished = [{"topic": topic.name, "partition": 1, "replicas": [2]}]
    wait_until(lambda: cluster.read_znode(REASSIGNMENTS)["partitions"] == unfinished, "the znode to be trimmed")
    depose(cluster)
    cluster.brokers[2].resume()
    wait_until_gone(cluster, REASSIGNMENTS)
    wait_for_replicas(topic, [[1], [2]])


@pytest.mark.odradek_only
def test_a_cancellation_that_would_drop_the_only_replica_in_sync_is_refused(start_cluster):
    cluster = start_cluster(3)
    topic = cluster.create_topic(assignment=[[1]])
    cluster.brokers[2].pause()
    reassign_by_request(topic, [[0, 2]])
    topic.wait_for_isr(cluster.brokers[:2])
    kill(cluster, cluster.brokers[1])
    topic.write([b"only on 0"])

    refusal = reassign(topic, None)

    assert refusal.error_code == Error.INVALID_REPLICA_ASSIGNMENT
    assert "the last replica that is in sync" in refusal.error_message
    assert topic.values() == [b"only on 0"]


def test_a_move_that_makes_no_sense_is_refused_and_changes_nothing(start_cluster):
    cluster = start_cluster(2)
    topic = cluster.create_topic(assignment=[[0]])
    causes = {(1, 9): "brokers that are not alive", (): "Empty replica list", (1, 1): "Duplicate", (-1,): "Invalid"}

    for target, cause in causes.items():
        refusal = reassign(topic, list(target))
        assert refusal.error_code == Error.INVALID_REPLICA_ASSIGNMENT
        assert cause in refusal.error_message
    assert reassign(topic, [1], partition=1).error_code == Error.UNKNOWN_TOPIC_OR_PARTITION
    assert cluster.brokers[1].call("AlterPartitionReassignments").error_code == Error.NOT_CONTROLLER

    assert cluster.znodes.exists(topic_path(topic)).version == cluster.znodes.exists(state_path(topic)).version == 0


@pytest.mark.odradek_only
def test_an_entry_that_names_an_unknown_broker_is_dropped_from_the_znode_and_the_others_go_ahead(start_cluster):
    cluster = start_cluster(2)
    topic = cluster.create_topic(assignment=[[0], [0]])

    reassign_by_znode(topic, [[1, 9], [1]])

    wait_until_gone(cluster, REASSIGNMENTS)
    wait_for_replicas(topic, [[0], [1]])
    assert f"Dropping {topic.name}-0 from {REASSIGNMENTS}" in cluster.broker.output()
    assert cluster.znodes.exists(state_path(topic)).version == 0
