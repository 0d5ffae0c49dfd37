"""Directories that no assignment names any more, and files that lie where a directory should go."""

import uuid
from base64 import urlsafe_b64encode

import pytest

from rig import control
from rig.errors import Error
from rig.records import batch, read_segments
from rig.replicas import consume_from, stored_values
from rig.waiting import wait_until

SETTINGS = {"auto.leader.rebalance.enable": "false"}


def leave_a_stray(make_cluster, settings=None):
    """Broker 1 is down while its replica is moved away. Broker 0 is the controller."""
    cluster = make_cluster(2, SETTINGS | (settings or {}), start=False)
    for broker in cluster.brokers:
        broker.start()
    topic, away = cluster.create_topic(assignment=[[0, 1]]), cluster.brokers[1]
    topic.write([b"old"])
    away.stop()
    control.reassign_by_znode(topic, [[0]])
    control.wait_until_gone(cluster, control.REASSIGNMENTS)
    control.depose(cluster)  # the controller that moved it would delete it when the broker returns
    return cluster, topic, away


def set_aside_values(broker, topic):
    (directory,) = broker.data.glob(f"{topic.name}-0.*-stray-0")
    return [record.value for each in read_segments(directory) for record in each.records]


def becomes_true(holds):
    try:
        return wait_until(holds, "it", 30)
    except TimeoutError:
        return False


def test_a_stray_does_not_keep_a_new_replica_out(make_cluster, outcome):
    """A replica is moved off a broker that is down. Later the topic is deleted, and created again on that broker."""
    cluster, topic, away = leave_a_stray(make_cluster)
    away.start()
    topic.delete()
    topic = cluster.create_topic(topic.name, assignment=[[0, 1]])
    topic.produce(batch([b"new"]), acks=1)

    has_copy = becomes_true(lambda: stored_values(away, topic) == [b"new"])

    seen = "the stray is set aside, and the new replica is in sync" if has_copy else "the new replica never starts"
    outcome(seen, is_good=has_copy)
    assert set_aside_values(away, topic) == [b"old"]


def test_a_file_named_like_a_new_partition_is_moved_out_of_the_way(make_cluster, outcome):
    """A file named `orders-0` lies in the only log directory, and the topic `orders` is created."""
    cluster = make_cluster()
    broker = cluster.broker
    (broker.data / "orders-0").write_text("notes")

    cluster.write_znode("/brokers/topics/orders", {"version": 1, "partitions": {"0": [0]}})

    wait_until(lambda: not broker.running() or (broker.data / "orders-0").is_dir(), "the broker to react")
    if not broker.running():
        outcome(f"the broker exits with status {broker.wait_for_exit()}", is_good=False)
    outcome("the file is renamed, and the topic works", is_good=cluster.topic("orders").write([b"one"]) == 0)
    assert [path.read_text() for path in broker.data.glob("orders-0.*")] == ["notes"]


@pytest.mark.odradek_only
def test_a_stray_is_reported_and_not_served(make_cluster):
    cluster, topic, away = leave_a_stray(make_cluster)
    cluster.create_topic(assignment=[[0, 1]])

    away.start()

    away.wait_for_output(f"{away.partition_directory(topic.name)} is a stray")
    assert consume_from(away, topic).error_code == Error.NOT_LEADER_OR_FOLLOWER
    assert away.output().count("is a stray") == 1
    assert stored_values(away, topic) == [b"old"]


@pytest.mark.odradek_only
def test_a_broker_that_was_cut_off_stops_serving_what_was_moved_meanwhile(make_cluster):
    cluster = make_cluster(2, SETTINGS, start=False)
    leader, away = cluster.brokers
    away.settings["zookeeper.session.timeout.ms"] = 2000
    leader.start()
    away.start()
    topic = cluster.create_topic(assignment=[[0, 1]])
    topic.write([b"old"])

    away.pause()
    topic.wait_for_isr([leader])
    control.reassign_by_znode(topic, [[0]])
    control.wait_until_gone(cluster, control.REASSIGNMENTS)
    leader.restart()  # or this controller would remember to have the replica deleted
    away.resume()

    away.wait_for_output("is a stray")
    assert consume_from(away, topic).error_code == Error.NOT_LEADER_OR_FOLLOWER


@pytest.mark.odradek_only
def test_a_topic_recreated_while_the_broker_was_down_gets_its_replica(make_cluster):
    cluster, topic, away = leave_a_stray(make_cluster)
    topic.delete()
    topic = cluster.create_topic(topic.name, assignment=[[0, 1]])
    topic.write([b"new"])

    away.start()

    topic.wait_for_isr(cluster.brokers)
    assert (stored_values(away, topic), set_aside_values(away, topic)) == ([b"new"], [b"old"])


@pytest.mark.odradek_only
def test_without_topic_ids_a_stray_is_not_served_as_the_new_topic(make_cluster):
    cluster, topic, away = leave_a_stray(make_cluster, {"inter.broker.protocol.version": "2.7"})
    topic.delete()
    away.start()

    topic = cluster.create_topic(topic.name, assignment=[[1]])

    assert (topic.values(), set_aside_values(away, topic)) == ([], [b"old"])


@pytest.mark.odradek_only
def test_a_topic_that_was_merely_given_another_id_is_no_stray(make_cluster):
    cluster = make_cluster()
    topic = cluster.create_topic()
    topic.write([b"precious"])
    cluster.broker.stop()
    invented = urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
    cluster.write_znode(
        control.topic_path(topic), cluster.read_znode(control.topic_path(topic)) | {"topic_id": invented}
    )

    cluster.broker.start()

    cluster.broker.wait_for_output("INCONSISTENT_TOPIC_ID")
    assert stored_values(cluster.broker, topic) == [b"precious"]


@pytest.mark.full
@pytest.mark.odradek_only
def test_kafka_starts_beside_what_was_set_aside(make_cluster, kafka):
    cluster, topic, away = leave_a_stray(make_cluster)
    topic.delete()
    away.start()
    topic = cluster.create_topic(topic.name, assignment=[[1]])
    topic.write([b"new"])

    away.swap(kafka)

    assert (topic.values(), set_aside_values(away, topic)) == ([b"new"], [b"old"])
