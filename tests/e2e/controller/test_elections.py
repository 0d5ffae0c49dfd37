"""Who leads when no replica in sync is alive, and how leadership goes back to the preferred replica."""

import pytest

from rig.control import PREFERRED, PREFERRED_ELECTION, UNCLEAN, elect, kill, state_of, wait_until_gone
from rig.errors import Error
from rig.waiting import wait_until

ALLOW_UNCLEAN = {"unclean.leader.election.enable": "true"}


def strand(cluster, config=None):
    """Broker 1 dies as the only replica in sync. Broker 2 is alive, and has missed a record."""
    topic = cluster.create_topic(assignment=[[1, 2]], config=config)
    topic.write([b"both"])
    kill(cluster, cluster.brokers[2])
    topic.write([b"only on 1"])
    kill(cluster, cluster.brokers[1])
    cluster.brokers[2].start()
    return topic


def lead_astray(cluster):
    """Broker 1 is preferred and in sync, but broker 0 leads."""
    topic = cluster.create_topic(assignment=[[1, 0]])
    cluster.brokers[1].restart()
    topic.wait_for_isr(cluster.brokers)
    return topic


def test_a_partition_waits_for_a_replica_in_sync_and_loses_nothing(start_cluster):
    cluster = start_cluster(3, ALLOW_UNCLEAN)
    topic = strand(cluster, {"unclean.leader.election.enable": "false"})

    assert state_of(topic, "leader", "isr") == (-1, [1])
    assert topic.state().error_code == Error.LEADER_NOT_AVAILABLE
    assert elect(topic, PREFERRED) == Error.PREFERRED_LEADER_NOT_AVAILABLE

    cluster.brokers[1].start()
    assert topic.values() == [b"both", b"only on 1"]


@pytest.mark.parametrize("how", ["server.properties", "topic config", "request"])
def test_an_unclean_election_happens_when_it_is_allowed_and_the_old_leader_falls_in_line(start_cluster, how):
    cluster = start_cluster(3, ALLOW_UNCLEAN if how == "server.properties" else {})
    topic = strand(cluster)

    if how != "server.properties":
        assert state_of(topic, "leader") == (-1,)
    if how == "topic config":
        cluster.set_topic_config(topic.name, ALLOW_UNCLEAN)
    if how == "request":
        assert elect(topic, UNCLEAN) == Error.NONE

    assert topic.write([b"only on 2"]) == 1
    assert elect(topic, UNCLEAN) == Error.ELECTION_NOT_NEEDED
    cluster.brokers[1].start()
    topic.wait_for_isr(cluster.brokers[1:])
    assert [batch.records[0].value for batch in topic.batches_on(cluster.brokers[1])] == [b"both", b"only on 2"]
    assert "leader_recovery_state" not in cluster.read_znode(f"/brokers/topics/{topic.name}/partitions/0/state")


def test_a_request_gives_leadership_back_to_the_preferred_replica(start_cluster):
    cluster = start_cluster(2)
    topic = lead_astray(cluster)
    leader, epoch = state_of(topic, "leader", "leader_epoch")
    assert leader == 0

    assert elect(topic, PREFERRED) == Error.NONE

    assert state_of(topic, "leader", "leader_epoch", "isr") == (1, epoch + 1, [0, 1])
    assert topic.leader().id == 1
    assert elect(topic, PREFERRED) == Error.ELECTION_NOT_NEEDED
    assert elect(topic, PREFERRED, partition=1) == Error.UNKNOWN_TOPIC_OR_PARTITION


def test_a_request_for_all_partitions_names_those_that_needed_an_election(start_cluster):
    cluster = start_cluster(2)
    cluster.create_topic(assignment=[[0, 1]])
    topic = lead_astray(cluster)

    answer = cluster.controller().call("ElectLeaders", topic_partitions=None)

    results = [(each.topic, result) for each in answer.replica_election_results for result in each.partition_result]
    assert [(name, result.error_code) for name, result in results] == [(topic.name, Error.NONE)]
    assert topic.leader().id == 1


def test_a_znode_gives_leadership_back_and_is_then_deleted(start_cluster):
    cluster = start_cluster(2)
    topic = lead_astray(cluster)
    wanted = [{"topic": "unknown", "partition": 0}, {"topic": topic.name, "partition": 0}]

    cluster.write_znode(PREFERRED_ELECTION, {"version": 1, "partitions": wanted})

    wait_until_gone(cluster, PREFERRED_ELECTION)
    assert state_of(topic, "leader") == (1,)


def test_the_timer_gives_leadership_back_to_a_broker_that_has_lost_too_much_of_it(start_cluster):
    settings = {
        "auto.leader.rebalance.enable": "true",
        "leader.imbalance.check.interval.seconds": 1,
        "leader.imbalance.per.broker.percentage": 50,
    }
    cluster = start_cluster(3, settings)
    topic = cluster.create_topic(assignment=[[1, 0], [2, 0]])
    cluster.create_topic(assignment=[[1]])

    for broker in cluster.brokers[1:]:
        broker.restart()
        topic.wait_for_isr([cluster.broker, broker], partition=broker.id - 1)

    wait_until(lambda: state_of(topic, "leader", partition=1) == (2,), "broker 2, which lost all, to lead again")
    assert state_of(topic, "leader") == (0,), "broker 1 lost only half"
