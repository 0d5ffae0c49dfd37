"""One broker under test and two of Apache Kafka replicate in both directions."""

import re

import pytest

from rig.replicas import append_to, stored_values, wait_until_healed, wait_until_identical
from rig.stand_ins import StandInController
from rig.steady_producer import SteadyProducer
from rig.waiting import wait_until

# Two partitions for each leader, so that a fetch names more than one.
ASSIGNMENT = [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 2, 1], [1, 0, 2], [2, 1, 0]]


def errors_of(broker):
    """A broker that is about to lead refuses one batch and, a moment later, finds a gap before the next.

    The producer sends both again. A gap that came from lost records would fail the producer, or the check of the log.
    """
    errors = re.findall(r"^\[[^]]*\] (?:ERROR|FATAL) .*\n.*", broker.output(), re.MULTILINE)
    return [error for error in errors if "OutOfOrderSequenceException" not in error]


@pytest.mark.parametrize(
    ("controller_kind", "version"),
    [
        ("kafka", "3.9"),
        pytest.param("subject", "3.9", marks=pytest.mark.full),
        pytest.param("kafka", "2.4", marks=pytest.mark.full),
        pytest.param("kafka", "0.10.2", marks=pytest.mark.full),
    ],
)
def test_a_mixed_cluster_loses_nothing_as_leadership_changes_hands(
    make_cluster, subject, kafka, controller_kind, version
):
    settings = {
        "inter.broker.protocol.version": version,
        "log.message.format.version": version,
        "auto.leader.rebalance.enable": "false",
        "zookeeper.session.timeout.ms": 30_000,
        "zookeeper.connection.timeout.ms": 60_000,
        "replica.fetch.backoff.ms": 100,
    }
    cluster = make_cluster([subject, kafka, kafka], settings, start=False)
    ours, theirs, bystander = cluster.brokers
    controller, visitor = (ours, theirs) if controller_kind == "subject" else (theirs, ours)
    controller.start()
    for broker in (visitor, bystander):
        broker.launch()
    for broker in (visitor, bystander):
        broker.wait_ready()
    topic = cluster.create_topic(assignment=ASSIGNMENT, config={"min.insync.replicas": 2})

    with SteadyProducer(topic, idempotent=version != "0.10.2") as producer:
        producer.wait_for_more_acks()
        # Its leaderships go to both kinds, and it needs the ISR changes of both to return.
        visitor.stop()
        errors = [] if visitor is ours else errors_of(visitor)
        producer.wait_for_more_acks()
        visitor.start()
        for partition in range(len(ASSIGNMENT)):
            topic.wait_for_isr(cluster.brokers, partition)

        preferred = [replicas[0] for replicas in ASSIGNMENT]
        controller.call("ElectLeaders", 1, topic_partitions=None, timeout_ms=30_000)
        wait_until(lambda: [topic.leader(at).id for at in range(len(ASSIGNMENT))] == preferred, "preferred leaders")
        producer.wait_for_more_acks()

    wait_until_healed(topic)
    producer.assert_all_is_stored()
    assert cluster.controller() is controller
    assert errors + errors_of(theirs) + errors_of(bystander) == []


@pytest.mark.full
@pytest.mark.parametrize("version", ["2.4", "3.9"])
def test_each_kind_cuts_its_divergent_log_where_the_other_says(make_cluster, subject, kafka, version):
    settings = {
        "inter.broker.protocol.version": version,
        "zookeeper.session.timeout.ms": 30_000,
        "controlled.shutdown.enable": "false",
        "auto.leader.rebalance.enable": "false",
    }
    cluster = make_cluster([subject, kafka], settings)

    for loser, winner in (cluster.brokers, reversed(cluster.brokers)):
        topic = cluster.create_topic(assignment=[[loser.id, winner.id]])
        controller = StandInController(topic)
        topic.write([b"shared"])
        for epoch, broker in enumerate([winner, loser, winner, loser, winner], start=1):
            controller.appoint(broker, epoch, told=[broker])
            append_to(broker, topic, b"%d" % epoch)

        controller.appoint(winner, 5, told=[loser])

        wait_until_identical(cluster.brokers, topic)
        assert stored_values(loser, topic) == [b"shared", b"1", b"3", b"5"]
    assert errors_of(cluster.brokers[1]) == []
