"""Where new partitions go, and how they get their first leaders."""

from collections import Counter

import pytest

from rig.control import depose, state_of, topic_path
from rig.errors import Error
from rig.waiting import wait_until


def grow(topic, count):
    wanted = [{"name": topic.name, "count": count, "assignments": None}]
    (result,) = topic.cluster.controller().call("CreatePartitions", topics=wanted, timeout_ms=30_000).results
    assert result.error_code == Error.NONE, result


def test_first_and_added_partitions_have_a_replica_in_each_rack_and_share_out_the_leaders(start_cluster):
    racks = ["east", "east", "west", "west"]
    cluster = start_cluster(4, each={number: {"broker.rack": rack} for number, rack in enumerate(racks)})
    topic = cluster.create_topic(partitions=4, replicas=2)
    topic.write([b"kept"])

    grow(topic, 8)

    assert Counter(topic.leader(index).id for index in range(8)) == dict.fromkeys(range(4), 2)
    for state in topic.describe().partitions:
        assert sorted(racks[number] for number in state.replica_nodes) == ["east", "west"]
        assert (state.isr_nodes, state.leader_epoch) == (state.replica_nodes, 0)
    assert topic.values() == [b"kept"]
    assert topic.write([b"new"], partition=7) == 0


@pytest.mark.odradek_only
def test_an_old_tool_that_adds_partitions_does_not_cost_the_topic_its_id(start_cluster):
    cluster = start_cluster(1)
    topic = cluster.create_topic()
    topic_id = cluster.read_znode(topic_path(topic))["topic_id"]

    cluster.write_znode(topic_path(topic), {"version": 1, "partitions": {0: [0], 1: [0]}})

    wait_until(lambda: cluster.read_znode(topic_path(topic)).get("topic_id") == topic_id, "the id to be put back")
    depose(cluster)
    assert topic.write([b"new"], partition=1) == 0
    assert state_of(topic, "leader_epoch") == (0,)
