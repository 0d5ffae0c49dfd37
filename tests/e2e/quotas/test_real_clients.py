"""Stock clients are held to their rates, and stay in their groups."""

import os
import subprocess

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from rig.cluster import unique_name
from rig.groups import Group
from rig.quotas import assert_held_to, connect_as, set_quotas
from rig.records import batch
from rig.topic import LATEST, fetch_request, produce_request
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only

RATE = 100_000
RECORD = bytes(5000)
ENOUGH_RECORDS = 70 * RATE // len(RECORD)  # to outlast any wait


def assert_others_go_unhindered(cluster):
    topic = cluster.create_topic()
    with connect_as(cluster.broker, "another") as other:
        for offset in range(5):
            assert other.call("Produce", **produce_request(topic.name, batch([bytes(5 * RATE)]))).throttle_time_ms == 0
            answer = other.call("Fetch", 11, **fetch_request(topic.name, offset))
            assert (answer.throttle_time_ms, len(answer.responses[0].partitions[0].records) > 5 * RATE) == (0, True)


def limited_client(cluster):
    name = unique_name("client")
    set_quotas(cluster.broker, {"client-id": name}, producer_byte_rate=RATE, consumer_byte_rate=RATE)
    return name


def filled_topic(cluster):
    """A second's worth is one batch and most of a second one, which must not be sent in vain."""
    topic = cluster.create_topic()
    for _ in range(ENOUGH_RECORDS // 11):
        cluster.broker.call("Produce", **produce_request(topic.name, batch([RECORD] * 11)))
    return topic


@pytest.mark.parametrize("acks", ["all", pytest.param(0, marks=pytest.mark.full)])
def test_a_producer_is_held_to_its_rate(cluster, cleanup, acks):
    topic = cluster.create_topic()
    settings = {"client.id": limited_client(cluster), "acks": acks, "batch.size": 20_000}
    producer = Producer({"bootstrap.servers": cluster.bootstrap, **settings})
    cleanup.callback(producer.flush, 0)
    cleanup.callback(producer.purge)

    def start():
        for _ in range(ENOUGH_RECORDS):
            producer.produce(topic.name, RECORD)

    assert_held_to(RATE, start, lambda: topic.offset_at(LATEST) * len(RECORD), ahead=RATE + 20_000)
    assert_others_go_unhindered(cluster)


def test_a_consumer_is_held_to_its_rate(cluster, cleanup):
    topic = filled_topic(cluster)
    settings = {"client.id": limited_client(cluster), "group.id": "none", "enable.auto.commit": False}
    consumer = Consumer({"bootstrap.servers": cluster.bootstrap, **settings})
    cleanup.callback(consumer.close)
    offsets = []

    def progress():
        offsets.extend(message.offset() for message in consumer.consume(1000, 0))
        return len(offsets) * len(RECORD)

    assert_held_to(RATE, lambda: consumer.assign([TopicPartition(topic.name, 0, 0)]), progress, ahead=2 * RATE)
    assert offsets == list(range(len(offsets)))
    assert_others_go_unhindered(cluster)


@pytest.mark.full
def test_javas_producer_which_pauses_by_itself_gets_its_rate_too(cluster, cleanup, kafka):
    topic = cluster.create_topic()
    command = [kafka.script("kafka-producer-perf-test"), "--topic", topic.name, "--throughput", "-1"]
    command += ["--num-records", str(ENOUGH_RECORDS), "--record-size", str(len(RECORD)), "--producer-props"]
    command += [f"bootstrap.servers={cluster.bootstrap}", f"client.id={limited_client(cluster)}"]

    def start():
        process = subprocess.Popen(command, env={**os.environ, **kafka.environment}, stdout=subprocess.DEVNULL)
        cleanup.enter_context(process)
        cleanup.callback(process.kill)

    assert_held_to(RATE, start, lambda: topic.offset_at(LATEST) * len(RECORD), ahead=RATE + 20_000)


def test_a_pause_that_outlasts_the_session_does_not_cost_a_consumer_its_place(cluster, cleanup):
    topic, group, name = cluster.create_topic(), Group(cluster), unique_name("client")
    set_quotas(cluster.broker, {"client-id": name}, consumer_byte_rate=100_000)
    topic.write([bytes(900_000)])
    topic.write([b"after the pause"])
    group.coordinator()
    assignments, pauses, values = [], [], []
    consumer = Consumer(
        {
            "bootstrap.servers": cluster.bootstrap,
            "client.id": name,
            "group.id": group.id,
            "auto.offset.reset": "earliest",
            "session.timeout.ms": 6000,
            "heartbeat.interval.ms": 200,
            "throttle_cb": lambda event: pauses.append(event.throttle_time),
        }
    )
    cleanup.callback(consumer.close)
    consumer.subscribe([topic.name], on_assign=lambda _, partitions: assignments.append(partitions))

    def has_read(count):
        values.extend(message.value() for message in consumer.consume(10, 0))
        return len(values) >= count

    wait_until(lambda: has_read(1), "the first record")
    (member,) = group.describe().members
    wait_until(lambda: has_read(2), "the record after the pause")
    assert max(pauses) > 6
    assert ([each.member_id for each in group.describe().members], len(assignments)) == ([member.member_id], 1)
