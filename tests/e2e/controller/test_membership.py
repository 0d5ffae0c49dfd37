"""Brokers that die, return, bounce or stop in good order, and leaders that ask to change their ISR."""

import pytest

from rig.control import broker_epoch, kill, state_of, state_path, topic_path
from rig.errors import Error
from rig.waiting import wait_until


def shut_down(cluster, broker, **fields):
    request = {"broker_id": broker.id, "broker_epoch": broker_epoch(cluster, broker), **fields}
    return cluster.controller().call("ControlledShutdown", **request)


def alter_partition(topic, leader, isr, leader_epoch=0, partition_epoch=0, version=2, **fields):
    """In the leader's name. Returns the request's error, or else the partition's."""
    change = {"leader_epoch": leader_epoch, "partition_epoch": partition_epoch, "new_isr": isr}
    topics = [{"topic_name": topic.name, "topic_id": topic.id(), "partitions": [change]}]
    request = {"broker_id": leader.id, "broker_epoch": broker_epoch(topic.cluster, leader), "topics": topics, **fields}
    answer = topic.cluster.controller().call("AlterPartition", version, **request)
    return answer.error_code or answer.topics[0].partitions[0].error_code


@pytest.mark.parametrize("version", ["3.9", "2.4", pytest.param("0.10.2", marks=pytest.mark.full)])
def test_a_dead_leader_is_followed_by_the_next_replica_and_returns_as_a_follower(start_cluster, version):
    cluster = start_cluster(3, {"inter.broker.protocol.version": version})
    topic = cluster.create_topic(assignment=[[1, 2, 0]])

    kill(cluster, cluster.brokers[1])
    assert state_of(topic, "leader", "leader_epoch", "isr") == (2, 1, [2, 0])
    assert topic.state().offline_replicas == ([] if version == "0.10.2" else [1])

    cluster.brokers[1].start()
    for broker in cluster.brokers:
        wait_until(
            lambda broker=broker: [each.isr_nodes for each in topic.describe(broker).partitions] == [[2, 0, 1]],
            f"{broker} to hear that the ISR is full",
        )
    assert state_of(topic, "leader", "leader_epoch") == (2, 1)
    assert topic.state().offline_replicas == []
    wait_until(lambda: not cluster.znodes.get_children("/isr_change_notification"), "the notices to be deleted")


def test_a_broker_that_restarts_between_two_looks_of_the_controller_is_treated_as_having_died(start_cluster):
    cluster = start_cluster(3)
    controller, bounced, other = cluster.brokers
    topic = cluster.create_topic(assignment=[[1, 2]])

    controller.pause()
    bounced.kill()
    cluster.expire_registration(bounced)
    bounced.launch()
    wait_until(lambda: broker_epoch(cluster, bounced), "it to register again")
    controller.resume()

    assert topic.leader(other_than=bounced) is other
    topic.wait_for_isr([bounced, other])
    assert topic.write([b"replicated"]) == 0


def test_a_partition_whose_replicas_are_all_down_gets_its_first_leader_when_one_starts(start_cluster):
    cluster = start_cluster(2)
    cluster.brokers[1].stop()
    topic = cluster.topic("early")
    cluster.write_znode("/brokers/topics/early", {"version": 1, "partitions": {0: [1], 1: [1, 0]}})
    assert topic.leader(1).id == 0
    assert not cluster.znodes.exists(state_path(topic))

    cluster.brokers[1].start()

    assert topic.leader().id == 1
    assert state_of(topic, "leader_epoch", "isr") == (0, [1])


def test_a_broker_that_asks_to_stop_hands_over_what_it_can_and_is_given_nothing_new(start_cluster):
    cluster = start_cluster(3)
    topic, alone = cluster.create_topic(assignment=[[1, 0], [0, 1], [1, 2]]), cluster.create_topic(assignment=[[1]])
    kill(cluster, cluster.brokers[2])

    answer = shut_down(cluster, cluster.brokers[1])

    assert [(each.topic_name, each.partition_index) for each in answer.remaining_partitions] == [(topic.name, 2)]
    assert [state_of(topic, "leader", "isr", partition=index) for index in range(3)] == [(0, [0]), (0, [0]), (1, [1])]
    assert alone.write([b"served to the end"]) == 0
    assert state_of(cluster.create_topic(assignment=[[1, 0]]), "leader", "isr") == (0, [0])

    cluster.brokers[2].start()
    assert topic.leader(2, other_than=cluster.brokers[1]).id == 2


@pytest.mark.parametrize("stopped", [0, 1], ids=["controller", "other"])
def test_a_clean_stop_moves_leadership_before_the_broker_leaves(start_cluster, stopped):
    cluster = start_cluster(2)
    topic = cluster.create_topic(assignment=[[stopped, 1 - stopped]])
    paths, changed = [state_path(topic), f"/brokers/ids/{stopped}"], []
    for path in paths:
        cluster.znodes.get(path, watch=lambda event: changed.append(event.path))

    cluster.brokers[stopped].stop()

    assert state_of(topic, "leader", "isr") == (1 - stopped, [1 - stopped])
    wait_until(lambda: len(changed) == len(paths), "both watches to fire")
    assert changed == paths
    assert topic.write([b"served"]) == 0


def test_a_request_to_stop_from_an_earlier_life_of_the_broker_changes_nothing(start_cluster):
    cluster = start_cluster(2)
    topic = cluster.create_topic(assignment=[[1, 0]])

    assert shut_down(cluster, cluster.brokers[1], broker_epoch=1).error_code == Error.STALE_BROKER_EPOCH

    assert state_of(topic, "leader", "isr") == (1, [1, 0])


def test_a_change_of_isr_is_granted_only_with_the_present_epochs(start_cluster):
    cluster = start_cluster(3)
    leader = cluster.brokers[1]
    topic = cluster.create_topic(assignment=[[2, 1, 0]])
    kill(cluster, cluster.brokers[2])
    current = {"leader_epoch": 1, "partition_epoch": 1}

    assert alter_partition(topic, leader, [1], **current, broker_epoch=1) == Error.STALE_BROKER_EPOCH
    assert alter_partition(topic, leader, [1], 2, 1) == Error.NOT_CONTROLLER
    assert alter_partition(topic, leader, [1], 1, 2) == Error.NOT_CONTROLLER
    assert alter_partition(topic, leader, [1], 0, 1) == Error.FENCED_LEADER_EPOCH
    assert alter_partition(topic, leader, [1], 1, 0) == Error.INVALID_UPDATE_VERSION
    assert cluster.znodes.exists(state_path(topic)).version == 1

    for _ in ("first try", "retry"):
        assert alter_partition(topic, leader, [1], **current) == Error.NONE
        assert state_of(topic, "leader", "leader_epoch", "isr") == (1, 1, [1])


@pytest.mark.odradek_only
def test_a_change_of_isr_cannot_replace_the_leader_or_bring_in_a_stranger(start_cluster):
    cluster = start_cluster(3)
    leader, follower, _ = cluster.brokers
    topic = cluster.create_topic(assignment=[[0, 1]])

    for asker, isr in [(leader, [1]), (follower, [1]), (leader, [0, 1, 2])]:
        assert alter_partition(topic, asker, isr) == Error.INVALID_REQUEST

    assert cluster.znodes.exists(state_path(topic)).version == 0


@pytest.mark.odradek_only
@pytest.mark.parametrize(("version", "refusal"), [(1, Error.OPERATION_NOT_ATTEMPTED), (2, Error.INELIGIBLE_REPLICA)])
def test_a_late_copy_of_a_refused_change_of_isr_is_not_granted(start_cluster, version, refusal):
    cluster = start_cluster(2)
    leader, follower = cluster.brokers
    topic = cluster.create_topic(assignment=[[0, 1]])
    kill(cluster, follower)

    assert alter_partition(topic, leader, [0, 1], 1, 1, version) == refusal

    follower.start()
    assert alter_partition(topic, leader, [0, 1], 1, 1, version) == Error.FENCED_LEADER_EPOCH


def test_leaders_of_both_generations_change_their_isr_while_the_version_is_being_raised(start_cluster):
    cluster = start_cluster(3, each={1: {"inter.broker.protocol.version": "2.6"}})
    topic = cluster.create_topic(assignment=[[0, 2], [1, 2]])

    cluster.brokers[2].restart()

    topic.wait_for_isr([cluster.brokers[0], cluster.brokers[2]])
    topic.wait_for_isr(cluster.brokers[1:], partition=1)
    assert cluster.znodes.exists("/isr_change_notification").cversion > 0


@pytest.mark.odradek_only
def test_a_replica_whose_directory_is_another_topics_counts_as_offline(start_cluster):
    cluster = start_cluster(2)
    healthy, confused = cluster.brokers
    topic = cluster.create_topic(assignment=[[1, 0]])
    topic.write([b"kept"])
    confused.stop()
    (confused.partition_directory(topic.name) / "partition.metadata").write_text(f"version: 0\ntopic_id: {'B' * 21}A")
    # A znode that was never rewritten would prove that the directory is a stray, to be set aside.
    cluster.write_znode(topic_path(topic), cluster.read_znode(topic_path(topic)))
    confused.start()

    healthy.wait_for_output(f"The directory of {topic.name}-0 on broker 1 belongs to another topic")
    wait_until(lambda: topic.state().offline_replicas == [confused.id], "the replica to count as offline")
    assert topic.leader() is healthy
    assert topic.values() == [b"kept"]
