"""Settings that are changed by request, and take effect without a restart."""

import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rig.configs import (
    ALL_BROKERS,
    BROKER,
    FROM_ALL_BROKERS,
    FROM_DEFAULT,
    FROM_FILE,
    FROM_THIS_BROKER,
    FROM_TOPIC,
    LOGGER,
    TOPIC,
    alter,
    describe,
    resource,
    try_to_alter,
)
from rig.connection import Connection
from rig.errors import Error
from rig.records import Record, batch
from rig.replicas import append_to, stored_values, wait_until_identical
from rig.transactions import Transactor
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only

BOOLEAN, STRING, INT, LONG, LIST = 1, 2, 3, 5, 7
TWO_NAMES = {"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,EXTRA:PLAINTEXT"}


def threads_named(broker, name):
    def has_name(task):
        try:
            return (task / "comm").read_text().strip() == name
        except OSError:
            return False

    return sum(map(has_name, Path(f"/proc/{broker.process.pid}/task").iterdir()))


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_topic_reports_each_value_with_kafkas_spelling_its_source_and_its_type(cluster):
    topic = cluster.create_topic(config={"cleanup.policy": "compact , delete", "preallocate": "FALSE"})
    configs = describe(cluster.broker, TOPIC, topic.name)

    assert {name for name, config in configs.items() if config.config_source == FROM_TOPIC} == {
        "cleanup.policy",
        "preallocate",
    }
    for name, value, kind in [
        ("cleanup.policy", "compact,delete", LIST),
        ("preallocate", "false", BOOLEAN),
        ("message.timestamp.type", "CreateTime", STRING),
        ("segment.bytes", "1073741824", INT),
        ("retention.ms", "604800000", LONG),
    ]:
        assert (configs[name].value, configs[name].config_type) == (value, kind)
    assert all(config.config_type and config.documentation for config in configs.values())


def test_a_broker_reports_its_true_protocol_version_and_which_settings_have_no_effect(make_cluster):
    configs = describe(make_cluster(1, {"inter.broker.protocol.version": "2.2"}).broker, BROKER, 0)

    version = configs["inter.broker.protocol.version"]
    assert (version.value, version.config_source, version.read_only) == ("2.2", FROM_FILE, True)
    assert configs["num.io.threads"].documentation.startswith("Has no effect: ")
    assert configs["default.replication.factor"].value == "1"


def test_alter_configs_returns_what_it_does_not_name_to_the_default(cluster):
    topic = cluster.create_topic(config={"max.message.bytes": 100, "retention.ms": 5_000_000})
    assert topic.produce(batch([b"x" * 200])).error_code == Error.MESSAGE_TOO_LARGE

    cluster.broker.call("AlterConfigs", resources=[resource(TOPIC, topic.name, {"retention.ms": 6_000_000})])

    assert describe(cluster.broker, TOPIC, topic.name)["max.message.bytes"].config_source == FROM_DEFAULT
    assert topic.produce(batch([b"x" * 200])).error_code == Error.NONE


@pytest.mark.threads
def test_edits_of_one_topic_at_the_same_moment_all_take_effect(cluster):
    topic = cluster.create_topic()
    names = ["retention.ms", "retention.bytes", "segment.ms", "flush.ms", "flush.messages", "delete.retention.ms"]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: alter(cluster.broker, TOPIC, topic.name, {name: 7_000_000}), names))

    assert cluster.read_znode(f"/config/topics/{topic.name}")["config"] == dict.fromkeys(names, "7000000")


def test_a_resource_that_is_named_twice_is_refused(cluster):
    twice = resource(TOPIC, cluster.create_topic().name, {"flush.ms": 1})
    responses = cluster.broker.call("AlterConfigs", resources=[twice, twice]).responses
    assert [response.error_code for response in responses] == [Error.INVALID_REQUEST] * 2


def test_a_malformed_znode_is_not_edited_but_can_be_replaced(cluster):
    topic = cluster.create_topic()
    cluster.write_znode(f"/config/topics/{topic.name}", b"{oops")

    assert "is malformed" in try_to_alter(cluster.broker, TOPIC, topic.name, {"flush.ms": 1}).error_message
    cluster.broker.call("AlterConfigs", resources=[resource(TOPIC, topic.name, {"flush.ms": 1})])
    assert describe(cluster.broker, TOPIC, topic.name)["flush.ms"].value == "1"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"num.io.threads": 16}, "num.io.threads would have no effect: "),
        ({"listener.name.plaintext.num.replica.fetchers": 2}, "cannot be set for a single listener"),
        ({"log.retension.ms": 5}, "Did you mean log.retention.ms?"),
        ({"retention.ms": 5}, "Did you mean log.retention.ms?"),
        ({"broker.rack": "a"}, "Cannot update these configs dynamically"),
        ({"log.cleaner.threads": 3}, "between 1 and 2"),
        ({"listeners": "PLAINTEXT://127.0.0.1:0,SSL://127.0.0.1:0"}, "no key store"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_a_broker_setting_that_would_not_work_is_refused_and_not_stored(cluster, settings, cause):
    before = cluster.read_znode("/config/brokers/0")
    answer = try_to_alter(cluster.broker, BROKER, 0, {"max.connections": 900, **settings})

    assert answer.error_code == Error.INVALID_REQUEST
    assert cause in answer.error_message
    assert "hunter2" not in answer.error_message + cluster.broker.output()
    assert cluster.read_znode("/config/brokers/0") == before


def test_values_that_an_older_java_broker_could_not_start_with_are_refused(make_cluster):
    cluster = make_cluster(1, {"inter.broker.protocol.version": "1.1"})
    topic = cluster.create_topic()
    for kind, name, settings in [
        (TOPIC, topic.name, {"compression.type": "zstd"}),
        (TOPIC, topic.name, {"message.format.version": "2.8"}),
        (BROKER, ALL_BROKERS, {"compression.type": "zstd"}),
    ]:
        assert "inter.broker.protocol.version" in try_to_alter(cluster.broker, kind, name, settings).error_message
    alter(cluster.broker, TOPIC, topic.name, {"compression.type": "lz4", "message.format.version": "1.1"})


def test_a_brokers_own_value_beats_the_clusters_and_both_outlast_a_restart(make_cluster):
    cluster = make_cluster(2)
    first, second = cluster.brokers
    topic = cluster.create_topic(assignment=[[0], [1]])
    cluster.set_config("brokers/0", {"num.io.threads": "16"})

    def errors():
        return [topic.produce(batch([b"x" * 200]), partition).error_code for partition in (0, 1)]

    alter(first, BROKER, ALL_BROKERS, {"message.max.bytes": 100})
    wait_until(lambda: errors() == [Error.MESSAGE_TOO_LARGE] * 2, "the limit on both")
    alter(first, BROKER, 0, {"message.max.bytes": 1000})
    assert errors() == [Error.NONE, Error.MESSAGE_TOO_LARGE]

    first.restart()
    assert errors() == [Error.NONE, Error.MESSAGE_TOO_LARGE]
    sources = [describe(broker, BROKER, broker.id)["message.max.bytes"].config_source for broker in (first, second)]
    assert sources == [FROM_THIS_BROKER, FROM_ALL_BROKERS]
    assert cluster.read_znode("/config/brokers/0")["config"]["num.io.threads"] == "16"


@pytest.mark.threads
def test_the_cleaner_follows_its_settings(make_cluster):
    cluster = make_cluster(1, {"log.cleaner.backoff.ms": 3_600_000})
    broker = cluster.broker
    alter(broker, BROKER, 0, {"log.cleaner.threads": 2})
    wait_until(lambda: threads_named(broker, "log-cleaner") == 2, "two cleaners")
    topic = cluster.create_topic(config={"cleanup.policy": "compact", "segment.bytes": 100})
    for value in (b"old", b"new", b"newest"):
        topic.write([Record(key=b"key", value=value)])

    alter(broker, BROKER, ALL_BROKERS, {"log.cleaner.backoff.ms": 10})
    wait_until(lambda: b"old" not in topic.values(), "a compaction")
    alter(broker, BROKER, 0, {"log.cleaner.threads": None})
    wait_until(lambda: threads_named(broker, "log-cleaner") == 1, "one cleaner")


@pytest.mark.threads
def test_replication_goes_on_while_the_number_of_fetchers_changes(make_cluster):
    cluster = make_cluster(2)
    follower = cluster.brokers[1]
    topic = cluster.create_topic("orders", assignment=[[0, 1]] * 8)
    for count in (2, 1):
        alter(follower, BROKER, 1, {"num.replica.fetchers": count})
        wait_until(lambda count=count: threads_named(follower, "fetcher-0") == count, f"{count} fetchers")
        for partition in range(8):
            topic.write([b"value"], partition)
            wait_until_identical(cluster.brokers, topic, partition)


def test_a_new_fetcher_cuts_nothing_from_a_log_without_epochs(make_cluster):
    cluster = make_cluster(3, {"inter.broker.protocol.version": "0.10.2", "log.message.format.version": "0.10.2"})
    leader = cluster.controller()
    follower, laggard = (broker for broker in cluster.brokers if broker is not leader)
    topic = cluster.create_topic(assignment=[[leader.id, follower.id, laggard.id]])
    laggard.pause()

    def copy_uncommitted(value):
        append_to(leader, topic, value)
        wait_until(lambda: value in stored_values(follower, topic), "the follower's copy")

    copy_uncommitted(b"before")
    alter(follower, BROKER, follower.id, {"num.replica.fetchers": 2})
    copy_uncommitted(b"after")
    assert "Truncating" not in follower.output()


def test_the_limit_on_connections_can_be_lowered_and_raised(make_cluster):
    broker = make_cluster().broker

    def set_limit(limit):
        answer = admin.call("IncrementalAlterConfigs", 1, resources=[resource(BROKER, 0, {"max.connections": limit})])
        assert answer.responses[0].error_code == Error.NONE

    with broker.connect() as admin:
        set_limit(1)
        with broker.connect() as late:
            late.send("ApiVersions", 0)
            broker.wait_for_output("must wait")
            set_limit(None)
            assert late.receive().error_code == Error.NONE


def test_producers_expire_after_the_time_that_is_set(make_cluster):
    cluster = make_cluster(1, {"producer.id.expiration.check.interval.ms": 20})
    topic = cluster.create_topic()
    topic.produce(batch([b"value"], producer_id=cluster.new_producer_id(), producer_epoch=0, base_sequence=0))

    def producers():
        wanted = [{"name": topic.name, "partition_indexes": [0]}]
        return cluster.broker.call("DescribeProducers", topics=wanted).topics[0].partitions[0].active_producers

    assert len(producers()) == 1
    alter(cluster.broker, BROKER, ALL_BROKERS, {"producer.id.expiration.ms": 1})
    wait_until(lambda: not producers(), "the producer to expire")


def test_the_check_of_transactional_writes_can_be_turned_off(make_cluster):
    cluster = make_cluster()
    topic, transactor = cluster.create_topic(), Transactor(cluster).init()
    assert transactor.settled(transactor.try_write, topic, b"outside") == Error.TRANSACTION_ABORTABLE

    alter(cluster.broker, BROKER, ALL_BROKERS, {"transaction.partition.verification.enable": "false"})
    assert transactor.try_write(topic, b"outside") == Error.NONE


def test_unclean_elections_can_be_allowed_for_all_topics(make_cluster):
    cluster = make_cluster(2)
    behind, ahead = cluster.brokers
    topic = cluster.create_topic(assignment=[[1, 0]])
    behind.stop()
    topic.wait_for_isr([ahead])
    ahead.stop()
    behind.start()
    assert topic.describe().partitions[0].leader_id == -1

    alter(behind, BROKER, ALL_BROKERS, {"unclean.leader.election.enable": "true"})
    assert topic.leader() is behind


@pytest.mark.threads
def test_a_listener_is_added_kept_through_a_restart_and_removed(make_cluster):
    cluster = make_cluster()
    broker, port = cluster.broker, cluster.broker.reserve_port()
    both = [f"PLAINTEXT://{broker.address}", f"EXTRA://127.0.0.1:{port}"]

    alter(broker, BROKER, 0, {**TWO_NAMES, "listeners": ",".join(both)})
    assert cluster.read_znode("/brokers/ids/0")["endpoints"] == both
    with Connection(port) as extra:
        wait_until(lambda: [each.port for each in extra.call("Metadata", 1).brokers] == [port], "the new endpoint")

    broker.restart()
    assert cluster.read_znode("/brokers/ids/0")["endpoints"] == both
    with Connection(port) as extra, broker.connect() as other:
        removal = resource(BROKER, 0, {"listeners": None})
        assert extra.call("IncrementalAlterConfigs", 1, resources=[removal]).responses[0].error_code == Error.NONE
        assert extra.is_closed_by_broker()
        assert other.call("ApiVersions", 0).error_code == Error.NONE
    assert not accepts(port)
    assert cluster.read_znode("/brokers/ids/0")["endpoints"] == both[:1]


def test_peers_follow_a_broker_whose_only_listener_moves(make_cluster):
    cluster = make_cluster(2)
    peer = cluster.controller()
    mover = cluster.brokers[1 - peer.id]
    old_port, new_port = mover.port, mover.reserve_port()
    epoch = cluster.znodes.exists(f"/brokers/ids/{mover.id}").czxid

    taken = try_to_alter(mover, BROKER, mover.id, {"advertised.listeners": f"PLAINTEXT://{peer.address}"})
    assert f"already registered by broker {peer.id}" in taken.error_message
    alter(mover, BROKER, mover.id, {"listeners": f"PLAINTEXT://127.0.0.1:{new_port}"})
    mover.port = new_port

    assert not accepts(old_port)
    wait_until(lambda: new_port in [each.port for each in peer.call("Metadata", 1).brokers], "the new address")
    topic = cluster.create_topic(assignment=[[mover.id, peer.id]])
    topic.write([b"value"])
    wait_until_identical(cluster.brokers, topic)
    assert cluster.znodes.exists(f"/brokers/ids/{mover.id}").czxid == epoch


def test_a_listener_does_not_leave_a_port_that_stays_advertised(make_cluster):
    broker = make_cluster().broker
    alter(broker, BROKER, 0, {"advertised.listeners": f"PLAINTEXT://{broker.address}"})
    port = broker.reserve_port()
    moved = f"PLAINTEXT://127.0.0.1:{port}"

    assert "is still advertised" in try_to_alter(broker, BROKER, 0, {"listeners": moved}).error_message
    assert accepts(broker.port)
    alter(broker, BROKER, 0, {"listeners": moved, "advertised.listeners": moved})
    assert accepts(port)


def test_listeners_that_cannot_work_leave_the_old_ones_serving(make_cluster):
    cluster = make_cluster()
    broker, port = cluster.broker, cluster.broker.reserve_port()
    cluster.set_config("brokers/0", {"listeners": "nonsense", "message.max.bytes": "100"})
    broker.wait_for_output("are not applied: listeners=nonsense")
    wait_until(lambda: describe(broker, BROKER, 0)["message.max.bytes"].value == "100", "the other setting")
    assert describe(broker, BROKER, 0)["listeners"].value == f"PLAINTEXT://{broker.address}"

    moved = {"listeners": f"PLAINTEXT://127.0.0.1:{port}"}
    with socket.create_server(("127.0.0.1", port)):
        assert "Address already in use" in try_to_alter(broker, BROKER, 0, moved).error_message
        cluster.set_config("brokers/0", moved)
        broker.wait_for_output("are not applied: Cannot listen")
        assert broker.call("ApiVersions", 0).error_code == Error.NONE
        assert cluster.read_znode("/brokers/ids/0")["port"] == broker.port


def test_log_levels_decide_what_each_part_logs(make_cluster):
    cluster = make_cluster()
    broker = cluster.broker

    def is_logged():
        return f"Created topic {cluster.create_topic().name}" in broker.output()

    assert is_logged()
    alter(broker, LOGGER, 0, {"root": "WARN"})
    assert not is_logged()
    alter(broker, LOGGER, 0, {"kafka.server": "INFO", "kafka.controller": "ERROR"})
    assert is_logged()
    levels = {name: config.value for name, config in describe(broker, LOGGER, 0).items()}
    assert [levels[name] for name in ("kafka.server.KafkaApis", "kafka.controller.KafkaController", "kafka.log")] == [
        "INFO",
        "ERROR",
        "WARN",
    ]
    alter(broker, LOGGER, 0, {"kafka.server": None})
    assert not is_logged()

    assert "Request ListGroups" not in broker.output()
    alter(broker, LOGGER, 0, {"kafka.request.logger": "DEBUG"})
    broker.call("ListGroups", 1)
    assert "DEBUG Request ListGroups v1" in broker.output()


def test_the_features_epoch_is_the_version_of_the_znode(make_cluster):
    cluster = make_cluster(1, {"inter.broker.protocol.version": "2.6"})
    broker = cluster.broker

    def epoch():
        return broker.call(
            "ApiVersions", 3, client_software_name="a", client_software_version="1"
        ).finalized_features_epoch

    assert epoch() == -1
    assert broker.call("UpdateFeatures").error_message == "Feature versioning system is disabled."
    broker.settings["inter.broker.protocol.version"] = "3.9"
    broker.restart()
    wait_until(lambda: epoch() == 1, "the epoch of the enabled node")
    cluster.write_znode("/feature", cluster.read_znode("/feature"))
    wait_until(lambda: epoch() == 2, "the next epoch")
