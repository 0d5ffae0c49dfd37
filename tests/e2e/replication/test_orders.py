"""A broker obeys only the current controller, and only orders meant for its present life."""

from uuid import uuid4

import pytest

from rig.errors import Error
from rig.replicas import produce_to
from rig.stand_ins import StandInController, partition_error


@pytest.fixture
def topic(cluster):
    return cluster.create_topic()


@pytest.mark.parametrize(
    ("stale", "refusal"),
    [({"controller_epoch": 0}, Error.STALE_CONTROLLER_EPOCH), ({"broker_epoch": 1}, Error.STALE_BROKER_EPOCH)],
    ids=["deposed controller", "earlier life"],
)
def test_stale_orders_are_refused_and_change_nothing(cluster, topic, stale, refusal):
    controller, broker = StandInController(topic), cluster.broker

    assert controller.leader_and_isr(broker, -1, 5, **stale).error_code == refusal
    assert controller.stop_replica(broker, delete=True, **stale).error_code == refusal
    assert controller.update_metadata(broker, **stale).error_code == refusal

    assert topic.write([b"still the leader"]) == 0
    assert len(broker.call("Metadata", topics=[]).brokers) == 1


@pytest.mark.parametrize("broker_epoch", [-1, 1 << 60], ids=["none", "newer"])
def test_an_order_with_no_broker_epoch_or_a_newer_one_is_obeyed(cluster, topic, broker_epoch):
    answer = StandInController(topic).leader_and_isr(cluster.broker, -1, 1, broker_epoch=broker_epoch)

    assert partition_error(answer) == Error.NONE
    assert produce_to(cluster.broker, topic, b"a").error_code == Error.NOT_LEADER_OR_FOLLOWER


def test_a_role_that_does_not_fit_the_partition_is_refused(cluster, topic):
    controller, broker = StandInController(topic), cluster.broker
    controller.appoint(broker, 3, [broker])

    def resign(leader_epoch, state=None, **fields):
        return partition_error(controller.leader_and_isr(broker, -1, leader_epoch, state, **fields))

    assert resign(2) == resign(3) == Error.STALE_CONTROLLER_EPOCH
    assert resign(4, {"replicas": [7]}) == Error.UNKNOWN_TOPIC_OR_PARTITION
    assert resign(4, topic_id=uuid4()) == Error.INCONSISTENT_TOPIC_ID
    assert topic.write([b"still the leader"]) == 0


def test_a_late_stop_replica_does_not_delete_a_replica_that_was_assigned_again(cluster, topic):
    controller, broker = StandInController(topic), cluster.broker
    topic.write([b"kept"])
    controller.appoint(broker, 3, [broker])

    assert partition_error(controller.stop_replica(broker, 2, delete=True)) == Error.FENCED_LEADER_EPOCH
    assert topic.values() == [b"kept"]

    assert partition_error(controller.stop_replica(broker, 3, delete=True)) == Error.NONE
    assert not broker.partition_directory(topic.name).exists()
    assert produce_to(broker, topic, b"a").error_code == Error.NOT_LEADER_OR_FOLLOWER
