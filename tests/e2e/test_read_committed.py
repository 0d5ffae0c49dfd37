"""Transactions in a log that Kafka wrote."""

import confluent_kafka

from rig.topic import LATEST, list_offsets_request
from rig.waiting import wait_until

READ_COMMITTED = 1
ONE_REPLICA = {f"transaction.state.log.{name}": 1 for name in ("replication.factor", "min.isr", "num.partitions")}


def begin(cluster, name):
    producer = confluent_kafka.Producer({"bootstrap.servers": cluster.bootstrap, "transactional.id": name})
    producer.init_transactions(60)
    producer.begin_transaction()
    return producer


def write(producer, topic, value):
    producer.produce(topic.name, value.ljust(600), partition=0)
    assert producer.flush(60) == 0


def bounds(cluster, topic):
    """The high watermark, and the last stable offset as Fetch and as ListOffsets give it."""
    fetched = topic.fetch(isolation_level=READ_COMMITTED)
    request = list_offsets_request(topic.name, LATEST, isolation_level=READ_COMMITTED)
    listed = cluster.broker.call("ListOffsets", 5, **request).topics[0].partitions[0]
    return fetched.high_watermark, fetched.last_stable_offset, listed.offset


def consume_committed(cluster, topic):
    settings = {"bootstrap.servers": cluster.bootstrap, "group.id": "none", "enable.auto.commit": False}
    consumer = confluent_kafka.Consumer(settings | {"enable.partition.eof": True, "isolation.level": "read_committed"})
    consumer.assign([confluent_kafka.TopicPartition(topic.name, 0, 0)])
    values = []
    while not (message := consumer.poll(60)).error():
        values.append(message.value().strip())
    consumer.close()
    return values


def test_read_committed_sees_neither_aborted_nor_open_transactions(make_cluster, kafka, subject):
    cluster = make_cluster([kafka], ONE_REPLICA)
    topic = cluster.create_topic(config={"segment.bytes": 1000})
    aborting, committing = begin(cluster, "aborting"), begin(cluster, "committing")
    write(aborting, topic, b"aborted, segments before its marker")
    write(committing, topic, b"committed")
    write(aborting, topic, b"aborted")
    committing.commit_transaction(60)
    aborting.abort_transaction(60)
    wait_until(lambda: topic.offset_at(LATEST) == 5, "both markers")
    committing.begin_transaction()
    write(committing, topic, b"open")
    topic.write([b"behind the open one"])

    cluster.broker.swap(subject)
    topic.leader()

    assert bounds(cluster, topic) == (7, 5, 5)
    assert consume_committed(cluster, topic) == [b"committed"]
    assert topic.fetch().aborted_transactions is None
