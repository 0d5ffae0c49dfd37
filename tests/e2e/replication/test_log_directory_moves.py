"""Replicas move between the directories of a broker while they are in use."""

import shutil

import pytest

from rig.control import reassign_by_request, wait_for_replicas
from rig.errors import Error
from rig.log_dirs import (
    MOVE_RATE,
    copies,
    directories,
    move,
    other_directory,
    set_rates,
    start_with_two_directories,
    wait_until_only_in,
)
from rig.replicas import wait_until_healed
from rig.steady_producer import SteadyProducer
from rig.transactions import Transactor, committed_values, is_stable
from rig.waiting import wait_until

VALUES = [bytes([number]) * 300_000 for number in range(12)]


def filled_topic(cluster, assignment=(0,)):
    topic = cluster.create_topic(assignment=[assignment], config={"segment.bytes": 1 << 20})
    for value in VALUES:
        topic.write([value])
    return topic


def begin_slow_move(broker, topic):
    """Returns the destination once a part is there. The rest will take days."""
    set_rates(topic.cluster, broker, {MOVE_RATE: 1})
    destination = other_directory(broker, topic)
    assert move(broker, topic, destination) == Error.NONE
    wait_until(lambda: copies(broker, topic)[destination].partition_size > 0, "a part to be copied")
    copy = copies(broker, topic)[destination]
    assert copy.is_future_key
    assert 0 < copy.offset_lag < len(VALUES)
    return destination


@pytest.mark.threads
def test_replicas_move_back_and_forth_under_writes_and_a_change_of_leader(make_cluster):
    cluster = start_with_two_directories(make_cluster(2, {"auto.leader.rebalance.enable": "false"}, start=False))
    topic = cluster.create_topic(assignment=[[0, 1]], config={"segment.bytes": 8192, "flush.messages": 50})

    with SteadyProducer(topic) as producer:
        for round_number in range(3):
            producer.wait_for_more_acks()
            destinations = {broker: other_directory(broker, topic) for broker in cluster.brokers}
            for broker, destination in destinations.items():
                assert move(broker, topic, destination) == Error.NONE
            if round_number == 1:
                cluster.broker.restart()
            for broker, destination in destinations.items():
                wait_until_only_in(broker, topic, destination)
        producer.wait_for_more_acks()

    producer.assert_all_is_stored()
    wait_until_healed(topic)


def test_a_throttled_move_survives_a_crash_and_can_be_cancelled_or_sped_up_or_ended_by_deletion(make_cluster):
    cluster = start_with_two_directories(make_cluster(1, start=False))
    broker, topic = cluster.broker, filled_topic(cluster)
    origin = broker.partition_directory(topic.name).parent
    destination = begin_slow_move(broker, topic)
    copied = copies(broker, topic)[destination].partition_size

    broker.kill()
    cluster.expire_registration(broker)
    broker.start()
    assert copies(broker, topic)[destination].partition_size >= copied
    assert move(broker, topic, origin) == Error.NONE
    wait_until_only_in(broker, topic, origin)

    assert move(broker, topic, destination) == Error.NONE
    set_rates(cluster, broker, {})
    wait_until_only_in(broker, topic, destination)
    assert topic.values() == VALUES

    begin_slow_move(broker, topic)
    topic.delete()
    assert copies(broker, topic) == {}
    assert not list(broker.home.glob("*/*-future"))


def test_aborted_and_open_transactions_come_along(make_cluster):
    cluster = start_with_two_directories(make_cluster(1, start=False))
    broker, topic = cluster.broker, cluster.create_topic(config={"segment.bytes": 1024})
    producer = Transactor(cluster).init()
    producer.write(topic, bytes(900)).abort().write(topic, b"before").commit().write(topic, b"open")

    destination = other_directory(broker, topic)
    assert move(broker, topic, destination) == Error.NONE
    wait_until_only_in(broker, topic, destination)
    broker.restart()

    assert not is_stable(topic)
    producer.write(topic, b"after").commit()
    assert committed_values(topic) == [b"before", b"open", b"after"]


def test_a_directory_that_is_chosen_before_a_replica_arrives_is_honoured(make_cluster):
    cluster = start_with_two_directories(make_cluster(2, start=False))
    newcomer = cluster.brokers[1]
    topic = cluster.create_topic(assignment=[[0], [0]])
    wait_until(lambda: topic.describe(newcomer).partitions, "the other broker to hear of the topic")
    chosen = directories(newcomer)[1]
    assert [move(newcomer, topic, chosen, partition) for partition in (0, 1)] == [Error.REPLICA_NOT_AVAILABLE] * 2

    reassign_by_request(topic, [[1], [1]])
    wait_for_replicas(topic, [[1], [1]])
    assert [list(copies(newcomer, topic, partition)) for partition in (0, 1)] == [[chosen], [chosen]]


def test_a_destination_that_fails_ends_the_move_and_is_described_as_offline(make_cluster):
    cluster = start_with_two_directories(make_cluster(1, start=False))
    broker, topic = cluster.broker, filled_topic(cluster)
    destination = begin_slow_move(broker, topic)

    shutil.rmtree(destination.rename(broker.home / "failed"))
    set_rates(cluster, broker, {})
    wait_until(lambda: "Gave up moving" in broker.output(), "the move to end")

    errors = {each.log_dir: each.error_code for each in broker.call("DescribeLogDirs", topics=None).results}
    assert errors == {str(path): Error.KAFKA_STORAGE_ERROR * (path == destination) for path in directories(broker)}
    assert move(broker, topic, destination) == Error.KAFKA_STORAGE_ERROR
    topic.write([b"next"])
    assert topic.values() == [*VALUES, b"next"]


@pytest.mark.full
def test_kafka_finishes_a_move_that_began_here_and_the_reverse(make_cluster, subject, kafka):
    cluster = start_with_two_directories(make_cluster(1, start=False))
    broker, topic = cluster.broker, filled_topic(cluster)

    for successor in (kafka, subject):
        destination = begin_slow_move(broker, topic)
        broker.swap(successor)
        assert copies(broker, topic)[destination].is_future_key
        set_rates(cluster, broker, {})
        wait_until_only_in(broker, topic, destination)
        assert topic.values() == VALUES
    assert "from offset 0." not in broker.output(), "what Kafka had copied was thrown away"
