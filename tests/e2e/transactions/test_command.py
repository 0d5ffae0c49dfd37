"""kafka-transactions."""

import json
import re

import pytest

from rig.cluster import unique_name
from rig.errors import Error
from rig.transactions import Transactor, committed_values, is_stable

UNVERIFIED = {"transaction.partition.verification.enable": "false"}


def run(tools, cluster, *arguments, check=True):
    return tools.run("kafka-transactions", "--bootstrap-server", cluster.bootstrap, *arguments, check=check)


def stage_a_hanging_transaction(cluster):
    """At offset 1, after one that is merely open."""
    topic = cluster.create_topic()
    patient, stray = Transactor(cluster, "patient").init(), Transactor(cluster, "stray").init()
    patient.write(topic, b"patient")
    assert stray.try_write(topic, b"stray") == Error.NONE
    return topic, patient, stray


def test_a_hanging_transaction_is_found_and_aborted(make_cluster, subject):
    cluster = make_cluster(1, UNVERIFIED)
    topic, patient, stray = stage_a_hanging_transaction(cluster)

    def ask(*arguments):
        return json.loads(run(subject, cluster, *arguments, "--json").stdout)

    assert [(each["transactional_id"], each["state"]) for each in ask("list")] == [
        ("patient", "Ongoing"),
        ("stray", "Empty"),
    ]
    assert ask("describe", "--transactional-id", "patient")[0]["partitions"] == [f"{topic.name}-0"]
    assert [each["start_offset"] for each in ask("describe-producers", "--topic", topic.name, "--partition", 0)] == [
        0,
        1,
    ]
    assert ask("find-hanging", "--topic", topic.name) == []
    (hanging,) = ask("find-hanging", "--broker-id", 0, "--max-transaction-timeout", 0)
    assert (hanging["producer_id"], hanging["start_offset"]) == (stray.producer_id, 1)

    patient.commit().wait_for("CompleteCommit")
    assert not is_stable(topic)
    run(subject, cluster, "abort", "--topic", topic.name, "--partition", 0, "--start-offset", 1)
    assert committed_values(topic) == [b"patient"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("lsit", "list"),
        ("describe", "transactional-id"),
        ("describe --transactional-id nobody", "`nobody` is not known"),
        ("describe-producers --topic {} --partition 1", "-1 does not exist"),
        ("describe-producers --topic {} --partition 0 --broker-id 9", "Broker 9 is not running"),
        ("find-hanging", "either --topic or --broker-id"),
        ("find-hanging --topic missing-{}", "does not exist"),
        ("abort --topic {} --partition 0", "--start-offset"),
        ("abort --topic {} --partition 0 --start-offset 3", "Could not find any open transactions"),
        ("abort --topic {} --partition 0 --producer-id 3", "producer-epoch"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(cluster, subject, arguments, cause):
    topic = cluster.create_topic(unique_name())
    result = run(subject, cluster, *arguments.format(topic.name).split(), check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr
    assert topic.batches_on(cluster.broker) == []


@pytest.mark.full
def test_it_prints_what_kafkas_prints_on_a_kafka_cluster(make_cluster, kafka, subject):
    cluster = make_cluster([kafka], UNVERIFIED)
    topic, patient, stray = stage_a_hanging_transaction(cluster)
    where = ["--topic", topic.name, "--partition", 0]
    for arguments in (
        ["list"],
        ["list", "--duration-filter", 3_600_000],
        ["describe", "--transactional-id", "patient"],
        ["describe", "--transactional-id", "stray"],
        ["describe-producers", *where],
        ["find-hanging", *where, "--max-transaction-timeout", 0],
    ):
        theirs, ours = (
            sorted(re.sub(r"(\d{13} *\t)\d+ *\t(?=[\w-]*\s*$)", r"\1AGE", line) for line in output.splitlines())
            for output in (run(tools, cluster, *arguments).stdout for tools in (kafka, subject))
        )
        assert ours == theirs

    patient.commit()
    epochs = ["--producer-epoch", stray.epoch, "--coordinator-epoch", -1]
    run(subject, cluster, "abort", *where, "--producer-id", stray.producer_id, *epochs)
    assert committed_values(topic) == [b"patient"]
