"""What Odradek must not run on is refused, by the broker and by `migrate check`, before a byte is changed."""

import re

import pytest
from kazoo.security import make_acl, make_digest_acl

from rig.takeover import CLUSTER_ID, FIRST_SEGMENT, check, everything_stored, hold_lock, register_kafka, stage_kafka
from rig.zookeeper import ZooKeeper

pytestmark = pytest.mark.odradek_only

PROTOCOL = "inter.broker.protocol.version"
TOO_NEW = "newer than any format that Odradek knows"
NO_JAVA = "not safe to run without this.*Keep this broker on Apache Kafka"
MID_MIGRATION = "migrating to KRaft.*{}.*Finish that migration"


@pytest.fixture
def staged(make_cluster):
    cluster = make_cluster(start=False)
    stage_kafka(cluster, "2.8")
    return cluster


def assert_refused(cluster, pattern):
    before = everything_stored(cluster)

    (obstacle,) = check(cluster.broker, "--deep")["obstacles"]
    (line,) = re.findall(r"ERROR Cannot start: (.*) \(kafka", cluster.broker.start_and_fail())

    assert re.search(pattern, line)
    assert obstacle == line
    assert everything_stored(cluster) == before


def test_what_is_staged_here_is_otherwise_in_order_and_check_leaves_it_alone(staged):
    before = everything_stored(staged)

    assert check(staged.broker, "--deep", "--stopped")["go"]

    assert everything_stored(staged) == before


@pytest.mark.parametrize(
    ("name", "value", "pattern"),
    [
        ("authorizer.class.name", "com.example.Gate", NO_JAVA),
        ("principal.builder.class", "com.example.Names", NO_JAVA),
        ("listener.name.plaintext.principal.builder.class", "com.example.Names", NO_JAVA),
        ("remote.log.storage.system.enable", "true", "no tiered storage. Keep this broker on Apache Kafka"),
        ("zookeeper.metadata.migration.enable", "true", "KRaft.*Keep this broker on Apache Kafka"),
        ("process.roles", "broker", "this file is for KRaft.*Remove"),
        ("inter.broker.protocol.version", "4.0", r"version=4\.0.*Correct it"),
        ("log.message.format.version", "4.0", r"version=4\.0.*Correct it"),
        ("broker.id", "7", "belongs to broker 0, but this is broker 7. Set broker.id=0"),
    ],
)
def test_a_setting(staged, name, value, pattern):
    staged.broker.settings[name] = value

    assert_refused(staged, pattern)


def test_kafkas_own_principal_builder_of_old_is_no_obstacle(staged):
    staged.broker.settings["principal.builder.class"] = "org.apache.kafka.common.security.auth.DefaultPrincipalBuilder"

    assert check(staged.broker)["go"]


@pytest.mark.parametrize(
    ("name", "text", "pattern"),
    [
        ("meta.properties", "version=0\nbroker.id=0\ncluster.id=other", f"cluster other.*{CLUSTER_ID}.*Check log.dirs"),
        ("meta.properties", f"version=1\nnode.id=0\ncluster.id={CLUSTER_ID}", "KRaft mode wrote it. Point log.dirs"),
        ("meta.properties", "version=2\nbroker.id=0", f"version=2, which is {TOO_NEW}"),
        ("recovery-point-offset-checkpoint", "1\n1\norders 0 2 x\n", f"has version 1, which is {TOO_NEW}. Keep"),
        ("orders-0/partition.metadata", "version: 1\ntopic_id: x", f"has version 1, which is {TOO_NEW}. Keep"),
    ],
    ids=["another cluster", "kraft", "newer identity", "newer checkpoint", "newer partition metadata"],
)
def test_a_file(staged, name, text, pattern):
    (staged.broker.data / name).write_text(text)

    assert_refused(staged, pattern)


def test_records_in_a_later_format(staged):
    with (staged.broker.partition_directory("orders") / FIRST_SEGMENT).open("r+b") as segment:
        segment.seek(16)
        segment.write(b"\3")

    assert_refused(staged, f"holds records in format 3, which is {TOO_NEW}. Keep")


@pytest.mark.parametrize(
    ("path", "content", "pattern"),
    [
        ("/migration", {"version": 0, "kraft_controller_id": 3000}, MID_MIGRATION.format("has /migration")),
        ("/controller", {"version": 2, "brokerid": 3000, "kraftControllerEpoch": 4}, MID_MIGRATION.format("holds")),
        (
            "/config/topics/orders",
            {"version": 1, "config": {"remote.storage.enable": "TRUE"}},
            "tiered storage.*topic orders.*Keep this cluster",
        ),
        ("/feature", {"version": 3, "status": 1, "features": {}}, TOO_NEW),
        ("/feature", {"version": 2, "status": 1, "features": {"new": {"max_version_level": 1}}}, TOO_NEW),
        ("/odradek/brokers/1", {"version": 2}, TOO_NEW),
        (
            "/feature",
            {"version": 1, "status": 0, "features": {}},
            "conflicts.*the logs have topic ids.*disabled /feature.*line: inter.broker.protocol.version=2.6",
        ),
    ],
    ids=["migration", "kraft controller", "tiered topic", "newer features", "a feature", "newer note", "conflict"],
)
def test_a_znode(staged, path, content, pattern):
    staged.write_znode(path, content)

    assert_refused(staged, pattern)


def test_the_empty_znode_that_kafkas_security_tool_leaves_is_no_sign_of_kraft(staged):
    staged.write_znode("/migration", b"")

    assert check(staged.broker)["go"]


UNMAPPED_LISTENER = {"listeners": "PLAINTEXT://127.0.0.1:0,INSIDE://127.0.0.1:0"}


@pytest.mark.parametrize(
    ("stored", "pattern"),
    [
        (UNMAPPED_LISTENER, "listener INSIDE has no security protocol"),
        ({"listener.name.plaintext.principal.builder.class": "com.example.Names"}, NO_JAVA),
    ],
    ids=["listener", "principal builder"],
)
def test_a_setting_that_kafka_was_given_while_it_ran(staged, stored, pattern):
    staged.write_znode("/config/brokers/0", {"version": 1, "config": stored})

    assert_refused(staged, f"The znode /config/brokers/0: .*{pattern}")


def test_a_stored_listener_that_no_kafka_ever_served_does_not_stop_a_restart(make_cluster):
    cluster = make_cluster()
    cluster.write_znode("/config/brokers/0", {"version": 1, "config": UNMAPPED_LISTENER})

    cluster.broker.restart()

    assert "are not applied" in cluster.broker.output()


@pytest.mark.parametrize(
    ("peers", "pattern"),
    [
        ([{"zookeeper.metadata.migration.enable": "true"}], MID_MIGRATION.format("broker 1 has")),
        ([{"remote.log.storage.system.enable": "true"}], "tiered storage.*broker 1 has.*Keep this cluster"),
        ([{PROTOCOL: "0.10.1-IV2"}], "from 0.10.2 on.*broker 1.*Upgrade the cluster"),
        ([{PROTOCOL: "2.6-IV0"}], f"the logs have topic ids, but broker 1 speaks 2.6.*line: {PROTOCOL}=2.6"),
        ([{PROTOCOL: "3.9-IV0"}, {PROTOCOL: "2.8-IV1"}], f"broker 1 speaks 3.9, but broker 2.*line: {PROTOCOL}=2.8"),
    ],
    ids=["migration", "tiered storage", "too old", "below the files", "of two minds"],
)
def test_what_live_brokers_say(staged, cleanup, peers, pattern):
    for settings in peers:
        register_kafka(cleanup, staged, settings)

    assert_refused(staged, pattern)


def test_a_chroot_that_is_not_there_is_not_created(staged):
    staged.broker.settings["zookeeper.connect"] += "/mistyped"

    assert_refused(staged, f"belong to cluster {CLUSTER_ID}.*has no cluster id.*Correct zookeeper.connect")


def test_a_directory_that_is_locked_as_the_jvm_locks_it(staged, cleanup):
    holder = hold_lock(cleanup, staged.broker)

    assert_refused(staged, f"is locked: another broker, process {holder}, is using it. Stop that broker")


@pytest.mark.parametrize(("may_read", "verb"), [(True, "write"), (False, "read")])
def test_znodes_that_need_credentials(staged, may_read, verb):
    staged.znodes.add_auth("digest", "kafka:secret")
    acl = [make_digest_acl("kafka", "secret", all=True), *[make_acl("world", "anyone", read=True)] * may_read]
    for path in ("/brokers/ids", "/brokers/topics", "/controller_epoch"):
        staged.znodes.set_acls(path, acl)

    assert_refused(staged, f"Cannot {verb} .*its ACL forbids that.*Use the brokers' identity")


@pytest.mark.full
def test_a_zookeeper_that_admits_nobody_without_credentials(staged, cleanup, tmp_path):
    guarded = ZooKeeper(tmp_path)
    cleanup.callback(guarded.close)
    guarded.nodes[0].settings |= {
        "sessionRequireClientSASLAuth": "true",
        "authProvider.1": "org.apache.zookeeper.server.auth.SASLAuthenticationProvider",
    }
    guarded.start()
    staged.broker.settings["zookeeper.connect"] = guarded.address

    assert_refused(staged, "Use the brokers' identity")
