"""A topic's name is free only once no replica holds its records."""

import pytest

from rig.control import (
    depose,
    holders,
    kill,
    marker_path,
    reassign_by_request,
    reassignments,
    topic_path,
    wait_until_deleted,
    wait_until_gone,
    wait_until_unlisted,
)
from rig.errors import Error
from rig.waiting import wait_until


def delete(topic):
    """Does not wait for the deletion."""
    topic.cluster.controller().call("DeleteTopics", 5, topic_names=[topic.name], timeout_ms=0)
    assert topic.cluster.znodes.exists(marker_path(topic))


@pytest.mark.parametrize("version", ["3.9", *(pytest.param(old, marks=pytest.mark.full) for old in ("2.4", "0.10.2"))])
@pytest.mark.parametrize("controller_dies", [False, True], ids=["one controller", "two controllers"])
def test_a_deletion_waits_for_a_replica_that_is_down_and_then_finishes(start_cluster, version, controller_dies):
    cluster = start_cluster(3, {"inter.broker.protocol.version": version})
    topic = cluster.create_topic(assignment=[[1, 2], [2, 0]], config={"retention.ms": 1 << 40})
    topic.write([b"old"])
    kill(cluster, cluster.brokers[2])

    delete(topic)

    wait_until_unlisted(topic)
    wait_until(lambda: not holders(topic) and not holders(topic, 1), "the live replicas to be deleted")
    if controller_dies:
        kill(cluster, cluster.broker)
        cluster.broker.start()
    if cluster.broker.distribution.is_odradek:
        cluster.controller().wait_for_output(f"Deletion of topic {topic.name} waits for broker 2")
    again = {"name": topic.name, "num_partitions": 1, "replication_factor": 1}
    assert cluster.controller().call("CreateTopics", topics=[again]).topics[0].error_code == Error.TOPIC_ALREADY_EXISTS

    cluster.brokers[2].start()
    wait_until_deleted(topic)
    assert cluster.create_topic(topic.name, assignment=[[2, 1]]).write([b"new"]) == 0
    assert topic.values() == [b"new"]


def test_a_deletion_waits_for_a_reassignment_even_across_a_change_of_controller(start_cluster):
    cluster = start_cluster(3)
    topic = cluster.create_topic(assignment=[[1]])
    cluster.brokers[2].pause()
    reassign_by_request(topic, [[2]])

    delete(topic)
    depose(cluster)

    assert reassignments(topic) == {0: ([2, 1], [2], [1])}
    assert topic.write([b"still served"]) == 0
    cluster.brokers[2].resume()
    wait_until_gone(cluster, marker_path(topic))
    wait_until(lambda: not holders(topic), "the replica that was moved away to go too")
    wait_until_deleted(topic)


@pytest.mark.parametrize("removed", ["{topic}/partitions/0/state", "{topic}/partitions", "/config/topics/{name}"])
def test_a_deletion_finishes_though_some_znodes_were_removed_by_hand(start_cluster, removed):
    cluster = start_cluster(2)
    topic = cluster.create_topic(assignment=[[1, 0]])
    kill(cluster, cluster.brokers[1])
    delete(topic)

    cluster.znodes.delete(removed.format(topic=topic_path(topic), name=topic.name), recursive=True)
    depose(cluster)
    cluster.brokers[1].start()

    wait_until_deleted(topic)


@pytest.mark.odradek_only
def test_removing_a_topic_that_awaits_a_lost_broker_by_hand_frees_its_name(start_cluster):
    cluster = start_cluster(2)
    topic = cluster.create_topic(assignment=[[0, 1]])
    kill(cluster, cluster.brokers[1])
    delete(topic)
    wait_until(lambda: not holders(topic), "the live replica to be deleted")

    cluster.znodes.delete(topic_path(topic), recursive=True)

    wait_until_gone(cluster, marker_path(topic))
    assert cluster.create_topic(topic.name).write([b"new"]) == 0


def test_a_marker_is_discarded_if_deletion_is_disabled_or_there_is_no_such_topic(start_cluster):
    cluster = start_cluster(1, {"delete.topic.enable": "false"})
    topic = cluster.create_topic()
    topic.write([b"kept"])

    for marked in (topic, cluster.topic("unknown")):
        cluster.write_znode(marker_path(marked), b"")
        wait_until_gone(cluster, marker_path(marked))

    assert topic.values() == [b"kept"]
