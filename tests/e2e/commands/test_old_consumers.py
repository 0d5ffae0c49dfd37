"""--zookeeper with the console consumer and kafka-consumer-groups, for groups that are kept under /consumers."""

import json

import pytest

from rig.cluster import unique_name
from rig.distributions import apache_kafka, odradek

TOOLS = odradek()


def groups(cluster, *flags, tools=TOOLS, check=True):
    return tools.run("kafka-consumer-groups", "--zookeeper", cluster.zookeeper_connect, *flags, check=check)


def consume(cluster, count, *flags, check=True):
    way = ["--zookeeper", cluster.zookeeper_connect]
    return TOOLS.run("kafka-console-consumer", *way, "--max-messages", count, *flags, check=check)


def rows(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines()[2:]]


def plant_group(cluster, group, topic, is_active):
    """What a consumer of Kafka 0.8 writes. If it is active, one consumer owns both partitions and another idles."""
    cluster.znodes.ensure_path(f"/consumers/{group}/ids")
    cluster.znodes.ensure_path(f"/consumers/{group}/owners/{topic}")
    for partition in (0, 1):
        cluster.write_znode(f"/consumers/{group}/offsets/{topic}/{partition}", 1 - partition)
        if is_active:
            cluster.write_znode(f"/consumers/{group}/owners/{topic}/{partition}", b"busy-host-0")
    for consumer in ("busy-host", "idle-host") if is_active else ():
        registration = {"version": 1, "subscription": {topic: 1}, "pattern": "static", "timestamp": "1"}
        cluster.write_znode(f"/consumers/{group}/ids/{consumer}", registration)


def test_the_console_consumer_goes_on_from_a_groups_offsets_in_zookeeper(cluster, tmp_path):
    topic, group = cluster.create_topic(partitions=2), unique_name("group")
    topic.write([b"read long ago", b"next", b"last"])
    plant_group(cluster, group, topic.name, is_active=False)
    (tmp_path / "old").write_text(f"zookeeper.connect=elsewhere:2181\ngroup.id={group}\nauto.offset.reset=smallest\n")
    flags = ["--topic", topic.name, "--consumer.config", tmp_path / "old"]

    assert consume(cluster, 1, *flags).stdout == "next\n"
    assert rows(groups(cluster, "--describe", "--group", group)) == [
        f"{topic.name} 0 2 3 1 -",
        f"{topic.name} 1 0 0 0 -",
    ]
    again = consume(cluster, 1, *flags, "--from-beginning", check=False)
    assert (again.returncode, again.stdout) == (1, "")
    assert "Found previous offset information" in again.stderr
    assert consume(cluster, 1, *flags, "--from-beginning", "--delete-consumer-offsets").stdout == "read long ago\n"
    assert cluster.read_znode(f"/consumers/{group}/offsets/{topic.name}/0") == 1


def test_a_whitelist_or_a_blacklist_chooses_the_topics(make_cluster):
    cluster = make_cluster()
    for name in "abc":
        cluster.create_topic(name).write([name.encode()])

    def read(count, *flags):
        return sorted(consume(cluster, count, "--from-beginning", *flags).stdout.split())

    assert read(2, "--whitelist", "a,c") == ["a", "c"]
    assert read(1, "--blacklist", "a,c") == ["b"]


def test_groups_are_listed_described_and_deleted_while_no_broker_is_up(make_cluster):
    idle = make_cluster(start=False)
    for topic in ("t", "u"):
        idle.write_znode(f"/brokers/topics/{topic}", {"version": 1, "partitions": {"0": [0], "1": [0]}})
        plant_group(idle, "gone", topic, is_active=False)
    plant_group(idle, "live", "t", is_active=True)

    assert groups(idle, "--list").stdout == "gone\nlive\n"
    described = groups(idle, "--describe", "--group", "live")
    assert rows(described) == ["t 0 1 - - busy-host", "t 1 0 - - busy-host", "- - - - - idle-host"]
    (live,) = json.loads(groups(idle, "--describe", "--group", "live", "--json").stdout)
    assert [(row["current_offset"], row["lag"]) for row in live["offsets"]] == [(1, None), (0, None)]
    assert "No brokers found" in consume(idle, 1, "--topic", "t", check=False).stderr

    groups(idle, "--delete", "--topic", "t")
    assert [idle.znodes.get_children(f"/consumers/{group}/offsets") for group in ("gone", "live")] == [["u"], ["t"]]
    assert groups(idle, "--delete", "--group", "live", "--group", "live/ids", "--group", "gone").stdout == (
        "Error: Delete for group 'live' failed because its consumers are still active.\n"
        "Error: Delete for group 'live/ids' failed because group does not exist.\n"
        "Deleted all consumer group information for group 'gone' in zookeeper.\n"
    )
    assert json.loads(groups(idle, "--list", "--json").stdout) == [{"group": "live"}]


@pytest.mark.parametrize("flags", ["--delete --topic ../..", "--delete", "--reset-offsets --group g"])
def test_what_zookeeper_cannot_do_is_refused(cluster, flags):
    result = groups(cluster, *flags.split(), check=False)
    assert (result.returncode, result.stdout) == (1, "")


@pytest.mark.full
def test_it_prints_what_the_command_of_kafka_0_10_printed(make_cluster):
    cluster = make_cluster()
    cluster.create_topic("t", partitions=2).write([b"1", b"2", b"3"])
    script = [
        "--describe --group live",
        "--delete --group live --group gone --topic t",
        "--delete --group gone",
        "--list",
    ]

    def transcript(tools):
        plant_group(cluster, "live", "t", is_active=True)
        plant_group(cluster, "gone", "t", is_active=False)
        return [groups(cluster, *line.split(), tools=tools).stdout for line in script]

    assert transcript(TOOLS) == transcript(apache_kafka("0.10.2.2"))
