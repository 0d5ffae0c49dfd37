"""Spring Boot, with Spring for Apache Kafka."""

import signal

import pytest

from e2e.frameworks.reading import committed, overrides, written
from rig.groups import Group

pytestmark = pytest.mark.full


@pytest.fixture
def start(cluster, make_program):
    """The settings are those under spring.kafka."""

    def start(main_class, settings, flags=()):
        program = make_program("spring", main_class, flags)
        settings = {"bootstrap-servers": cluster.bootstrap, "consumer.auto-offset-reset": "earliest", **settings}
        program.start(*(f"--spring.kafka.{name}={value}" for name, value in settings.items()))
        return program

    return start


def test_kafka_admin_creates_and_alters_topics_and_kafka_template_writes_to_them(cluster, start):
    orders = cluster.create_topic("orders", config={"retention.ms": 3_600_000, "segment.ms": 600_000})
    prices = cluster.topic("prices")

    start("Declare", {"admin.fail-fast": "true", "admin.modify-topic-configs": "true"}).assert_exits_with(0)

    assert [len(partition.replica_nodes) for partition in prices.describe().partitions] == [2, 2, 2]
    assert overrides(prices) == {"cleanup.policy": "compact"}
    assert overrides(orders) == {"retention.ms": "86400000", "segment.ms": "600000"}
    assert committed(prices) == ["prices-0", "prices-1", "prices-2"]
    assert committed(orders) == ["orders-0", "orders-1", "orders-2"]


def test_a_batch_listener_resumes_at_the_first_record_that_it_did_not_acknowledge(cluster, start):
    orders, shipped = cluster.create_topic("orders", replicas=3), cluster.create_topic("shipped", replicas=3)
    values = [f"order-{number}" for number in range(100)]
    orders.write([value.encode() for value in values])
    group = Group(cluster, "shipping")
    settings = {"listener.ack-mode": "manual", "consumer.max-poll-records": 25}

    refusing = start("Batches", settings, ["-Drefuse=order-60"])
    refusing.wait_until(lambda: group.offsets() == {("orders", 0): 60}, "to acknowledge up to the refused order")
    refusing.signal(signal.SIGTERM)
    refusing.wait_for_exit()
    assert committed(shipped) == values[:60]

    start("Batches", settings).wait_until(lambda: group.offsets() == {("orders", 0): 100}, "to acknowledge the rest")
    assert committed(shipped) == values


def test_a_listener_that_throws_rolls_its_transaction_back(cluster, start):
    payments, booked, dead = (cluster.create_topic(name, replicas=3) for name in ("payments", "booked", "payments-dlt"))
    payments.write([b"rent", b"forged", b"wages"])
    group = Group(cluster, "booking")

    spring = start("Payments", {"producer.transaction-id-prefix": "booking-"})

    spring.wait_until(lambda: "wages" in committed(booked), "to book the last payment")
    assert committed(booked) == ["rent", "wages"]
    assert written(booked) == ["rent", "forged", "forged", "forged", "wages"]
    assert committed(dead) == ["forged"]
    spring.wait_until(lambda: group.offsets() == {("payments", 0): 3}, "to commit its offset")
