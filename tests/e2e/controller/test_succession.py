"""One controller follows another."""

import json

import pytest

from rig.control import (
    PREFERRED_ELECTION,
    broker_epoch,
    depose,
    kill,
    marker_path,
    reassign_by_znode,
    state_of,
    state_path,
    topic_path,
    wait_for_replicas,
    wait_until_deleted,
    wait_until_gone,
)
from rig.errors import Error
from rig.waiting import wait_until

SHORT_SESSION = {"zookeeper.session.timeout.ms": 2000}


def test_a_successor_finds_leaders_for_what_the_dead_controller_led(start_cluster):
    cluster = start_cluster(3)
    topic = cluster.create_topic(assignment=[[0, 2, 1], [1, 0, 2]])
    topic.write([b"before"])

    kill(cluster, cluster.broker)

    assert cluster.read_znode("/controller_epoch") == 2
    assert state_of(topic, "leader", "leader_epoch", "isr", "controller_epoch") == (2, 1, [2, 1], 2)
    assert state_of(topic, "leader", "isr", partition=1) == (1, [1, 2])
    topic.write([b"after"])
    assert topic.values() == [b"before", b"after"]


def test_a_change_of_controller_alone_changes_no_partition(start_cluster):
    cluster = start_cluster(2)
    topic = cluster.create_topic(assignment=[[1, 0]])

    depose(cluster)

    assert cluster.znodes.exists(state_path(topic)).version == 0
    assert topic.write([b"served"]) == 0


def test_a_controller_watches_each_topic_but_none_of_its_partitions(start_cluster):
    cluster = start_cluster(1)
    taken_over = cluster.create_topic(partitions=3)
    depose(cluster)
    created = cluster.create_topic(partitions=3)

    watched = cluster.zookeeper.nodes[0].watched_paths()

    for topic in (taken_over, created):
        assert [path for path in watched if topic.name in path] == [cluster.chroot + topic_path(topic)]


def test_a_controller_that_was_deposed_without_hearing_of_it_writes_nothing_in_its_old_epoch(start_cluster):
    cluster = start_cluster(1)
    cluster.write_znode("/controller_epoch", 7)

    topic = cluster.create_topic()

    assert state_of(topic, "controller_epoch") == (8,)
    assert cluster.znodes.exists(state_path(topic)).version == 0


def test_a_controller_that_thaws_after_its_session_has_ended_steps_down_and_rejoins(start_cluster):
    cluster = start_cluster(2, each={0: SHORT_SESSION})
    old, new = cluster.brokers
    topic = cluster.create_topic(assignment=[[0, 1]])

    old.pause()
    wait_until(lambda: state_of(topic, "leader", "isr") == (1, [1]), "the successor to move the partition")
    old.resume()

    topic.wait_for_isr([old, new])
    assert cluster.controller() is new
    assert old.call("ListPartitionReassignments").error_code == Error.NOT_CONTROLLER
    assert topic.leader() is new


@pytest.mark.full
def test_a_controller_that_is_elected_again_in_a_new_session_watches_everything_again(start_cluster):
    cluster = start_cluster(1, SHORT_SESSION)
    grown, deleted = cluster.create_topic(), cluster.create_topic()

    cluster.broker.pause()
    wait_until_gone(cluster, "/controller")
    cluster.broker.resume()
    wait_until(lambda: state_of(grown, "leader") == (0,) and broker_epoch(cluster, cluster.broker), "its return")
    cluster.create_topic()

    cluster.write_znode(topic_path(grown), {**cluster.read_znode(topic_path(grown)), "partitions": {0: [0], 1: [0]}})
    assert grown.write([b"new"], partition=1) == 0
    cluster.write_znode(marker_path(deleted), b"")
    wait_until_deleted(deleted)


def test_what_was_asked_while_there_was_no_controller_is_done_by_the_next(start_cluster):
    cluster = start_cluster(2)
    moved, deleted = cluster.create_topic(assignment=[[0]]), cluster.create_topic(assignment=[[0, 1]])
    astray, created = cluster.create_topic(assignment=[[0, 1]]), cluster.topic("created")
    moved.write([b"kept"])
    kill(cluster, cluster.broker)
    cluster.broker.start()
    astray.wait_for_isr(cluster.brokers)

    take_seat = cluster.znodes.transaction()
    take_seat.delete("/controller")
    take_seat.create("/controller", b'{"version":1,"brokerid":99,"timestamp":"0"}')
    take_seat.commit()
    wait_until(lambda: cluster.brokers[1].call("ListPartitionReassignments").error_code, "the controller to resign")
    reassign_by_znode(moved, [[1]])
    cluster.write_znode(marker_path(deleted), b"")
    cluster.write_znode(PREFERRED_ELECTION, {"version": 1, "partitions": [{"topic": astray.name, "partition": 0}]})
    cluster.write_znode(topic_path(created), {"version": 1, "partitions": {0: [1, 0]}})
    cluster.znodes.delete("/controller")

    wait_for_replicas(moved, [[1]])
    assert moved.values() == [b"kept"]
    wait_until_deleted(deleted)
    wait_until_gone(cluster, PREFERRED_ELECTION)
    assert state_of(astray, "leader") == (0,)
    assert created.leader().id == 1


def test_topics_get_ids_once_the_controller_speaks_a_version_that_has_them(start_cluster):
    cluster = start_cluster(1, {"inter.broker.protocol.version": "2.7"})
    topic = cluster.create_topic()
    topic.write([b"kept"])
    assert "topic_id" not in cluster.read_znode(topic_path(topic))

    cluster.broker.settings["inter.broker.protocol.version"] = "2.8"
    cluster.broker.restart()

    assert topic.values() == [b"kept"]
    on_disk = (cluster.broker.partition_directory(topic.name) / "partition.metadata").read_text()
    assert cluster.read_znode(topic_path(topic))["topic_id"] in on_disk


@pytest.mark.full
def test_a_controller_takes_over_ten_thousand_topics_whose_names_fill_megabytes(start_cluster):
    """Their replicas are on a broker that is down, so that no log is made."""
    cluster = start_cluster(1)
    cluster.broker.stop()
    names = [f"{number:0249}" for number in range(10_000)]
    state = {"version": 1, "leader": 9, "leader_epoch": 4, "controller_epoch": 1, "isr": [9]}
    for first in range(0, len(names), 250):
        batch = cluster.znodes.transaction()
        for name in names[first : first + 250]:
            batch.create(f"/brokers/topics/{name}", b'{"version":1,"partitions":{"0":[9]}}')
            batch.create(f"/brokers/topics/{name}/partitions")
            batch.create(f"/brokers/topics/{name}/partitions/0")
            batch.create(f"/brokers/topics/{name}/partitions/0/state", json.dumps(state).encode())
        batch.commit()

    cluster.broker.start()

    listed = cluster.broker.call("Metadata", 7, topics=None).topics
    assert {each.name: (each.partitions[0].leader_id, each.partitions[0].leader_epoch) for each in listed} == (
        dict.fromkeys(names, (-1, 5))
    )
    last = cluster.topic(names[-1])
    cluster.write_znode(topic_path(last), {**cluster.read_znode(topic_path(last)), "partitions": {0: [9], 1: [0]}})
    assert last.write([b"watched"], partition=1) == 0
