"""The authorizer's settings, how it follows ZooKeeper, and what it does when the ACLs there are damaged."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import confluent_kafka
import pytest
from kazoo.security import OPEN_ACL_UNSAFE, make_digest_acl

from rig import acls, configs, sasl
from rig.acls import DENY, EVERYTHING, LITERAL, PREFIXED, Acl, Operation, Resource
from rig.connection import Connection
from rig.errors import Error
from rig.transactions import Transactor, committed_values
from rig.waiting import wait_until

SEES_ORDERS = Acl(Operation.DESCRIBE, Resource.TOPIC, "orders")
OPEN_BY_DEFAULT = acls.SETTINGS | {"allow.everyone.if.no.acl.found": "true"}
CLOSED_TO_BROKERS = [make_digest_acl("someone", "else", all=True)]


def may_describe(broker, topic="orders", user="alice"):
    with broker.connect(user=user) as connection:
        answer = connection.call("Metadata", 4, topics=[{"name": topic}], allow_auto_topic_creation=False)
    return answer.topics[0].error_code != Error.TOPIC_AUTHORIZATION_FAILED


def await_decision(cluster, is_allowed, topic="orders"):
    wait_until(lambda: all(may_describe(each, topic) == is_allowed for each in cluster.brokers), "the ACL to apply")


def announce(cluster, acl, type_spelling="TOPIC"):
    queue, notice = "/kafka-acl-changes", f"{type_spelling}:{acl.resource_name}"
    if acl.resource_pattern_type == PREFIXED:
        fields = {"version": 1, "resourceType": type_spelling, "name": acl.resource_name, "patternType": "PREFIXED"}
        queue, notice = "/kafka-acl-extended-changes", json.dumps(fields)
    cluster.znodes.create(f"{queue}/acl_changes_", notice.encode(), sequence=True)


def test_with_allow_everyone_only_a_resource_that_no_acl_applies_to_is_open(make_cluster):
    cluster = make_cluster(1, OPEN_BY_DEFAULT | {"super.users": "User:CN=a,O=b; User:admin ;User:carol"})
    acls.grant(
        cluster,
        replace(SEES_ORDERS, principal="User:bob"),
        replace(SEES_ORDERS, principal="User:carol", permission_type=DENY),
        Acl(Operation.WRITE, Resource.TOPIC, "pay", PREFIXED, "User:bob"),
    )

    def visible_to(user):
        return {topic for topic in ("orders", "payments", "other") if may_describe(cluster.broker, topic, user)}

    assert visible_to("alice") == {"other"}
    assert visible_to("bob") == visible_to("carol") == {"orders", "payments", "other"}
    acls.grant(cluster, replace(SEES_ORDERS, resource_name="*", principal="User:bob"))
    assert visible_to("alice") == set()


@pytest.mark.odradek_only
def test_a_backslash_that_an_old_kafka_stored_unescaped_is_read(make_cluster):
    cluster = make_cluster(1, acls.SETTINGS, start=False)
    right = replace(SEES_ORDERS, principal=r"User:CN=Doe\, Jo")
    cluster.write_znode(right.path, right.as_znode().replace(b"\\\\", b"\\"))
    cluster.start()
    assert acls.listed(cluster.broker.call("DescribeAcls", **EVERYTHING)) == {right}


@pytest.mark.odradek_only
def test_what_old_and_new_tools_write_applies_at_the_notice_and_after_a_restart(make_cluster):
    cluster = make_cluster(1, acls.SETTINGS | {"authorizer.class.name": "kafka.security.auth.SimpleAclAuthorizer"})

    def is_allowed():
        with cluster.broker.connect(user="alice") as alice:
            (state,) = alice.call("DescribeTransactions", transactional_ids=["till"]).transaction_states
        return state.error_code != Error.TRANSACTIONAL_ID_AUTHORIZATION_FAILED

    for pattern_type in (LITERAL, PREFIXED):
        right = Acl(Operation.WRITE, Resource.TRANSACTIONAL_ID, "till", pattern_type)
        cluster.write_znode(right.path, right.as_znode())
        announce(cluster, right, "TransactionalId")
        wait_until(is_allowed, "the right")
        cluster.broker.restart()
        assert is_allowed()
        cluster.znodes.delete(right.path)
        announce(cluster, right, "TRANSACTIONAL_ID")
        wait_until(lambda: not is_allowed(), "the right to go")


def test_a_host_is_an_address_as_java_writes_it(make_cluster):
    broker = (cluster := make_cluster(1, acls.SETTINGS, start=False)).broker
    port = broker.reserve_port()
    try:
        socket.create_server(("::1", port), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    broker.settings["listeners"] += f",PLAINTEXT://[::1]:{port}"
    cluster.start()
    hosts = {"long": "0:0:0:0:0:0:0:1", "short": "::1", "name": "localhost", "other": "127.0.0.1"}
    acls.grant(
        cluster,
        *(Acl(Operation.READ, Resource.TOPIC, name, LITERAL, "User:ANONYMOUS", host) for name, host in hosts.items()),
    )

    with Connection(port, "::1") as stranger:
        answer = stranger.call(
            "Metadata", 4, topics=[{"name": name} for name in hosts], allow_auto_topic_creation=False
        )

    assert [each.name for each in answer.topics if each.error_code != Error.TOPIC_AUTHORIZATION_FAILED] == ["long"]


@pytest.mark.odradek_only
def test_denials_are_logged_as_text_and_within_a_limit_that_an_audit_lifts(make_cluster):
    broker = make_cluster(1, acls.SETTINGS).broker

    def knock(group_ids):
        with broker.connect(user="alice") as alice:
            alice.call("DescribeGroups", groups=group_ids)

    knock(["a\nERROR %s\0b", *(f"flood-{number}" for number in range(500))])
    denial = "INFO Principal = User:alice is Denied Operation = Describe from host = 127.0.0.1 on resource = "
    assert denial + r"Group:LITERAL:a\x0aERROR %s?b for request = DescribeGroups" in broker.output()
    assert broker.output().count("flood-") < 50

    audit = configs.resource(configs.LOGGER, 0, {"kafka.authorizer.logger": "DEBUG"})
    assert acls.error_codes(broker.call("IncrementalAlterConfigs", resources=[audit])) == {Error.NONE}
    knock([f"audit-{number}" for number in range(100)])
    broker.call("DescribeGroups", groups=["mine"])
    assert broker.output().count(denial + "Group:LITERAL:audit-") == 100
    assert "DEBUG Principal = User:admin is Allowed Operation = Describe" in broker.output()


@pytest.mark.odradek_only
@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("super.users", "User:admin;broker", '"broker" has no type'),
        ("allow.everyone.if.no.acl.found", "yes", "neither true nor false"),
        ("authorizer.zookeeper.url", "127.0.0.1:1", "only from where zookeeper.connect points"),
    ],
)
def test_a_bad_setting_stops_the_start(make_cluster, name, value, advice):
    output = make_cluster(1, acls.SETTINGS | {name: value}, start=False).broker.start_and_fail()
    assert f"{name}={value}: " in output
    assert advice in output


@pytest.mark.odradek_only
@pytest.mark.filterwarnings("ignore:No chroot")
def test_acls_that_cannot_be_loaded_stop_the_start(make_cluster):
    cluster = make_cluster(1, OPEN_BY_DEFAULT, start=False)
    sound = SEES_ORDERS.as_znode()
    for content, cause in [
        (sound[:-3], "JSON"),
        (sound.replace(b'"version":1', b'"version":2'), "version 2"),
        (sound.replace(b"Describe", b"Descibe"), '"Descibe" is not known'),
        (sound.replace(b"User:", b""), '"alice" has no type'),
    ]:
        cluster.write_znode(SEES_ORDERS.path, content)
        output = cluster.broker.start_and_fail()
        assert f"Cannot load the ACLs in {SEES_ORDERS.path}" in output
        assert cause in output

    cluster.write_znode(SEES_ORDERS.path, sound)
    for path in (SEES_ORDERS.path, "/kafka-acl/Topic"):
        cluster.znodes.set_acls(path, CLOSED_TO_BROKERS)
        assert f" {path} " in cluster.broker.start_and_fail().partition("Cannot start")[2]


@pytest.mark.odradek_only
def test_a_node_that_is_damaged_later_denies_what_it_covers_until_it_is_mended(make_cluster):
    cluster = make_cluster(1, OPEN_BY_DEFAULT)
    right = replace(SEES_ORDERS, resource_name="ord", resource_pattern_type=PREFIXED)
    cluster.write_znode(right.path, b"{")
    announce(cluster, right)

    await_decision(cluster, False)
    assert may_describe(cluster.broker, "other")
    assert f"Cannot load the ACLs in {right.path}" in cluster.broker.output()
    (result,) = cluster.broker.call("CreateAcls", creations=[right.as_creation()]).results
    assert right.path in result.error_message
    assert cluster.znodes.get(right.path)[0] == b"{"

    cluster.write_znode(right.path, right.as_znode())
    await_decision(cluster, True)


@pytest.mark.odradek_only
def test_a_malformed_notice_brings_a_reload_and_if_that_is_refused_only_super_users_are_served(make_cluster):
    cluster = make_cluster(1, OPEN_BY_DEFAULT)
    cluster.znodes.add_auth("digest", "someone:else")
    denial = replace(SEES_ORDERS, permission_type=DENY)
    cluster.write_znode(denial.path, denial.as_znode())
    cluster.znodes.set_acls("/kafka-acl/Topic", CLOSED_TO_BROKERS)
    cluster.znodes.create("/kafka-acl-changes/acl_changes_", b"\xff", sequence=True)

    await_decision(cluster, False, "other")
    assert may_describe(cluster.broker, user=sasl.ADMIN)

    cluster.znodes.set_acls("/kafka-acl/Topic", OPEN_ACL_UNSAFE)
    await_decision(cluster, True, "other")
    assert not may_describe(cluster.broker)


@pytest.mark.threads
def test_brokers_that_change_one_resource_at_once_lose_no_acl(make_cluster):
    cluster = make_cluster(2, acls.SETTINGS)
    wanted = [replace(SEES_ORDERS, principal=f"User:{number}") for number in range(60)]

    def create(number):
        answer = cluster.brokers[number % 2].call("CreateAcls", creations=[wanted[number].as_creation()])
        assert not may_describe(cluster.brokers[number % 2])
        return answer.results[0].error_code

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(create, range(len(wanted)))) == {Error.NONE}

    for broker in cluster.brokers:
        wait_until(lambda b=broker: acls.listed(b.call("DescribeAcls", **EVERYTHING)) == set(wanted), "all the ACLs")


@pytest.mark.filterwarnings("ignore:No chroot")
def test_brokers_need_only_cluster_action_to_replicate_and_end_transactions(make_cluster):
    login = sasl.jaas_entry("PLAIN", "carol", None, sasl.USERS)
    cluster = make_cluster(2, acls.SETTINGS | {"listener.name.sasl_plaintext.plain.sasl.jaas.config": login}, False)
    right = acls.on_cluster(Operation.CLUSTER_ACTION, "User:carol")
    cluster.write_znode(right.path, right.as_znode())
    cluster.start()

    topic = cluster.create_topic(assignment=[[0, 1], [1, 0]])
    Transactor(cluster).init().write(topic, b"a", 0).write(topic, b"b", 1).commit()

    wait_until(lambda: [committed_values(topic, each) for each in (0, 1)] == [[b"a"], [b"b"]], "the commit")
    assert not any("is Denied" in broker.output() for broker in cluster.brokers)


@pytest.mark.odradek_only
def test_a_client_works_with_the_rights_of_its_role_and_no_longer_than_it_has_them(make_cluster, subject):
    cluster = make_cluster(
        1, acls.SETTINGS | {"offsets.topic.num.partitions": 1, "group.initial.rebalance.delay.ms": 0}
    )
    cluster.create_topic("orders")

    def change(line):
        way = ["--authorizer-properties", f"zookeeper.connect={cluster.zookeeper_connect}"]
        subject.run("kafka-acls", *way, "--topic", "orders", *line.split())

    def settings(user):
        return {"bootstrap.servers": cluster.bootstrap, **sasl.librdkafka_settings(user)}

    def send(value):
        outcomes = []
        producer.produce("orders", value, on_delivery=lambda error, _: outcomes.append(error and error.code()))
        producer.flush(60)
        return outcomes

    change("--add --allow-principal User:bob --consumer --group readers")
    change("--add --allow-principal User:alice --producer")
    await_decision(cluster, True)
    producer = confluent_kafka.Producer(settings("alice") | {"enable.idempotence": True})
    assert send(b"first") == [None]
    change("--remove --allow-principal User:alice --producer --force")
    await_decision(cluster, False)
    assert send(b"second") == [Error.TOPIC_AUTHORIZATION_FAILED]

    consumer = confluent_kafka.Consumer(settings("bob") | {"group.id": "readers", "auto.offset.reset": "earliest"})
    consumer.subscribe(["orders"])
    assert consumer.poll(60).value() == b"first"
    consumer.commit(asynchronous=False)
    consumer.close()
    assert cluster.topic("orders").values() == [b"first"]


@pytest.mark.full
def test_kafka_and_odradek_obey_each_others_changes(make_cluster, kafka, subject):
    cluster = make_cluster([kafka, subject], acls.SETTINGS)
    for writer, eraser in (cluster.brokers, cluster.brokers[::-1]):
        for right in (SEES_ORDERS, replace(SEES_ORDERS, resource_name="ord", resource_pattern_type=PREFIXED)):
            writer.call("CreateAcls", creations=[right.as_creation()])
            await_decision(cluster, True)
            eraser.call("DeleteAcls", filters=[EVERYTHING])
            await_decision(cluster, False)


@pytest.mark.full
def test_fifty_thousand_acls_come_through_a_restart(make_cluster):
    cluster = make_cluster(1, acls.SETTINGS)
    wanted = [
        Acl(Operation.READ, Resource.TOPIC, f"team-{number // 2}.", (LITERAL, PREFIXED)[number // 2 % 2], user)
        for number, user in enumerate(["User:alice", "User:bob"] * 25_000)
    ]
    for first in range(0, len(wanted), 5000):
        acls.grant(cluster, *wanted[first : first + 5000])
    cluster.broker.restart()

    assert acls.listed(cluster.broker.call("DescribeAcls", **EVERYTHING)) == set(wanted)
    assert may_describe(cluster.broker, "team-24999.orders")
    assert not may_describe(cluster.broker, "team-24998.orders")


@pytest.mark.odradek_only
@pytest.mark.threads
def test_behind_a_long_queue_of_notices_a_change_applies_at_once_here_and_soon_elsewhere(make_cluster):
    cluster = make_cluster(2, acls.SETTINGS)
    here, elsewhere = cluster.brokers
    rights = [replace(SEES_ORDERS, principal=f"User:{number}") for number in range(250)]
    with here.connect() as connection:
        for count, right in enumerate(rights, 1):
            connection.call("CreateAcls", creations=[right.as_creation()])
            if count > 245:
                assert acls.listed(connection.call("DescribeAcls", **EVERYTHING)) == set(rights[:count])
    wait_until(lambda: acls.listed(elsewhere.call("DescribeAcls", **EVERYTHING)) == set(rights), "the other broker")
