"""A broker takes requests before any controller has told it of the cluster."""

from confluent_kafka import Producer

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
    assert producer.list_topics(topic.name, 60).topics[topic.name].error
    cluster.znodes.delete("/controller")
    producer.flush(60)

    outcome(
        "The records are delivered" if delivered == [True] else "The producer drops them", is_good=delivered == [True]
    )
    assert topic.values() == [b"before", b"during"]
