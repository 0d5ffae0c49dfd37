"""A broker takes requests before any controller has told it of the cluster."""

import contextlib

import pytest
from confluent_kafka import KafkaException, Producer

from rig.steady_producer import QUICK_RETRIES


def test_a_broker_that_knows_no_topics_yet_does_not_deny_them(make_cluster, outcome):
    """A producer with records in its queue reaches a restarted broker before the controller does."""
    cluster = make_cluster(1, {"auto.create.topics.enable": "false"})
    topic, delivered = cluster.create_topic(), []
    # Only for so long after it has met a topic does librdkafka doubt a broker that denies it. That is 30 s by default.
    doubt = {"topic.metadata.propagation.max.ms": 1}
    producer = Producer({**QUICK_RETRIES, **doubt, "bootstrap.servers": cluster.bootstrap})
    producer.produce(topic.name, b"before")
    assert producer.flush(60) == 0
    cluster.broker.stop()
    producer.produce(topic.name, b"during", on_delivery=lambda error, _: delivered.append(not error))

    cluster.write_znode("/controller", {"version": 1, "brokerid": 9, "timestamp": "0"})
    cluster.broker.launch()
    cluster.broker.wait_for_output("] started")
    with contextlib.suppress(KafkaException):
        producer.list_topics(topic.name, 2)
    cluster.znodes.delete("/controller")
    producer.flush(60)

    outcome(
        "The records are delivered" if delivered == [True] else "The producer drops them", is_good=delivered == [True]
    )
    assert topic.values() == [b"before", b"during"]


@pytest.mark.odradek_only
def test_it_names_no_topic_beside_an_empty_list_of_brokers(make_cluster):
    """Or librdkafka would forget every broker that it knows."""
    cluster = make_cluster(start=False)
    cluster.write_znode("/controller", {"version": 1, "brokerid": 9, "timestamp": "0"})
    cluster.broker.launch()
    cluster.broker.wait_for_output("] started")
    answer = cluster.broker.call("Metadata", 9, topics=[{"name": "orders"}])
    assert (answer.brokers, answer.topics) == ([], [])
