"""kafka-topics prints what Kafka's own does: 3.9's with a broker, and 2.8's with ZooKeeper."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig.cluster import unique_name
from rig.distributions import apache_kafka, odradek
from rig.waiting import wait_until

WITH_BROKER = [
    "--create --topic NAME.a --partitions 2 --replication-factor 1 --config retention.ms=5 --config flush.ms=7",
    "--create --topic NAME.a",
    "--create --topic NAME-b --replica-assignment 0,0",
    "--alter --topic NAME-b --partitions 3 --replica-assignment 0,0,0",
    "--alter --topic NAME-b --partitions 1",
    "--describe --topic NAME.a",
    "--describe --topic NAME-b --at-min-isr-partitions",
    "--list --topic NAME.*",
    "--delete --topic NAME.a,NAME-b",
    "--list --topic NAME.*",
    "--delete --topic NAME",
]

WITH_ZOOKEEPER = [
    "--create --topic NAME --partitions 2 --replication-factor 2",
    "--create --topic NAME --replica-assignment 1:2,2:1 --config retention.ms=5 --config flush.ms=7",
    "--alter --topic NAME --partitions 1 --config segment.ms=9 --delete-config flush.ms",
    "--describe --topic NAME",
    "--delete --topic NAME",
    "--list --topic NAME",
    "--describe --topic NAME --unavailable-partitions",
    "--describe --topic NAME-missing",
]


def topics(*arguments, check=True):
    return odradek().run("kafka-topics", *arguments, check=check)


def without_accidents(output):
    """Ids are random, and 3.9 leaks a Java type into a message."""
    output = re.sub(r"TopicId: \S+", "TopicId: ID", output)
    return re.sub(r"Optional\[(.*)\]", r"\1", output)


def transcript(distribution, target, script):
    name = unique_name()
    lines = []
    for step in script:
        result = distribution.run("kafka-topics", *target, *step.replace("NAME", name).split(), check=False)
        lines.append((step, result.returncode, without_accidents(result.stdout.replace(name, "NAME"))))
    return lines


@pytest.mark.full
def test_with_a_broker_it_prints_what_kafkas_command_prints(kafka, kafka_cluster):
    target = ["--bootstrap-server", kafka_cluster.bootstrap]

    assert transcript(odradek(), target, WITH_BROKER) == transcript(kafka, target, WITH_BROKER)


@pytest.mark.full
def test_it_prints_the_same_of_either_kind_of_broker(cluster, kafka_cluster):
    ours = transcript(odradek(), ["--bootstrap-server", cluster.bootstrap], WITH_BROKER)

    assert ours == transcript(odradek(), ["--bootstrap-server", kafka_cluster.bootstrap], WITH_BROKER)


@pytest.mark.full
def test_with_zookeeper_alone_it_prints_what_kafkas_command_printed(make_cluster):
    idle = make_cluster(start=False)
    for path in ("/brokers/ids", "/brokers/topics", "/admin/delete_topics", "/config/changes"):
        idle.znodes.ensure_path(path)
    target = ["--zookeeper", idle.zookeeper_connect]

    assert transcript(odradek(), target, WITH_ZOOKEEPER) == transcript(apache_kafka("2.8.2"), target, WITH_ZOOKEEPER)


def test_a_topic_is_created_grown_described_and_deleted(cluster):
    name = unique_name()

    def run(action, *flags, check=True):
        return topics("--bootstrap-server", cluster.bootstrap, action, "--topic", name, *flags, check=check)

    assert run("--create", "--config", "flush.ms=7").stdout == f"Created topic {name}.\n"
    again = run("--create", check=False)
    assert again.returncode == 1
    assert again.stdout == f"Error while executing topic command : Topic '{name}' already exists.\n"
    assert run("--alter", "--partitions", 2).stdout == ""
    cluster.topic(name).leader(1)
    assert without_accidents(run("--describe").stdout).splitlines() == [
        f"Topic: {name}\tTopicId: ID\tPartitionCount: 2\tReplicationFactor: 1\tConfigs: flush.ms=7",
        *(
            f"\tTopic: {name}\tPartition: {n}\tLeader: 0\tReplicas: 0\tIsr: 0\tElr: N/A\tLastKnownElr: N/A"
            for n in "01"
        ),
    ]
    assert run("--list").stdout == f"{name}\n"
    assert run("--delete").stdout == ""
    wait_until(lambda: run("--list").stdout == "\n", "the deletion")


def test_changes_made_in_zookeeper_reach_the_broker(cluster):
    name = unique_name()
    in_zookeeper = ["--zookeeper", cluster.zookeeper_connect, "--topic", name]

    def described():
        return topics("--bootstrap-server", cluster.bootstrap, "--describe", "--topic", name, "--if-exists").stdout

    topics(*in_zookeeper, "--create", "--partitions", 1, "--replication-factor", 1)
    cluster.topic(name).leader(0)
    topics(*in_zookeeper, "--alter", "--partitions", 2, "--config", "flush.ms=5000")
    wait_until(lambda: re.search(r"(?s)flush.ms=5000.*Partition: 1\tLeader: 0", described()), "both changes")
    assert "Partition: 1\tLeader: 0\tReplicas: 0\tIsr: 0\n" in topics(*in_zookeeper, "--describe").stdout

    topics(*in_zookeeper, "--delete")
    wait_until(lambda: not described(), "the deletion")


def test_settings_changed_in_zookeeper_at_the_same_moment_all_stay(cluster):
    name = cluster.create_topic(config={"segment.jitter.ms": 5}).name
    alter = ["--zookeeper", cluster.zookeeper_connect, "--alter", "--topic", name]
    settings = ["flush.ms", "flush.messages", "segment.ms", "segment.bytes", "retention.ms", "retention.bytes"]
    changes = [("--delete-config", "segment.jitter.ms"), *(("--config", f"{each}=9000000") for each in settings)]

    with ThreadPoolExecutor(len(changes)) as pool:
        list(pool.map(lambda change: topics(*alter, *change), changes))
    assert "Not a number" in topics(*alter, "--config", "flush.ms=soon", check=False).stderr
    assert cluster.read_znode(f"/config/topics/{name}")["config"] == dict.fromkeys(settings, "9000000")


def test_each_change_shows_in_the_next_command(make_cluster):
    cluster = make_cluster(2)
    bystander = next(broker for broker in cluster.brokers if broker != cluster.controller())

    for way in (["--zookeeper", cluster.zookeeper_connect], ["--bootstrap-server", bystander.address]):
        topics(*way, "--topic", "t", "--create", "--partitions", 20, "--replication-factor", 2)
        assert len(re.findall(r"Leader: \d", topics(*way, "--describe").stdout)) == 20
        topics(*way, "--topic", "t", "--alter", "--partitions", 30)
        assert len(re.findall(r"Leader: \d", topics(*way, "--describe").stdout)) == 30
        topics(*way, "--topic", "t", "--delete")
        assert not topics(*way, "--list").stdout.strip()


def test_filters_show_only_the_partitions_in_trouble(make_cluster):
    cluster = make_cluster(2)
    topic = cluster.create_topic(assignment=[[0, 1], [1, 0]], config={"min.insync.replicas": 2})
    stranded = cluster.create_topic(assignment=[[0], [1]])

    def shown(option):
        output = topics("--bootstrap-server", cluster.bootstrap, "--describe", option).stdout
        return set(re.findall(r"Topic: (\S+)\tPartition: (\d)", output))

    assert not shown("--under-replicated-partitions")
    cluster.brokers[1].stop()

    wait_until(lambda: shown("--unavailable-partitions") == {(stranded.name, "1")}, "a partition with no leader")
    assert shown("--under-replicated-partitions") == {(topic.name, "0"), (topic.name, "1")}
    assert shown("--under-min-isr-partitions") == {(topic.name, "0"), (topic.name, "1"), (stranded.name, "1")}


@pytest.mark.odradek_only
@pytest.mark.parametrize("partitions", [pytest.param(99_999, marks=pytest.mark.full), 2**31 - 1])
@pytest.mark.parametrize("way", ["--bootstrap-server", "--zookeeper"])
def test_an_absurd_partition_count_is_refused_and_writes_nothing(cluster, way, partitions):
    target = [way, cluster.zookeeper_connect if way == "--zookeeper" else cluster.bootstrap, "--partitions", partitions]
    existing, new = cluster.create_topic().name, unique_name()

    created = topics(*target, "--create", "--topic", new, "--replication-factor", 1, check=False)
    altered = topics(*target, "--alter", "--topic", existing, check=False)

    for result in (created, altered):
        assert result.returncode == 1
        assert re.search("at most 100000|too large for a ZooKeeper node", result.stdout)
    assert not cluster.read_znode(f"/brokers/topics/{new}")
    assert not cluster.read_znode(f"/config/topics/{new}")
    assert list(cluster.read_znode(f"/brokers/topics/{existing}")["partitions"]) == ["0"]


@pytest.mark.full
@pytest.mark.parametrize("way", ["--bootstrap-server", "--zookeeper"])
def test_an_unreachable_address_is_named(way):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        result = topics(way, address, "--list", check=False)

    assert result.returncode == 1
    assert address in result.stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--list --describe", "exactly one action"),
        ("--alert --topic t", "Did you mean --alter?"),
        ("--delete", 'Missing required argument "[topic]"'),
        ("--delete --topic t --topic-id AAAAAAAAAAAAAAAAAAAAAQ", "can't be used with"),
        ("--delete --topic a)|(.*", "invalid regex"),
        ("--alter --topic t --config flush.ms=1", "Use --zookeeper"),
        ("--create --topic t --partitions many", "Cannot parse argument 'many'"),
        ("--create --topic t --replica-assignment 1:1", "duplicate entries: 1"),
        ("--create --topic t --config flush.ms", '"key=val"'),
        ("--list", "Write it as host:port"),
    ],
)
def test_a_bad_command_line_is_explained(arguments, complaint):
    result = topics("--bootstrap-server", "no-port", *arguments.split(), check=False)

    assert result.returncode == 1
    assert complaint in result.stderr
