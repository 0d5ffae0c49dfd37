"""A decision reaches every partition of its transaction, whichever broker fails meanwhile."""

import struct

import pytest

from rig.errors import Error
from rig.records import CONTROL
from rig.stand_ins import StandInFollower
from rig.transactions import STATE_TOPIC, Transactor, committed_values
from rig.waiting import wait_until

SETTINGS = {"auto.leader.rebalance.enable": "false", "replica.fetch.wait.max.ms": 100}


def kill(cluster, broker):
    broker.kill()
    cluster.expire_registration(broker)


def coordinator_epochs(topic):
    """Of the markers."""
    markers = [each for each in topic.batches_on(topic.leader()) if each.attributes & CONTROL]
    return [struct.unpack(">hi", each.records[0].value)[1] for each in markers]


@pytest.mark.threads
def test_markers_outlast_a_missing_leader_and_then_their_coordinator(make_cluster):
    cluster = make_cluster(3, SETTINGS)
    state = cluster.create_topic(STATE_TOPIC, assignment=[[0, 1]], config={"cleanup.policy": "compact"})
    near, far = cluster.create_topic(assignment=[[1]]), cluster.create_topic(assignment=[[2]])
    producer = Transactor(cluster).init().write(near, b"debit").write(far, b"credit")
    kill(cluster, cluster.brokers[2])

    producer.commit()
    assert committed_values(near) == [b"debit"]
    wait_until(lambda: [each.topic for each in producer.describe().topics] == [far.name], "one marker to be left")
    assert producer.try_add(near) == Error.CONCURRENT_TRANSACTIONS
    assert producer.try_end(False) == Error.INVALID_TXN_STATE

    kill(cluster, cluster.brokers[0])
    state.leader()
    cluster.brokers[2].start()

    assert committed_values(far) == [b"credit"]
    producer.wait_for("CompleteCommit")
    assert coordinator_epochs(far) == [state.state().leader_epoch] != [0]


@pytest.mark.parametrize("version", ["0.11.0", pytest.param("3.9", marks=pytest.mark.full)])
def test_a_marker_follows_the_partition_away_from_a_leader_that_hangs(make_cluster, version):
    old = {"inter.broker.protocol.version": version, "log.message.format.version": version}
    cluster = make_cluster(2, {**SETTINGS, **old, "request.timeout.ms": 600_000}, start=False)
    for broker in cluster.brokers:  # in turn, so that the one that hangs is not the controller
        broker.start()
    cluster.create_topic(STATE_TOPIC, assignment=[[0]])
    topic = cluster.create_topic(assignment=[[1, 0]])
    producer = Transactor(cluster).init().write(topic, b"paid")

    cluster.brokers[1].pause()
    producer.commit()
    cluster.expire_registration(cluster.brokers[1])

    producer.wait_for("CompleteCommit")
    assert committed_values(topic) == [b"paid"]
    cluster.brokers[1].kill()


def test_a_marker_is_tried_again_until_its_partition_has_enough_replicas(make_cluster):
    cluster = make_cluster(2, SETTINGS)
    cluster.create_topic(STATE_TOPIC, assignment=[[0]])
    topic = cluster.create_topic(assignment=[[0, 1]], config={"min.insync.replicas": 2})
    producer = Transactor(cluster).init().write(topic, b"paid")
    kill(cluster, cluster.brokers[1])
    topic.wait_for_isr([cluster.broker])

    producer.commit()
    cluster.broker.wait_for_output("NOT_ENOUGH_REPLICAS")
    assert producer.describe().transaction_state == "PrepareCommit"
    cluster.brokers[1].start()

    producer.wait_for("CompleteCommit")
    assert committed_values(topic) == [b"paid"]


@pytest.mark.odradek_only
def test_no_marker_goes_before_the_decision_is_replicated_even_if_its_client_has_left(make_cluster):
    cluster = make_cluster(1, {"replica.lag.time.max.ms": 600_000})
    topic = cluster.create_topic()
    follower = StandInFollower(cluster)
    state = cluster.create_topic(STATE_TOPIC, assignment=[[0, follower.id]])
    producer = Transactor(cluster)

    def replicate(connection, end_offset):
        wait_until(lambda: len(producer.records()) == end_offset, "the record")
        assert connection.stays_silent(0.1)
        follower.fetch(state, end_offset)
        return connection.receive()

    with producer.coordinator().connect() as connection:
        connection.send("InitProducerId", transactional_id=producer.id, transaction_timeout_ms=600_000)
        producer.producer_id, producer.epoch = replicate(connection, 1).producer_id, 0
        fields = producer.claim | {"topics": [{"name": topic.name, "partitions": [0]}]}
        connection.send("AddPartitionsToTxn", 3, **{f"v3_and_below_{name}": value for name, value in fields.items()})
        replicate(connection, 2)
        assert producer.try_write(topic, b"paid") == Error.NONE
        connection.send("EndTxn", committed=True, **producer.claim)
        producer.wait_for("PrepareCommit")
        assert connection.stays_silent(0.3)

    assert coordinator_epochs(topic) == []
    follower.fetch(state, 3)
    assert committed_values(topic) == [b"paid"]
    follower.deregister()
