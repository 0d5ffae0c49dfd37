"""What a file leaves unsaid means what it meant to the release that ran there."""

import json

import pytest

from rig.distributions import apache_kafka
from rig.errors import Error
from rig.groups import OFFSETS_TOPIC, Group, commit_topics, decode_format, error_codes
from rig.records import batch
from rig.takeover import STAGED_VALUES, check, migrate, register_kafka, settings_in_force, stage_kafka
from rig.topic import produce_request
from rig.transactions import Transactor

pytestmark = pytest.mark.odradek_only

PROTOCOL = "inter.broker.protocol.version"
NEWEST = "3.9-IV0"


def protocol_of(broker):
    return settings_in_force(broker)[PROTOCOL]


@pytest.mark.parametrize(
    ("release", "proven", "evidence"),
    [
        ("0.10.2", "0.10.2", "nothing proves a later one"),
        ("0.11.0", "0.11.0", "the logs hold records in format 2"),
        ("1.1", "1.0", "ZooKeeper has /log_dir_event_notification"),
        ("2.5", "2.4", "meta.properties has a cluster id"),
        ("2.8", "2.8", "the logs have topic ids"),
        ("3.9", "3.7", ".kafka_cleanshutdown has a broker epoch"),
    ],
)
def test_the_version_that_the_traces_prove_is_logged_and_outlasts_our_own_traces(
    make_cluster, release, proven, evidence
):
    cluster = make_cluster(start=False)
    topic = stage_kafka(cluster, release)

    cluster.start()

    assert f"{PROTOCOL} is not set. Using {proven}, because {evidence}" in cluster.broker.output()
    assert topic.values() == STAGED_VALUES
    first = settings_in_force(cluster.broker)
    assert first[PROTOCOL] == proven

    cluster.broker.restart()

    assert settings_in_force(cluster.broker) == first


def test_old_defaults_hold_through_a_raise_until_the_file_says_otherwise(make_cluster):
    cluster = make_cluster(start=False)
    topic, broker = stage_kafka(cluster, "0.10.2"), cluster.broker

    def format_of_a_new_record():
        topic.write([b"more"])
        return topic.batches_on(broker)[-1].magic

    def deletion_error():
        return (
            cluster.controller()
            .call("DeleteTopics", 3, topic_names=[topic.name], timeout_ms=30_000)
            .responses[0]
            .error_code
        )

    for protocol, magic in [(None, 1), ("2.8", 1), ("3.9", 2)]:
        broker.settings[PROTOCOL] = protocol
        broker.restart()
        assert "Keeping the defaults of Kafka 0.10.2" in broker.output()
        assert settings_in_force(broker)["unclean.leader.election.enable"] == "true"
        assert format_of_a_new_record() == magic
        assert deletion_error() == Error.TOPIC_DELETION_DISABLED

    broker.settings |= {PROTOCOL: None, "delete.topic.enable": "true"}
    broker.restart()
    assert protocol_of(broker) == NEWEST
    assert deletion_error() == Error.NONE


@pytest.mark.parametrize(("release", "lifetime_ms"), [("0.11.0", 24 * 3600 * 1000), ("2.5", None)])
def test_an_offset_in_a_transaction_says_when_it_expires_if_kafka_would_drop_it_otherwise(
    make_cluster, release, lifetime_ms
):
    cluster = make_cluster(1, {PROTOCOL: "0.11.0", "offsets.topic.num.partitions": 1}, start=False)
    topic, group = stage_kafka(cluster, release), Group(cluster)
    cluster.start()
    teller = Transactor(cluster).init().add_offsets(group.id)

    answer = group.call("TxnOffsetCommit", 2, topics=commit_topics({(topic.name, 0): 1}), **teller.claim)

    assert error_codes(answer) == [Error.NONE]
    (stored,) = cluster.topic(OFFSETS_TOPIC).batches_on(cluster.broker)[0].records
    value = decode_format("OffsetCommitValue", stored.value)
    assert value.expire_timestamp == (value.commit_timestamp + lifetime_ms if lifetime_ms else -1)


def test_an_empty_broker_follows_a_migrated_cluster_whether_that_runs_or_not(make_cluster, subject):
    cluster = make_cluster(start=False)
    stage_kafka(cluster, "0.11.0")
    cluster.start()

    second = cluster.add_broker(subject)
    second.start()
    assert "Using 0.11.0, because broker 0 speaks 0.11.0" in second.output()

    second.stop()
    cluster.broker.stop()
    third = cluster.add_broker(subject)
    third.start()
    assert protocol_of(third) == "0.11.0"
    assert settings_in_force(third)["delete.topic.enable"] == "false"


def test_a_half_raised_cluster_lets_its_brokers_restart_and_tells_a_new_one_the_line(make_cluster, subject):
    cluster = make_cluster(2, start=False)
    stage_kafka(cluster, "2.4")
    raised, unraised = cluster.brokers
    raised.start()
    unraised.start()
    raised.settings[PROTOCOL] = "3.9"
    raised.restart()

    unraised.restart()
    assert protocol_of(unraised) == "2.4"

    newcomer = cluster.add_broker(subject)
    assert f"this line: {PROTOCOL}=2.4" in newcomer.start_and_fail()
    assert not newcomer.data.exists()


def test_a_cluster_that_odradek_created_runs_the_newest_with_or_without_notes(make_cluster):
    cluster = make_cluster()
    cluster.create_topic().write([b"one"])
    created = settings_in_force(cluster.broker)
    assert created[PROTOCOL] == NEWEST

    cluster.broker.kill()
    cluster.expire_registration(cluster.broker)
    cluster.znodes.delete("/odradek", recursive=True)
    cluster.broker.start()

    assert "Using 3.9, because Odradek created this cluster" in cluster.broker.output()
    assert settings_in_force(cluster.broker) == created


def test_a_running_odradek_that_left_no_note_is_not_taken_for_kafka(make_cluster, cleanup, subject):
    cluster = make_cluster()
    cluster.broker.stop()
    cluster.znodes.delete("/odradek", recursive=True)
    register_kafka(cleanup, cluster, {"inter.broker.protocol.version": "3.9-IV0"}, has_sasl=False)

    report = check(cluster.add_broker(subject))

    assert (report["go"], report["release"], report["protocol"]) == (True, None, "3.9")


@pytest.mark.full
@pytest.mark.parametrize(
    ("release", "spoken", "proven"),
    [
        ("0.10.2.2", "0.10.2", "0.10.2"),
        ("0.11.0.3", "0.11.0", "0.11.0"),
        ("1.1.1", "1.1", "1.0"),
        ("2.1.1", "2.1", "2.1"),
        ("2.4.1", "2.4", "2.4"),
        ("2.8.2", "2.8", "2.8"),
        ("3.3.2", "3.3", "3.3"),
        ("3.9.1", "3.9", "3.7"),
    ],
)
def test_a_real_kafka_is_recognised_while_it_runs_and_by_what_it_leaves(make_cluster, release, spoken, proven):
    cluster = make_cluster([apache_kafka(release)], {"offsets.topic.num.partitions": 1})
    Group(cluster).commit({(cluster.create_topic().name, 0): 0}, version=2)

    running = check(cluster.broker)
    assert (running["go"], running["release"], running["protocol"]) == (True, spoken, spoken)
    assert f"{PROTOCOL}={spoken}" in running["lines_to_add"]
    (obstacle,) = check(cluster.broker, "--stopped")["obstacles"]
    assert f"process {cluster.broker.process.pid}," in obstacle

    cluster.broker.stop()
    assert check(cluster.broker, "--deep", "--stopped")["protocol"] == proven


def test_an_empty_broker_speaks_what_kafka_speaks_and_refuses_what_it_would_not_understand(make_cluster, subject):
    cluster = make_cluster([apache_kafka("0.10.2.2")])
    newcomer = cluster.add_broker(subject, {PROTOCOL: "2.8"})
    assert f"this line: {PROTOCOL}=0.10.2" in newcomer.start_and_fail()

    newcomer.settings[PROTOCOL] = None
    newcomer.start()

    assert "Using 0.10.2, because broker 0 speaks 0.10.2" in newcomer.output()
    status = json.loads(migrate("status", "--zookeeper", cluster.zookeeper_connect, "--json").stdout)
    assert [(each["kind"], each["protocol"]) for each in status["brokers"]] == [
        ("Kafka", "0.10.2"),
        ("Odradek", "0.10.2"),
    ]


def test_an_ineligible_broker_serves_but_leaves_the_election_to_others(make_cluster, subject):
    cluster = make_cluster()
    canary = cluster.add_broker(subject, {"odradek.controller.eligible": "false"})
    canary.start()
    topic = cluster.create_topic(assignment=[[canary.id]])
    epoch = cluster.read_znode("/controller_epoch")

    cluster.broker.stop()
    (written,) = canary.call("Produce", **produce_request(topic.name, batch([b"one"]))).responses[0].partition_responses
    cluster.broker.start()

    assert written.error_code == Error.NONE
    assert cluster.controller() is cluster.broker
    assert cluster.read_znode("/controller_epoch") == epoch + 1
