"""An operator's day, with either kind of command on either kind of broker.

everyday.txt holds each line that is typed, and what Apache Kafka 3.9.1 printed. To add a line, run the case that is all
Kafka's, and copy the transcript that it leaves in its temporary folder.
"""

import os
import re
import time
from pathlib import Path

import pytest

from rig.distributions import apache_kafka, odradek, run

RECORDED = Path(__file__).with_name("everyday.txt")
SETTINGS = {"offsets.topic.num.partitions": 2, "group.initial.rebalance.delay.ms": 0}

# These change nothing, but show what brokers learn a moment later. Only a JVM is slow enough never to be too early.
MAY_BE_EARLY = re.compile(r"kafka-configs.*--describe|reassign.*--list|topics.*--describe --topic audit")
PATIENCE_SECONDS = 30


def distribution(name):
    return odradek() if name == "ours" else apache_kafka(name)


def typist(tools, cluster, folder):
    environment = {
        **tools.environment,
        "PATH": f"{tools.home}/bin:{os.environ['PATH']}",
        "LC_ALL": "C.UTF-8",
        "BROKER": cluster.broker.address,
        "ZOOKEEPER": cluster.zookeeper_connect,
    }

    def type_line(line):
        result = run("env", "-C", folder, "bash", "-o", "pipefail", "-c", line, check=False, environment=environment)
        output = re.sub(r"(TopicId|Cluster ID): [\w-]{22}", r"\1: ID", result.stdout).replace(str(cluster.home), "HOME")
        output = re.sub(r"Optional\[(.*)\]", r"\1", output)  # 3.9 leaks a Java type into a message
        output = re.sub(r"(?<=[^\n])\Z", "\n", output)  # 3.9.1 does not end the rows of a group
        return output + (f"[exit {result.returncode}]\n" if result.returncode else "")

    return type_line


@pytest.mark.parametrize(
    ("tools", "brokers"),
    [
        ("ours", "ours"),
        *(
            pytest.param(*pair, marks=pytest.mark.full)
            for pair in [("ours", "3.9.1"), ("3.9.1", "ours"), ("3.9.1",) * 2]
        ),
    ],
)
def test_the_output_and_exit_statuses_are_kafkas(make_cluster, tmp_path, tools, brokers):
    type_line = typist(distribution(tools), make_cluster([distribution(brokers)] * 2, SETTINGS), tmp_path)
    transcript = ""
    for step in re.split(r"(?m)^\$ ", RECORDED.read_text())[1:]:
        line, expected = step.split("\n", 1)
        deadline = time.monotonic() + PATIENCE_SECONDS * bool(MAY_BE_EARLY.search(line))
        while (output := type_line(line)) != expected and time.monotonic() < deadline:
            continue
        transcript += f"$ {line}\n{output}"
        (tmp_path / RECORDED.name).write_text(transcript)

    assert transcript == RECORDED.read_text()


# Each line, and a pattern for part of what it prints.
WITH_ZOOKEEPER = [
    ("kafka-topics.sh --zookeeper $ZOOKEEPER --create --topic t --replica-assignment 0", "Created topic"),
    (
        "kafka-configs.sh --zookeeper $ZOOKEEPER --entity-type topics --entity-name t --alter --add-config flush.ms=7",
        "t",
    ),
    (
        "kafka-reassign-partitions.sh --zookeeper $ZOOKEEPER --reassignment-json-file move.json --execute",
        "Successfully",
    ),
    ("kafka-topics.sh --zookeeper $ZOOKEEPER --describe", r"(?s)flush.ms=7.*Replicas: 1,0"),
    ("seq 3 | kafka-console-producer.sh --broker-list $BROKER --topic t", ""),
    ("kafka-preferred-replica-election.sh --zookeeper $ZOOKEEPER", "Successfully"),
    ("kafka-get-offsets.sh --broker-list $BROKER --topic t --time -1", "t:0:3"),
]
WITH_BROKERS = [
    ("kafka-topics.sh --bootstrap-server $BROKER --create --topic t --replica-assignment 0", "Created topic"),
    ("kafka-configs.sh --bootstrap-server $BROKER --topic t --alter --add-config flush.ms=7", "Completed"),
    ("kafka-reassign-partitions.sh --bootstrap-server $BROKER --reassignment-json-file move.json --execute", "Success"),
    ("kafka-topics.sh --bootstrap-server $BROKER --describe", r"(?s)flush.ms=7.*Replicas: 1,0"),
    ("seq 3 | kafka-console-producer.sh --bootstrap-server $BROKER --topic t", ""),
    ("kafka-leader-election.sh --bootstrap-server $BROKER --election-type preferred --all-topic-partitions", "t-0"),
    ("kafka-log-dirs.sh --bootstrap-server $BROKER --describe", '"partition":"t-0"'),
]
CONSUME = "kafka-console-consumer.sh --topic t --from-beginning --max-messages 3"
DESCRIBE = "kafka-consumer-groups.sh --bootstrap-server $BROKER --describe --group g"
AS_A_GROUP = [
    (f"{CONSUME} --bootstrap-server $BROKER --group g", "1\n2\n3\n"),
    (f"{DESCRIBE} --timeout 60000", r"t +0 +3 +3 +0"),
]
AS_OLD_GROUPS = [
    (f"{CONSUME} --bootstrap-server $BROKER --consumer.config group.properties", "1\n2\n3\n"),
    (DESCRIBE, r"t +0 +3 +3 +0"),
    (f"{CONSUME} --zookeeper $ZOOKEEPER", "1\n2\n3\n"),
]


@pytest.mark.full
@pytest.mark.parametrize(
    ("version", "script"),
    [
        ("0.10.2.2", WITH_ZOOKEEPER + AS_OLD_GROUPS),
        ("2.8.2", WITH_ZOOKEEPER[:2] + WITH_BROKERS[2:] + AS_A_GROUP),
        ("4.1.1", WITH_BROKERS + AS_A_GROUP),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_commands_of_other_releases_work(make_cluster, tmp_path, version, script):
    cluster = make_cluster(2, SETTINGS)
    type_line = typist(apache_kafka(version), cluster, tmp_path)
    (tmp_path / "move.json").write_text('{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[1,0]}]}')
    (tmp_path / "group.properties").write_text("group.id=g\n")
    for line, pattern in script:
        output = type_line(line)
        assert "[exit" not in output, line
        assert re.search(pattern, output), line

    assert cluster.topic("t").leader() == cluster.brokers[1]
