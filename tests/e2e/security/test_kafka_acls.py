"""kafka-acls. The full suite holds Kafka's own command, and a Kafka broker, to the same transcript."""

import json
import re
import shlex
from pathlib import Path

import pytest

from rig import acls, sasl
from rig.distributions import apache_kafka, odradek
from rig.server import write_properties

RECORDED = Path(__file__).with_name("kafka-acls.txt")


def through_zookeeper(cluster):
    return ["--authorizer-properties", f"zookeeper.connect={cluster.zookeeper_connect}"]


def through_broker(cluster, user=sasl.ADMIN):
    login = cluster.home / f"{user}.properties"
    write_properties(login, sasl.client_settings(user))
    return ["--bootstrap-server", cluster.bootstrap, "--command-config", login]


def in_order(output):
    """Kafka prints resources, and the entries of each, from hash tables."""
    output = re.sub(r"(?<=\n )\t.*\)(?:\n\t.*\))*", lambda rows: "\n".join(sorted(rows[0].split("\n"))), output)
    return re.sub(
        r"(?:(?:Adding|Current) ACLs .*\n(?:.+\n)+\n)+",
        lambda blocks: "".join(sorted(re.findall(r"(?:.+\n)+\n", blocks[0]))),
        output,
    )


@pytest.mark.parametrize(
    ("tools", "broker", "way"),
    [
        ("ours", "ours", through_broker),
        ("ours", "ours", through_zookeeper),
        pytest.param("ours", "Kafka's", through_broker, marks=pytest.mark.full),
        pytest.param("Kafka's", "ours", through_broker, marks=pytest.mark.full),
    ],
)
def test_the_output_is_kafkas(make_cluster, tmp_path, tools, broker, way):
    tools, broker = (odradek() if each == "ours" else apache_kafka() for each in (tools, broker))
    cluster = make_cluster([broker], acls.SETTINGS, start=way is through_broker)
    transcript = ""
    for line in re.findall(r"(?m)^\$ (.*)", RECORDED.read_text()):
        arguments, _, reply = line.partition(" <<< ")
        output = tools.run("kafka-acls", *way(cluster), *shlex.split(arguments), feed=f"{reply}\n").stdout
        transcript += f"$ {line}\n{in_order(output)}"
    (tmp_path / RECORDED.name).write_text(transcript)

    assert transcript == RECORDED.read_text()


@pytest.mark.odradek_only
def test_a_mistake_is_named_and_changes_nothing(make_cluster, subject):
    cluster = make_cluster(start=False)

    def run(line):
        return subject.run("kafka-acls", *through_zookeeper(cluster), *line.split(), check=False)

    run("--add --allow-principal User:alice --operation read --topic orders")
    for line, cause in [
        ("--topic orders", "exactly one action"),
        ("--add --topic orders", "--allow-principal, --deny-principal"),
        ("--add --allow-principal User:bob", "at least one resource"),
        ("--add --allow-principal bob --topic orders", "Write --allow-principal User:bob"),
        ("--add --allow-principal User:bob --topic orders --operation Raed", "only supports operations"),
        ("--add --allow-principal User:bob --topic orders --group g --operation Write", "GROUP only supports"),
        ("--add --allow-principal User:bob --topic orders --resource-pattern-type match", "not valid when adding"),
        ("--add --allow-principal User:bob --topic orders --consumer", "a --topic and a --group"),
        ("--add --deny-principal User:bob --topic orders --producer", "deny-principal"),
        ("--add --allow-principal User:bob --group a/b", "cannot have a slash"),
        ("--remove --topic orders --allow-host 10.0.0.1 --force", "--allow-host needs --allow-principal"),
        ("--remove --topic orders", "add --force"),
        ("--list --resource-pattern-type suffixed", "Choose literal, prefixed"),
        ("--list --authorizer com.example.Gate", "cannot load the Java class"),
    ]:
        result = run(line)
        assert result.returncode == 1, line
        assert cause in result.stdout + result.stderr, line

    assert json.loads(run("--list --json").stdout) == [
        {
            "resource_type": "TOPIC",
            "resource_name": "orders",
            "pattern_type": "LITERAL",
            "principal": "User:alice",
            "host": "*",
            "operation": "READ",
            "permission": "ALLOW",
        }
    ]


def test_a_brokers_refusal_is_passed_on(make_cluster, cluster, subject):
    for way, cause in [
        (through_broker(make_cluster(1, acls.SETTINGS), "alice"), "ClusterAuthorizationException"),
        (["--bootstrap-server", cluster.bootstrap], "SecurityDisabledException"),
    ]:
        for line in ("--list", "--add --allow-principal User:alice --cluster", "--remove --cluster --force"):
            result = subject.run("kafka-acls", *way, *line.split(), check=False)
            assert result.returncode == 1
            assert f"Error while executing ACL command: org.apache.kafka.common.errors.{cause}" in result.stdout


@pytest.mark.odradek_only
def test_other_commands_say_that_a_right_is_lacking(make_cluster, subject, tmp_path):
    cluster = make_cluster(1, acls.SETTINGS)
    cluster.create_topic("t")
    offsets = tmp_path / "offsets.json"
    offsets.write_text('{"version":1,"partitions":[{"topic":"t","partition":0,"offset":0}]}')
    for line in [
        "topics --create --topic new",
        "configs --describe --topic t",
        "consumer-groups --describe --group g",
        "transactions describe --transactional-id x",
        "transactions describe-producers --topic t --partition 0",
        "reassign-partitions --list",
        "log-dirs --describe",
        f"delete-records --offset-json-file {offsets}",
    ]:
        name, *arguments = line.split()
        result = subject.run(f"kafka-{name}", *through_broker(cluster, "alice"), *arguments, check=False)
        assert re.search("(?i)authorization.failed|not authorized", result.stdout + result.stderr), line
