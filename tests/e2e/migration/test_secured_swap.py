"""A cluster with SASL_SSL, SCRAM, ACLs, quotas and a secured ZooKeeper goes to Odradek and back, on its own files."""

import contextlib
import itertools
import json

import pytest

from rig import quotas, sasl, tls
from rig.acls import AUTHORIZER, DENY, EVERYTHING, PREFIXED, Acl, Operation, Resource, error_codes, listed
from rig.certificates import certificates
from rig.connection import Connection
from rig.errors import Error
from rig.records import batch
from rig.rolling import ROLLING_SETTINGS, bring_back, turns
from rig.secured_zookeeper import (
    BY_CERTIFICATE,
    BY_LOGIN,
    SecuredZooKeeper,
    assert_closed,
    client_section,
    equipped,
    tls_settings,
)
from rig.server import write_properties
from rig.steady_producer import SteadyProducer
from rig.takeover import check, create_chroot, migrate
from rig.tenants import ROTATIONS
from rig.topic import fetch_request, produce_request
from rig.waiting import wait_until

MECHANISM = "SCRAM-SHA-512"
LARGE = batch([bytes(200_000)])
SLOW = 1000  # bytes a second
SECRET = "password.encoder.secret"

ACLS = {
    Acl(Operation.WRITE, Resource.TOPIC, "shop-", PREFIXED),
    Acl(Operation.READ, Resource.TOPIC, "shop-", PREFIXED),
    Acl(Operation.READ, Resource.GROUP, "tills"),
    Acl(Operation.READ, Resource.TOPIC, "*", principal="User:bob"),
    Acl(Operation.READ, Resource.TOPIC, "shop-cards", principal="User:bob", permission_type=DENY),
    Acl(Operation.DESCRIBE, Resource.CLUSTER, "kafka-cluster", principal="User:bob"),
    Acl(Operation.ALL, Resource.TOPIC, "shop-orders", principal="User:carol", host="192.0.2.1"),
    Acl(Operation.ALL, Resource.TOPIC, "shop-orders", principal="User:dave", host="127.0.0.1"),
}

# What each user may do, of all that `abilities` tries. Dave has quotas.
EXPECTED = {
    "alice": {"see orders", "write orders", "read orders", "see cards", "write cards", "read cards", "find tills"},
    "bob": {"see orders", "read orders", "see cards", "list ACLs"},
    "carol": set(),
    "dave": {"see orders", "write orders slowly", "read orders slowly"},
}
REFUSALS = {Error.TOPIC_AUTHORIZATION_FAILED, Error.GROUP_AUTHORIZATION_FAILED, Error.CLUSTER_AUTHORIZATION_FAILED}


def abilities(broker, user, password=None):
    """None if the login is refused. Each broker leads the partition of its own number."""
    attempts = {
        "find tills": ("FindCoordinator", 3, {"key": "tills"}),
        "list ACLs": ("DescribeAcls", 2, EVERYTHING),
    }
    for name in ("orders", "cards"):
        topic = f"shop-{name}"
        attempts |= {
            f"see {name}": ("Metadata", 9, {"topics": [{"name": topic}], "allow_auto_topic_creation": False}),
            f"write {name}": ("Produce", 9, produce_request(topic, LARGE, broker.id)),
            f"read {name}": ("Fetch", 12, fetch_request(topic, 0, broker.id, max_bytes=1)),
        }
    allowed = set()
    for deed, (api, version, request) in attempts.items():
        # A connection for each, since a throttled one is not read for minutes.
        with Connection(broker.port, tls=broker.tls) as connection:
            try:
                sasl.log_in(connection, user, MECHANISM, password)
            except sasl.LoginRefusedError:
                return None
            answer = connection.call(api, version, **request)
        errors = error_codes(answer) - {Error.NONE}
        assert errors <= REFUSALS, (broker, user, deed, answer)
        if not errors:
            is_slowed = api in ("Produce", "Fetch") and answer.throttle_time_ms > 0
            allowed.add(f"{deed} slowly" if is_slowed else deed)
    return allowed


def add_user(broker, user):
    upsertion = sasl.ScramKeys(MECHANISM, sasl.password_of(user)).as_upsertion(user)
    assert error_codes(broker.call("AlterUserScramCredentials", upsertions=[upsertion])) == {Error.NONE}


def grant(broker, acls):
    assert error_codes(broker.call("CreateAcls", creations=[acl.as_creation() for acl in acls])) == {Error.NONE}


class Rules:
    """Gains a user at each stage, so that each kind of broker obeys what the other kind wrote, live and at a start."""

    def __init__(self, cluster):
        self.cluster, self.acls, self.expected = cluster, set(ACLS), dict(EXPECTED)
        for user in EXPECTED:
            add_user(cluster.controller(), user)
        grant(cluster.broker, ACLS)
        quotas.set_quotas(cluster.broker, {"user": "dave"}, producer_byte_rate=SLOW, consumer_byte_rate=SLOW)
        self._wait_until_obeyed(*EXPECTED)

    def _wait_until_obeyed(self, *users):
        for broker in self.cluster.brokers:
            for user in users:
                wait_until(
                    lambda broker=broker, user=user: abilities(broker, user) == self.expected[user],
                    f"{broker} to give {user} exactly {self.expected[user]}",
                )

    def extend_through(self, broker):
        user = f"newcomer-{len(self.expected)}"
        acl = Acl(Operation.WRITE, Resource.TOPIC, "shop-cards", principal=f"User:{user}")
        add_user(self.cluster.controller(), user)
        grant(broker, [acl])
        quotas.set_quotas(broker, {"user": user}, producer_byte_rate=SLOW)
        self.acls.add(acl)
        self.expected[user] = {"see cards", "write cards slowly"}
        self._wait_until_obeyed(user)

    def assert_obeyed(self):
        for broker in self.cluster.brokers:
            assert {user: abilities(broker, user) for user in self.expected} == self.expected, broker
            assert (abilities(broker, "alice", "wrong"), abilities(broker, "nobody")) == (None, None)
            assert listed(broker.call("DescribeAcls", **EVERYTHING)) == self.acls


def wait_until_each_leads(cluster, *topics):
    for broker, topic in itertools.product(cluster.brokers, topics):
        wait_until(lambda broker=broker, topic=topic: topic.leader(broker.id) is broker, f"{broker} to lead its share")


def start_with_kafkas_own_tools(make_cluster, zookeeper, kafka):
    """The key store's passwords are only in ZooKeeper."""
    settings = {
        **ROLLING_SETTINGS,
        **tls_settings(),
        "zookeeper.set.acl": "true",
        "security.inter.broker.protocol": "SASL_SSL",
        "sasl.mechanism.inter.broker.protocol": MECHANISM,
        "sasl.enabled.mechanisms": MECHANISM,
        **certificates().trust_store(),
        SECRET: "the brokers' secret",
        "authorizer.class.name": AUTHORIZER,
        "super.users": f"User:{sasl.ADMIN}",
    }
    cluster = make_cluster([kafka] * 3, settings, start=False, zookeeper=zookeeper)
    connect = zookeeper.tls_address + cluster.chroot
    create_chroot(cluster)
    write_properties(tls_file := cluster.home / "tls.properties", tls_settings())
    way = ("--zookeeper", connect, "--zk-tls-config-file", tls_file, "--alter")
    credential = f"{MECHANISM}=[password={sasl.password_of(sasl.ADMIN)}]"
    kafka.run("kafka-configs", *way, "--entity-type", "users", "--entity-name", sasl.ADMIN, "--add-config", credential)

    store = tls.for_listener("SASL_SSL", certificates().key_store("broker"))
    write_properties(changes := cluster.home / "store.properties", {**store, SECRET: settings[SECRET]})
    for broker in cluster.brokers:
        entity = ("--entity-type", "brokers", "--entity-name", broker.id)
        kafka.run("kafka-configs", *way, *entity, "--add-config-file", changes)
        broker.settings["zookeeper.connect"] = connect
        broker.tls = certificates().context()
    cluster.start()
    flags = ("--zookeeper.acl", "secure", "--zookeeper.connect", connect, "--zk-tls-config-file", tls_file)
    kafka.run("zookeeper-security-migration", *flags)
    return cluster


@pytest.mark.full
@pytest.mark.odradek_only
def test_every_stage_allows_denies_and_throttles_alike(cleanup, make_cluster, kafka, subject, tmp_path):
    jaas = tmp_path / "jaas.conf"
    jaas.write_text(client_section() + f"KafkaServer {{ {sasl.jaas_entry(MECHANISM, sasl.ADMIN)} }};\n")
    kafka, subject = equipped(kafka, jaas), equipped(subject, jaas)
    zookeeper = cleanup.enter_context(contextlib.closing(SecuredZooKeeper(tmp_path)))
    zookeeper.start()
    cluster = start_with_kafkas_own_tools(make_cluster, zookeeper, kafka)
    files = {path: path.read_bytes() for path in (jaas, *(broker.properties for broker in cluster.brokers))}

    orders, cards, stream = (
        cluster.create_topic(f"shop-{name}", assignment=ROTATIONS) for name in ("orders", "cards", "stream")
    )
    for broker in cluster.brokers:
        orders.produce(LARGE, broker.id)
    wait_until(lambda: not cluster.broker.call("FindCoordinator", 3, key="tills").error_code, "a coordinator")
    rules = Rules(cluster)
    rules.assert_obeyed()

    security = sasl.librdkafka_settings("alice", MECHANISM) | certificates().librdkafka_settings()
    with SteadyProducer(stream, is_gentle=True, security=security | {"security.protocol": "SASL_SSL"}) as producer:
        for distribution in (subject, kafka):
            for broker in turns(cluster):
                report = check(broker, tools=subject)
                assert (report["obstacles"], report["unreadable"]) == ([], [])
                assert (report["release"], report["protocol"]) == ("3.9", "3.9")
                way = ("--config", broker.properties, "--wait", "--timeout", 120)
                safety = migrate("safe-to-stop", broker.id, *way, tools=subject)
                assert safety.returncode == 0, safety

                bring_back(cluster, broker, distribution)

                status = json.loads(migrate("status", "--json", *way, tools=subject).stdout)
                assert [(row["state"], row["kind"], row["protocol"]) for row in status["brokers"]] == [
                    ("up", "Odradek" if each.distribution.is_odradek else "Kafka", "3.9") for each in cluster.brokers
                ]
                wait_until_each_leads(cluster, orders, cards)
                rules.assert_obeyed()
                rules.extend_through(broker)
                producer.wait_for_more_acks()
                assert_closed(cluster, {BY_LOGIN, BY_CERTIFICATE})

    producer.assert_all_is_stored()
    assert files == {path: path.read_bytes() for path in files}
