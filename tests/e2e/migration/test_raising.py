"""The protocol version is raised by a rolling restart, under load."""

import base64
import itertools

import pytest

from e2e.clients.drivers import BEFORE_ZSTD, CLIENTS, PARTITIONS, Driver, stored
from rig.control import topic_path
from rig.errors import Error
from rig.groups import Group
from rig.records import Record, record_set
from rig.releases import RELEASES
from rig.replicas import wait_until_identical
from rig.rolling import ROLLING_SETTINGS, bring_back, move_controller, partitions, restore_preferred_leaders
from rig.steady_consumer import SteadyConsumer
from rig.steady_producer import SteadyProducer
from rig.tenants import ROTATIONS, Bookmarks, Transactions
from rig.waiting import wait_until


def assert_topics_have_ids(cluster):
    for topic, index, replicas in partitions(cluster):
        topic_id = cluster.read_znode(topic_path(topic))["topic_id"]
        for broker in (cluster.brokers[number] for number in replicas):
            on_disk = (broker.partition_directory(topic.name, index) / "partition.metadata").read_text()
            assert on_disk == f"version: 0\ntopic_id: {topic_id}"
            assert topic.describe(broker).topic_id.bytes == base64.urlsafe_b64decode(topic_id + "==")
    assert cluster.read_znode("/feature") == {"version": 2, "status": 1, "features": {}}


def create_archive(cluster, magic, format_name):
    topic = cluster.create_topic(assignment=ROTATIONS[:2], config={"message.format.version": format_name})
    for partition, codec in itertools.product(PARTITIONS, BEFORE_ZSTD):
        records = [Record(f"{codec} {number}".encode(), b"old") for number in range(3)]
        assert topic.produce(record_set(magic, records, codec), partition, version=2).error_code == Error.NONE
    assert {each.magic for each in topic.batches_on(cluster.broker)} == {magic}
    return topic


@pytest.mark.full
def test_a_cluster_of_kafka_0_10_2_ends_up_serving_transactions_and_the_newest_client(
    make_java_cluster, subject, cleanup, tmp_path
):
    cluster = make_java_cluster(RELEASES["0.10.2"])
    archives = [create_archive(cluster, 0, "0.9.0"), create_archive(cluster, 1, "0.10.2")]
    old_entries = [stored(topic) for topic in archives]
    stream = cluster.create_topic(assignment=ROTATIONS)
    bookmarks = Bookmarks(stream)
    restore_preferred_leaders(cluster)
    bookmarks.check()

    # No broker may write format 2 until every follower fetches at a version that carries it.
    steps = [
        {},
        {"inter.broker.protocol.version": "2.8", "log.message.format.version": "0.10.2"},
        {"inter.broker.protocol.version": "3.9", "log.message.format.version": None},
    ]
    with (
        SteadyConsumer(stream, Group(cluster)) as consumer,
        SteadyProducer(stream, idempotent=False, is_gentle=True) as producer,
    ):
        for settings, broker in itertools.product(steps, cluster.brokers):
            broker.settings |= settings
            bring_back(cluster, broker, subject)
            producer.wait_for_more_acks()
            consumer.wait_until_committed(producer.ends())
            bookmarks.check()
    producer.assert_all_is_stored()
    assert_topics_have_ids(cluster)

    transactions = Transactions(cluster)
    transactions.check()
    transactions.end()

    newest = Driver(CLIENTS["java-4.1"], CLIENTS["java-4.1"].build(tmp_path))
    for topic, old in zip(archives, old_entries, strict=True):
        newest.produce(topic, "zstd", [(b"new", b"%d" % number) for number in range(5)])
        reader = newest.consume(topic, "newest")
        cleanup.callback(reader.close)
        reader.wait_for(len(old) + 5)
        assert [entry for entry in reader.finish() if entry.key != b"new"] == old
    for topic, index, replicas in partitions(cluster):
        wait_until_identical([cluster.brokers[number] for number in replicas], topic, index)


@pytest.mark.odradek_only
@pytest.mark.parametrize("old_version", ["0.10.2", pytest.param("2.7", marks=pytest.mark.full)])
def test_a_raise_in_one_step_loses_nothing_whichever_version_the_controller_speaks(make_cluster, subject, old_version):
    cluster = make_cluster(3, ROLLING_SETTINGS | {"inter.broker.protocol.version": old_version})
    topic = cluster.create_topic(assignment=ROTATIONS)
    with SteadyProducer(topic, idempotent=False) as producer:
        for broker in cluster.brokers:
            broker.settings["inter.broker.protocol.version"] = "3.9"
            bring_back(cluster, broker, subject)
            for controller in (broker, cluster.brokers[-1]):
                move_controller(cluster, controller)
                producer.wait_for_more_acks()
    producer.assert_all_is_stored()
    assert_topics_have_ids(cluster)

    def records_on(broker, index):
        return [(record.offset, record.value) for each in topic.batches_on(broker, index) for record in each.records]

    wait_until(
        lambda: all(
            records_on(broker, at) == records_on(cluster.broker, at) for broker in cluster.brokers for at in range(3)
        ),
        "the replicas to hold the same records",
    )
