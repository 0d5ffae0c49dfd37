"""--json, for listing and describing topics and groups."""

import json
import re

import pytest

from rig.commands import launch, next_line
from rig.distributions import odradek
from rig.groups import Group
from rig.waiting import wait_until


def document(name, *flags):
    return json.loads(odradek().run(name, *flags, "--json").stdout)


@pytest.mark.parametrize("way", ["--bootstrap-server", "--zookeeper"])
def test_topics_in_json(cluster, way):
    topic = cluster.create_topic(config={"flush.ms": 7})
    flags = [way, cluster.zookeeper_connect if way == "--zookeeper" else cluster.bootstrap, "--topic"]

    assert document("kafka-topics", *flags, topic.name, "--list") == [{"topic": topic.name, "internal": False}]
    (described,) = document("kafka-topics", *flags, topic.name, "--describe")
    assert re.fullmatch(r"[\w-]{22}", described.pop("topic_id"))
    assert described == {
        "topic": topic.name,
        "internal": False,
        "partition_count": 1,
        "replication_factor": 1,
        "configs": {"flush.ms": "7"},
        "partitions": [
            {"partition": 0, "leader": 0, "replicas": [0], "isr": [0], "adding_replicas": [], "removing_replicas": []}
        ],
    }
    assert document("kafka-topics", *flags, topic.name, "--describe", "--under-replicated-partitions") == []
    assert document("kafka-topics", *flags, "missing", "--list") == []
    failed = odradek().run("kafka-topics", *flags, "missing", "--describe", "--json", check=False)
    assert (failed.returncode, failed.stdout) == (1, "")


def test_groups_in_json(cluster, cleanup):
    topic = cluster.create_topic()
    topic.write([b"1", b"2", b"3"])
    group = Group(cluster, f'"{topic.name}" 组')
    group.commit({(topic.name, 0): 1})
    way = ["--bootstrap-server", cluster.bootstrap]

    def described():
        return document("kafka-consumer-groups", *way, "--describe", "--group", group.id)[0]

    listed = document("kafka-consumer-groups", *way, "--list", "--state", "empty")
    assert [row["state"] for row in listed if row["group"] == group.id] == ["Empty"]
    offset = {"topic": topic.name, "partition": 0, "current_offset": 1, "log_end_offset": 3, "lag": 2}
    assert described() == {
        "group": group.id,
        "state": "Empty",
        "coordinator": {"id": 0, "host": "127.0.0.1", "port": cluster.broker.port},
        "assignment_strategy": "",
        "members": [],
        "offsets": [{**offset, "consumer_id": None}],
    }

    consumer = launch(
        cleanup, "kafka-console-consumer", *way, "--new-consumer", "--topic", topic.name, "--group", group.id
    )
    assert next_line(consumer.stdout) == b"2\n"
    busy = wait_until(lambda: (now := described())["state"] == "Stable" and now, "a stable group")
    (member,) = busy["members"]
    assert (member["client_id"], member["partitions"]) == ("console-consumer", [{"topic": topic.name, "partition": 0}])
    assert busy["offsets"][0]["consumer_id"] == member["consumer_id"]
