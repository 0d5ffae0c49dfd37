"""Kafka 3.9 beside Odradek, also at protocol versions older than its own."""

import pytest

from rig.java_errors import java_errors
from rig.replicas import append_to, stored_values, wait_until_healed, wait_until_identical
from rig.rolling import ROLLING_SETTINGS, bring_back, move_controller
from rig.stand_ins import StandInController
from rig.steady_producer import SteadyProducer


@pytest.mark.full
@pytest.mark.parametrize("version", ["0.10.2", "2.4"])
def test_nothing_is_lost_as_each_kind_restarts_under_the_others_command(make_cluster, subject, kafka, version):
    versions = {"inter.broker.protocol.version": version, "log.message.format.version": version}
    cluster = make_cluster([subject, kafka, subject], ROLLING_SETTINGS | versions)
    ours, theirs, _ = cluster.brokers
    # Two partitions for each leader, so that a fetch names more than one.
    topic = cluster.create_topic(assignment=[[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 2, 1], [1, 0, 2], [2, 1, 0]])

    with SteadyProducer(topic, idempotent=version != "0.10.2", is_gentle=True) as producer:
        for controller, visitor in ((ours, theirs), (theirs, ours)):
            move_controller(cluster, controller)
            bring_back(cluster, visitor, visitor.distribution)
            producer.wait_for_more_acks()

    wait_until_healed(topic)
    producer.assert_all_is_stored()
    assert java_errors(theirs) == []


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
    assert java_errors(cluster.brokers[1]) == []
