"""A znode that is malformed or half-written is logged with its path and skipped, and all else carries on."""

import pytest

from rig.control import (
    PREFERRED_ELECTION,
    REASSIGNMENTS,
    depose,
    kill,
    reassign_by_znode,
    state_of,
    state_path,
    topic_path,
    wait_for_replicas,
    wait_until_gone,
)
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only

GARBAGE = [b"", b"[]", b"\xff\x00\xfe", b'{"version":1,"partitions":', b'{"version":1,"partitions":7}']
BAD_ASSIGNMENTS = [{}, {0: []}, {1: [0]}, {0: [-1]}, {0: ["0"]}, {0: [1 << 40]}, {"x": [0]}, {0: list(range(100))}]


def logged_lines(cluster, path):
    return [line for line in cluster.controller().output().splitlines() if path in line]


def write_and_await_complaint(cluster, path, content):
    count = len(logged_lines(cluster, path))
    cluster.write_znode(path, content)
    wait_until(lambda: len(logged_lines(cluster, path)) > count, f"a complaint about {content!r} in {path}")


def test_malformed_topics_are_skipped_until_they_are_mended(start_cluster):
    cluster = start_cluster(1)
    contents = GARBAGE + [{"version": 1, "partitions": each} for each in BAD_ASSIGNMENTS]
    topics = [cluster.topic(f"bad-{number:02}") for number in range(len(contents))]

    for topic, content in zip(topics, contents, strict=True):
        write_and_await_complaint(cluster, topic_path(topic), content)
    write_and_await_complaint(cluster, "/brokers/topics/not a name", {"version": 1, "partitions": {0: [0]}})
    depose(cluster)

    good = cluster.create_topic()
    assert [each.name for each in cluster.broker.call("Metadata", 1, topics=None).topics] == [good.name]
    cluster.write_znode(topic_path(topics[0]), {"version": 1, "partitions": {0: [0]}})
    assert topics[0].write([b"mended"]) == 0


def test_a_topic_whose_znode_is_damaged_later_still_fails_over(start_cluster):
    cluster = start_cluster(2)
    topic = cluster.create_topic(assignment=[[1, 0]])
    topic.write([b"kept"])

    write_and_await_complaint(cluster, topic_path(topic), b"{")
    kill(cluster, cluster.brokers[1])

    assert topic.values() == [b"kept"]
    assert cluster.znodes.get(topic_path(topic))[0] == b"{"


def test_a_malformed_state_holds_up_only_its_own_partition_until_it_is_mended(start_cluster):
    cluster = start_cluster(2)
    topic = cluster.create_topic(assignment=[[1, 0], [1, 0]])
    topic.write([b"kept"])
    sound = cluster.read_znode(state_path(topic))
    cluster.write_znode(state_path(topic), b'{"leader":')

    kill(cluster, cluster.brokers[1])

    assert topic.leader(1).id == 0
    assert len(logged_lines(cluster, state_path(topic))) == 1
    cluster.write_znode(state_path(topic), sound)
    assert topic.values() == [b"kept"]


def test_a_state_that_was_never_written_or_was_removed_is_made_again(start_cluster):
    cluster = start_cluster(2)
    topic, half_made = cluster.create_topic(assignment=[[1, 0]]), cluster.topic("half-made")
    cluster.znodes.delete(state_path(topic))
    batch = cluster.znodes.transaction()
    batch.create(topic_path(half_made), b'{"version":1,"partitions":{"0":[0],"1":[0]}}')
    batch.create(topic_path(half_made) + "/partitions")
    batch.create(topic_path(half_made) + "/partitions/1")
    batch.commit()

    kill(cluster, cluster.brokers[1])

    assert state_of(topic, "leader", "leader_epoch", "isr") == (0, 1, [0])
    assert [half_made.write([b"served"], partition) for partition in (0, 1)] == [0, 0]


def test_malformed_requests_are_left_alone_until_they_are_mended(start_cluster):
    cluster = start_cluster(2)
    topic = cluster.create_topic(assignment=[[0]])

    for path in (REASSIGNMENTS, PREFERRED_ELECTION):
        for content in [*GARBAGE, {"version": 1, "partitions": [{"topic": topic.name}]}]:
            write_and_await_complaint(cluster, path, content)

    reassign_by_znode(topic, [[1]])
    cluster.write_znode(PREFERRED_ELECTION, {"version": 1, "partitions": []})
    wait_for_replicas(topic, [[1]])
    wait_until_gone(cluster, REASSIGNMENTS)
    wait_until_gone(cluster, PREFERRED_ELECTION)


def test_malformed_notices_are_discarded(start_cluster):
    cluster = start_cluster(1)

    for prefix in ("/isr_change_notification/isr_change_", "/log_dir_event_notification/log_dir_event_"):
        for content in GARBAGE:
            path = cluster.znodes.create(prefix, content, sequence=True)
            wait_until_gone(cluster, path)
            assert logged_lines(cluster, path)


def test_a_malformed_registration_is_not_taken_for_a_broker(start_cluster):
    cluster = start_cluster(1)

    write_and_await_complaint(cluster, "/brokers/ids/7", b'{"version":4,"endpoints":')
    write_and_await_complaint(cluster, "/brokers/ids/seven", cluster.read_znode("/brokers/ids/0"))

    assert cluster.create_topic().write([b"served"]) == 0
    assert [each.node_id for each in cluster.broker.call("Metadata", 1).brokers] == [0]


def test_a_malformed_controller_epoch_stops_elections_but_not_leaders_until_it_is_mended(start_cluster):
    cluster = start_cluster(1)
    topic = cluster.create_topic()
    cluster.write_znode("/controller_epoch", b"one")

    cluster.znodes.delete("/controller")

    cluster.broker.wait_for_output("The znode /controller_epoch is malformed")
    assert topic.describe(cluster.broker).partitions[0].leader_id == 0
    cluster.write_znode("/controller_epoch", 1)
    assert state_of(cluster.create_topic(), "controller_epoch") == (2,)
