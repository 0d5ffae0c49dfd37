"""The small commands that ask a cluster, kafka-storage.sh, and kafka-run-class.sh."""

import json
import re
import subprocess

import pytest

from rig.cluster import unique_name
from rig.commands import launch, next_line
from rig.distributions import CHECKOUT, odradek
from rig.records import Record, batch
from rig.waiting import wait_until

TOOLS = odradek()
TIME = 4_000_000_000_000  # so that retention leaves the records alone


def get_offsets(cluster, *flags, check=True, tools=TOOLS):
    return tools.run("kafka-get-offsets", "--bootstrap-server", cluster.bootstrap, *flags, check=check)


def filled_topic(cluster, partitions):
    topic = cluster.create_topic(partitions=partitions)
    topic.write([Record(b"", timestamp=TIME + late) for late in (0, 30, 20)], partition=1)
    return topic


def assert_refused(result, message):
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr


def test_get_offsets_chooses_partitions_and_times(cluster):
    name = filled_topic(cluster, 11).name
    for flags, expected in {
        f"--topic {name} --partitions 2,10,1,99 --offsets 1": ["1:3", "10:0", "2:0"],
        f"--topic {name[:-1]}. --partitions 1 --time -2": ["1:0"],
        f"--topic-partitions {name}:-2,{name}:1,{name}:9-,other": ["0:0", "1:3", "10:0", "9:0"],
        f"--topic-partitions {name}:1-3 --time max-timestamp": ["1:1"],
        f"--topic {name} --time {TIME + 1}": ["1:1"],
        f"--topic {name} --time {TIME + 31}": [],
    }.items():
        assert get_offsets(cluster, *flags.split()).stdout == "".join(f"{name}:{row}\n" for row in expected), flags
    assert json.loads(get_offsets(cluster, "--topic-partitions", f"{name}:-2", "--time", TIME, "--json").stdout) == [
        {"topic": name, "partition": 0, "offset": None},
        {"topic": name, "partition": 1, "offset": 0},
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--topic absent", "Could not match any topic-partitions"),
        ("--time yesterday", "Malformed time argument yesterday"),
        ("--partitions 1-3", "but received: 1-3"),
        ("--topic-partitions a:b", "Invalid rule specification: a:b"),
        ("--topic-partitions a --topic a", "can't be used with"),
        ("--topic (", "("),
    ],
)
def test_get_offsets_explains_a_bad_command_line(cluster, flags, message):
    assert_refused(get_offsets(cluster, *flags.split(), check=False), message)


def test_get_offsets_skips_a_partition_without_a_leader(make_cluster, tmp_path):
    cluster = make_cluster(2)
    topic = cluster.create_topic(assignment=[[0], [1]])
    cluster.brokers[1].stop()
    (tmp_path / "quick").write_text("default.api.timeout.ms=1000\nrequest.timeout.ms=1000\n")
    result = get_offsets(cluster, "--command-config", tmp_path / "quick")
    assert result.stdout == f"{topic.name}:0:0\n"
    assert f"Skip getting offsets for topic-partition {topic.name}-1" in result.stderr


def test_the_versions_and_the_id_are_the_brokers(cluster):
    served = cluster.broker.call("ApiVersions", 0).api_keys
    ask = ["--bootstrap-server", cluster.bootstrap]
    (broker,) = json.loads(TOOLS.run("kafka-broker-api-versions", *ask, "--json").stdout)
    assert [(api["key"], api["max_version"]) for api in broker["apis"]] == [(k.api_key, k.max_version) for k in served]
    text = TOOLS.run("kafka-broker-api-versions", *ask).stdout
    assert text.startswith(f"{cluster.bootstrap} (id: 0 rack: null) -> (\n\tProduce(0): 0 to 11 [usable: 11],\n")
    assert "\tDescribeQuorum(55): UNSUPPORTED,\n" in text

    cluster_id = cluster.read_znode("/cluster/id")["id"]
    assert TOOLS.run("kafka-cluster", "cluster-id", "-b", cluster.bootstrap).stdout == f"Cluster ID: {cluster_id}\n"
    assert json.loads(TOOLS.run("kafka-cluster", "cluster-id", *ask, "--json").stdout) == {"cluster_id": cluster_id}


@pytest.mark.full
@pytest.mark.parametrize("which", ["cluster", "kafka_cluster"])
def test_they_print_what_kafkas_print_on_either_broker(kafka, cluster, kafka_cluster, which):
    asked = cluster if which == "cluster" else kafka_cluster
    name = filled_topic(asked, 11).name
    for line in [
        "kafka-broker-api-versions",
        "kafka-cluster cluster-id",
        "kafka-cluster unregister --id 5",
        f"kafka-get-offsets --topic-partitions {name}:1-,{name}:0 --exclude-internal-topics",
        f"kafka-get-offsets --topic {name} --time -3",
    ]:
        ours, theirs = (tools.run(*line.split(), "--bootstrap-server", asked.bootstrap) for tools in (TOOLS, kafka))
        assert ours.stdout == re.sub(r"WARNING: The 'kafka.tools' package.*\n", "", theirs.stdout), line


def test_storage_gives_ids_and_refuses_to_format():
    ids = {TOOLS.run("kafka-storage", "random-uuid").stdout for _ in range(2)}
    assert [bool(re.fullmatch(r"\w[\w-]{21}\n", each)) for each in ids] == [True, True]
    words = ["format", "--standalone", "-t", "id", "-c", "config/kraft/server.properties"]
    assert_refused(TOOLS.run("kafka-storage", *words, check=False), "Set zookeeper.connect=")
    assert_refused(TOOLS.run("kafka-cluster", "cluster-id", "-C", "localhost:1", check=False), "KRaft")


def test_run_class_knows_a_tool_in_its_old_and_its_new_package(cluster):
    name = filled_topic(cluster, 2).name
    for start in (["kafka.tools.GetOffsetShell"], ["-Xmx1g", "-name", "x", "org.apache.kafka.tools.GetOffsetShell"]):
        result = TOOLS.run("kafka-run-class", *start, "--broker-list", cluster.bootstrap, "--topic", name, "--time", -1)
        assert result.stdout == f"{name}:0:0\n{name}:1:3\n"
    words = ["org.apache.zookeeper.ZooKeeperMain", "-server", cluster.zookeeper_connect, "ls", "/brokers/ids"]
    assert TOOLS.run("kafka-run-class", *words).stdout.endswith("\n[0]\n")


def test_run_class_names_only_commands_that_exist():
    classes = re.findall(r"(\w+)\) echo ([\w-]+) ;;", (CHECKOUT / "bin/lib/run-class").read_text())
    assert len(classes) > 15
    for name, command in classes:
        assert f"odradek {command} " in TOOLS.run("kafka-run-class", f"kafka.admin.{name}", check=False).stderr


def test_run_class_starts_the_broker_and_explains_any_other_class(tmp_path):
    (tmp_path / "server.properties").write_text("zookeeper.connect=localhost:1\nbroker.id=seven\n")
    result = TOOLS.run("kafka-run-class", "kafka.Kafka", tmp_path / "server.properties", check=False)
    assert result.returncode == 1
    assert "broker.id" in result.stdout + result.stderr
    for name, message in {
        "com.example.TopicCommand": "no command stands for com.example.TopicCommand",
        "kafka.tools.JmxTool": "no command stands for kafka.tools.JmxTool",
        "kafka.tools.ConsumerOffsetChecker": "Use kafka-consumer-groups.sh",
    }.items():
        assert_refused(TOOLS.run("kafka-run-class", name, check=False), message)


def verification_lines(cleanup, topic, tools=TOOLS):
    """Each line of a running verification, without its time."""
    flags = ["--broker-list", topic.cluster.bootstrap, "--topic-white-list", topic.name, "--time", "-2"]
    flags += ["--report-interval-ms", "50", "--max-wait-ms", "50"]
    if tools.is_odradek:
        process = launch(cleanup, "kafka-replica-verification", *flags)
    else:
        process = subprocess.Popen(
            [tools.script("kafka-replica-verification"), *flags], stdout=subprocess.PIPE, bufsize=0
        )
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
    while line := next_line(process.stdout).decode():
        yield re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}: (.*)\n", line)[1]
    yield f"exit {process.wait(60)}"


def lines_until(lines, last):
    """Those that are not reports of lag, up to one that starts with `last`."""
    seen = []
    wait_until(lambda: seen.append(next(lines)) or seen[-1].startswith(last), last)
    return [line for line in seen[:-1] if not line.startswith("max lag")] + seen[-1:]


def replicated_topic(cluster):
    topic = cluster.create_topic(unique_name(), assignment=[[0, 1]])
    for value in (b"one", b"two", b"six"):
        topic.write([Record(value, timestamp=TIME)])
    return topic


def overwrite_on_follower(topic, number, entry):
    with next(topic.cluster.brokers[1].partition_directory(topic.name).glob("*.log")).open("r+b") as log:
        log.seek(number * len(entry))
        log.write(entry)


def test_verification_follows_sound_replicas_and_finds_each_kind_of_difference(make_cluster, cleanup):
    topic = replicated_topic(make_cluster(2, {"replica.fetch.wait.max.ms": 50}))
    partition = f"partition {topic.name}-0"
    lines = verification_lines(cleanup, topic)
    caught_up = f"max lag is 0 for {partition} at offset 3 among 1 partitions"
    assert lines_until(lines, caught_up) == ["verification process is started", caught_up]
    topic.write([b"new"])
    assert len(lines_until(lines, f"max lag is 0 for {partition} at offset 4 ")) == 1

    overwrite_on_follower(topic, 0, batch([Record(b"one", timestamp=TIME)]).replace(b"one", b"rot"))
    overwrite_on_follower(topic, 1, batch([Record(b"TWO", timestamp=TIME)], base_offset=1))
    overwrite_on_follower(topic, 2, batch([Record(b"six", timestamp=TIME)], base_offset=3))
    _, corrupt, unmatched, parted, status = lines_until(verification_lines(cleanup, topic), "exit")
    assert corrupt == f"{partition} has a corrupt batch at offset 0 on replica 1"
    assert unmatched.startswith(f"{partition} has unmatched checksum at offset 1; replica 0's checksum ")
    assert (parted, status) == (f"{partition}: replica 0's offset 2 doesn't match replica 1's offset 3", "exit 1")


@pytest.mark.full
def test_verification_says_what_kafkas_says_of_a_mixed_cluster(make_cluster, cleanup, subject, kafka):
    topic = replicated_topic(make_cluster([subject, kafka]))
    overwrite_on_follower(topic, 1, batch([Record(b"TWO", timestamp=TIME)], base_offset=1))
    caught_up = f"max lag is 0 for partition {topic.name}-0 at offset 3 "
    ours, theirs = (lines_until(verification_lines(cleanup, topic, tools), caught_up) for tools in (TOOLS, kafka))
    assert len(ours) == 3
    assert sorted(ours) == sorted(theirs)
