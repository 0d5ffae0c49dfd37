"""Three brokers under steady acks=all load lose nothing, whatever fails."""

import contextlib
import itertools

import pytest

from rig.replicas import append_to, stored_values, wait_until_healed
from rig.steady_producer import SteadyProducer
from rig.waiting import wait_until

VERSIONS = ["0.10.2", "2.4", "3.9"]
EACH_LEADS_ONE = [[0, 1, 2], [1, 2, 0], [2, 0, 1]]


def cases(*rows, quick):
    """The rows that are not `quick` run only in the full suite."""
    return [pytest.param(*row, marks=quick.get(row, pytest.mark.full)) for row in rows]


@pytest.fixture
def make_topic(make_cluster):
    def make(version, session_timeout_ms=3000, zookeeper=None):
        settings = {
            "inter.broker.protocol.version": version,
            "log.message.format.version": version,
            "zookeeper.session.timeout.ms": session_timeout_ms,
            "zookeeper.connection.timeout.ms": 60_000,
            "auto.leader.rebalance.enable": "false",
            "replica.fetch.wait.max.ms": 100,
            "num.replica.fetchers": 2,
        }
        cluster = make_cluster(3, settings, zookeeper=zookeeper)
        return cluster.create_topic(assignment=EACH_LEADS_ONE, config={"min.insync.replicas": 2})

    return make


@contextlib.contextmanager
def losing_nothing(topic, version):
    with SteadyProducer(topic, idempotent=version != "0.10.2") as producer:
        producer.wait_for_more_acks()
        yield producer
        wait_for_full_isrs(topic)
        producer.wait_for_more_acks()
    wait_until_healed(topic)
    producer.assert_all_is_stored()


def wait_for_full_isrs(topic):
    for partition in range(len(EACH_LEADS_ONE)):
        topic.wait_for_isr(topic.cluster.brokers, partition)


def wait_until_it_is_missed(broker, cluster):
    wait_until(lambda: not cluster.znodes.exists(f"/brokers/ids/{broker.id}"), f"the session of {broker} to end")


def leader_that_is_not_controller(topic):
    leaders = [topic.leader(partition) for partition in range(len(EACH_LEADS_ONE))]
    return next(leader for leader in leaders if leader is not topic.cluster.controller())


@pytest.mark.parametrize(
    ("version", "victim", "fault"),
    cases(
        *itertools.product(VERSIONS, ["leader", "controller"], ["stop", "kill", "pause"]),
        quick={
            ("3.9", "controller", "stop"): pytest.mark.threads,
            ("3.9", "controller", "pause"): pytest.mark.threads,
            ("2.4", "controller", "kill"): (),
            ("0.10.2", "leader", "kill"): (),
        },
    ),
)
def test_acknowledged_records_survive_the_loss_of_a_broker(make_topic, version, victim, fault):
    topic = make_topic(version)

    with losing_nothing(topic, version) as producer:
        broker = topic.cluster.controller() if victim == "controller" else leader_that_is_not_controller(topic)
        getattr(broker, fault)()
        wait_until_it_is_missed(broker, topic.cluster)
        producer.wait_for_more_acks()

        if fault == "pause":
            broker.resume()
            broker.wait_ready()
        else:
            broker.start()


@pytest.mark.full
@pytest.mark.parametrize("version", VERSIONS)
def test_acknowledged_records_survive_a_rolling_restart(make_topic, version):
    topic = make_topic(version)

    with losing_nothing(topic, version) as producer:
        for broker in topic.cluster.brokers:
            broker.restart()
            wait_for_full_isrs(topic)
            producer.wait_for_more_acks()


@pytest.mark.parametrize(
    ("version", "outage"),
    cases(*itertools.product(VERSIONS, ["short", "past the timeout"]), quick={("3.9", "past the timeout"): ()}),
)
def test_leaders_serve_while_zookeeper_is_down(make_topic, make_zookeeper, version, outage):
    zookeeper = make_zookeeper()
    topic = make_topic(version, 15_000 if outage == "short" else 2000, zookeeper)

    with losing_nothing(topic, version) as producer:
        # A ZooKeeper that is starting may leave a connection hanging, and the test's own client is slow to give up.
        topic.cluster.znodes.stop()
        zookeeper.kill()
        for _ in range(1 if outage == "short" else 12):  # each takes 0.2 s or more
            producer.wait_for_more_acks()
        zookeeper.start()
        topic.cluster.znodes.start(60)

        assert_the_controller_works(topic, producer)


@pytest.mark.full
@pytest.mark.parametrize("version", VERSIONS)
def test_acknowledged_records_survive_the_loss_of_an_ensembles_leader(make_topic, make_zookeeper, version):
    ensemble = make_zookeeper(3)
    topic = make_topic(version, 6000, ensemble)

    with losing_nothing(topic, version) as producer:
        ensemble.leader().kill()
        producer.wait_for_more_acks()
        ensemble.leader()

        assert_the_controller_works(topic, producer)


def assert_the_controller_works(topic, producer):
    wait_for_full_isrs(topic)
    broker = leader_that_is_not_controller(topic)
    broker.stop()
    producer.wait_for_more_acks()
    broker.start()


@pytest.mark.parametrize("version", cases(*itertools.product(VERSIONS), quick={("3.9",): ()}))
def test_a_leader_that_returns_with_a_divergent_tail_drops_it(make_topic, version):
    topic = make_topic(version, session_timeout_ms=30_000)
    cluster = topic.cluster
    old_leader, *followers = cluster.brokers

    with losing_nothing(topic, version) as producer:
        for follower in followers:
            follower.pause()
        # Too much for the one answer that each follower is still waiting for.
        append_to(old_leader, topic, bytes(600_000), bytes(600_000), b"only the old leader has this")
        old_leader.kill()
        for follower in followers:
            follower.resume()
        cluster.expire_registration(old_leader)
        producer.wait_for_more_acks()
        assert b"only the old leader has this" in stored_values(old_leader, topic)
        old_leader.start()

    assert b"only the old leader has this" not in stored_values(old_leader, topic)
