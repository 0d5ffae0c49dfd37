"""How a follower's log comes to agree with its leader's."""

import pytest
from confluent_kafka import Consumer, TopicPartition

from rig.errors import Error
from rig.records import batch
from rig.replicas import (
    append_to,
    consume_from,
    high_watermark,
    log_end,
    log_start,
    stored_values,
    wait_until_healed,
    wait_until_identical,
)
from rig.stand_ins import StandInController
from rig.topic import fetch_request
from rig.waiting import wait_until

# Truncation by OffsetForLeaderEpoch before the first fetch, and by the answers to fetches.
WITH_EPOCHS = pytest.mark.parametrize("version", ["2.4", "3.9"])


@pytest.fixture
def pair(make_cluster):
    """Gives two brokers, and a topic that the first leads."""

    def make(version="3.9", settings=None, config=None):
        fixed = {
            "inter.broker.protocol.version": version,
            "log.message.format.version": version,
            "replica.fetch.wait.max.ms": 50,
            "auto.leader.rebalance.enable": "false",
            "controlled.shutdown.enable": "false",
        }
        cluster = make_cluster(2, {**fixed, **(settings or {})})
        return *cluster.brokers, cluster.create_topic(assignment=[[0, 1]], config=config)

    return make


def commit(topic, *values):
    """Returns once every replica knows that they are committed."""
    for value in values:
        end = topic.write([value]) + 1
    for broker in topic.cluster.brokers:
        wait_until(lambda broker=broker: high_watermark(broker, topic) == end, f"{broker} to learn the high watermark")


def epochs_on(broker, topic):
    lines = (broker.partition_directory(topic.name) / "leader-epoch-checkpoint").read_text().splitlines()
    return [tuple(map(int, line.split())) for line in lines[2:]]


@pytest.mark.parametrize("version", ["0.10.2", "0.11.0", "2.4", "3.9"])
def test_a_deposed_leader_drops_what_its_successor_lacks(pair, version):
    old, new, topic = pair(version)
    controller = StandInController(topic)
    commit(topic, b"a", b"b")

    controller.appoint(new, 1, told=[new])
    append_to(old, topic, b"lost", b"lost too")
    append_to(new, topic, b"c", b"d", b"e")
    assert high_watermark(old, topic) == 2
    controller.appoint(new, 1, told=[old])

    wait_until_identical([old, new], topic)
    assert stored_values(old, topic) == [b"a", b"b", b"c", b"d", b"e"]
    if version == "0.10.2":
        assert not (old.partition_directory(topic.name) / "leader-epoch-checkpoint").exists()


@WITH_EPOCHS
def test_replicas_that_each_missed_epochs_of_the_other_find_where_they_parted(pair, version):
    one, other, topic = pair(version)
    controller = StandInController(topic)
    commit(topic, b"shared")
    for epoch, broker in enumerate([other, one, other, one, other], start=1):
        controller.appoint(broker, epoch, told=[broker])
        append_to(broker, topic, *[b"epoch %d" % epoch] * epoch)
    expected = stored_values(other, topic)

    controller.appoint(other, 5, told=[one])

    wait_until_identical([one, other], topic)
    assert stored_values(one, topic) == expected
    one.stop()
    assert epochs_on(one, topic) == [(0, 0), (1, 1), (3, 2), (5, 5)]


@WITH_EPOCHS
def test_epochs_in_which_nothing_was_written_are_forgotten(pair, version):
    one, other, topic = pair(version)
    controller = StandInController(topic)
    commit(topic, b"a")
    controller.appoint(other, 1, told=[other])
    append_to(other, topic, b"b")
    controller.appoint(one, 2, told=[one])

    controller.appoint(other, 3, told=[other, one])
    append_to(other, topic, b"c")

    wait_until_identical([one, other], topic)
    one.stop()
    assert epochs_on(one, topic) == [(0, 0), (1, 1), (3, 2)]


@WITH_EPOCHS
def test_a_follower_that_missed_an_election_checks_its_log_though_the_leader_is_the_same(pair, version):
    leader, follower, topic = pair(version)
    controller = StandInController(topic)
    commit(topic, b"lost in an unclean election")
    third = topic.cluster.add_broker(leader.distribution)
    third.start()
    three = {"replicas": [0, 1, 2], "isr": [0, 1, 2]}

    controller.leader_and_isr(third, third.id, 1, three | {"is_new": True})
    append_to(third, topic, b"a", b"b")
    controller.leader_and_isr(leader, third.id, 1, three)
    wait_until_identical([leader, third], topic)
    for broker in (leader, follower):
        controller.leader_and_isr(broker, leader.id, 2, three)

    wait_until_identical([leader, follower], topic)
    assert stored_values(follower, topic) == [b"a", b"b"]


@WITH_EPOCHS
def test_a_restarted_follower_keeps_what_is_above_its_saved_high_watermark(pair, version):
    leader, follower, topic = pair(version, {"replica.high.watermark.checkpoint.interval.ms": 3_600_000})
    commit(topic, b"a", b"b")
    follower.kill()
    # With the leader frozen, only its own high watermark could tell the follower where to cut.
    leader.pause()
    topic.cluster.expire_registration(follower)
    topic.cluster.znodes.retry(depose, topic.cluster, leader)
    follower.start()
    wait_until(lambda: log_end(follower, topic) >= 0, "the follower to get its role")

    assert stored_values(follower, topic) == [b"a", b"b"]
    leader.resume()
    wait_until_healed(topic)
    assert "Truncating" not in follower.output() or not follower.distribution.is_odradek


def depose(cluster, broker):
    if (cluster.read_znode("/controller") or {}).get("brokerid") == broker.id:
        cluster.znodes.delete("/controller")


@pytest.mark.odradek_only
def test_without_epochs_a_follower_cuts_nothing_while_its_leader_stays_the_same(pair):
    leader, follower, topic = pair("0.10.2", {"replica.fetch.wait.max.ms": 20_000})
    topic.write([b"acknowledged, but above the follower's high watermark"])

    StandInController(topic).appoint(leader, 1, told=[leader, follower])
    topic.write([b"next"])

    assert "Truncating" not in follower.output()


@pytest.mark.parametrize("version", ["0.10.2", "3.9"])
def test_a_follower_behind_the_start_of_the_log_starts_afresh(pair, version):
    settings = {"log.retention.check.interval.ms": 50, "log.initial.task.delay.ms": 0}
    leader, follower, topic = pair(version, settings, {"segment.bytes": 1024})
    commit(topic, b"old")
    follower.stop()
    topic.wait_for_isr([leader])
    for _ in range(5):
        topic.write([bytes(600)])
    topic.cluster.set_topic_config(topic.name, {"segment.bytes": 1024, "retention.bytes": 1200})
    wait_until(lambda: log_start(leader, topic) == 4, "retention to remove the start of the log")

    follower.start()

    wait_until_healed(topic)
    assert (log_start(follower, topic), log_end(follower, topic)) == (4, 6)
    leader.stop()
    assert topic.leader() is follower
    assert topic.write([b"new"]) == 6


def test_a_new_leader_knows_the_retry_of_a_batch_that_it_copied(pair):
    leader, follower, topic = pair()
    records = batch([b"once"], producer_id=7, producer_epoch=0, base_sequence=0)
    assert topic.produce(records).error_code == Error.NONE

    leader.stop()
    assert topic.leader() is follower
    retried = topic.produce(records)

    assert (retried.error_code, retried.base_offset) == (Error.NONE, 0)
    assert topic.values() == [b"once"]


def test_a_batch_larger_than_the_fetch_limits_is_copied(pair):
    _, _, topic = pair(settings={"replica.fetch.max.bytes": 100, "replica.fetch.response.max.bytes": 200})

    commit(topic, bytes(50_000), bytes(50_000))

    wait_until_healed(topic)


@pytest.mark.odradek_only
def test_a_stream_of_new_topics_leaves_no_abandoned_sessions_at_the_leader(pair):
    leader, follower, topic = pair(
        settings={"max.incremental.fetch.session.cache.slots": 3, "replica.fetch.wait.max.ms": 20_000}
    )

    for _ in range(10):
        topic.cluster.create_topic(assignment=[[0, 1]])
    topic.write([b"a"])

    opened = leader.call("Fetch", 12, **fetch_request(topic.name, 1, replica_id=follower.id, session_epoch=0))
    assert opened.session_id != 0


def test_the_high_watermark_of_a_partition_with_no_leader_is_still_saved(pair):
    leader, follower, topic = pair()
    commit(topic, b"a", b"b")
    follower.stop()
    topic.wait_for_isr([leader])
    leader.stop()

    follower.start()
    follower.stop()

    assert f"{topic.name} 0 2" in (follower.data / "replication-offset-checkpoint").read_text().splitlines()


@pytest.fixture
def two_racks(make_cluster):
    """Gives a leader in the rack "far", a follower in the rack "near", and their topic."""

    def make(follower_settings=None):
        settings = {
            "replica.selector.class": "org.apache.kafka.common.replica.RackAwareReplicaSelector",
            "replica.fetch.wait.max.ms": 50,
        }
        cluster = make_cluster(2, settings, start=False)
        leader, follower = cluster.brokers
        leader.settings["broker.rack"] = "far"
        follower.settings |= {"broker.rack": "near", **(follower_settings or {})}
        cluster.start()
        return leader, follower, cluster.create_topic(assignment=[[0, 1]])

    return make


def test_a_consumer_reads_from_the_follower_in_its_rack(two_racks):
    leader, follower, topic = two_racks()
    commit(topic, b"a", b"b")
    redirected = consume_from(leader, topic, rack_id="near")
    assert (redirected.preferred_read_replica, redirected.records) == (follower.id, b"")

    settings = {"group.id": "unused", "enable.auto.commit": False, "client.rack": "near"}
    with Consumer({"bootstrap.servers": topic.cluster.bootstrap, **settings}) as consumer:
        consumer.assign([TopicPartition(topic.name, 0, 0)])
        assert [message.value() for message in consumer.consume(2, timeout=60)] == [b"a", b"b"]


def test_no_consumer_is_sent_to_a_follower_for_what_its_retention_has_removed(two_racks):
    retention = {"log.retention.check.interval.ms": 50, "log.initial.task.delay.ms": 0}
    leader, follower, topic = two_racks({**retention, "log.retention.ms": 1000, "replica.lag.time.max.ms": 400})
    commit(topic, b"a")

    wait_until(lambda: log_start(follower, topic) == 1, "the follower's retention")

    wait_until(lambda: consume_from(leader, topic, rack_id="near").records, "the leader to serve the record itself")


@pytest.mark.odradek_only
def test_a_follower_with_epochs_follows_a_leader_whose_message_format_has_none(make_cluster):
    """As while the format is being raised, one broker at a time."""
    cluster = make_cluster(2, {"inter.broker.protocol.version": "2.8", "controlled.shutdown.enable": "false"}, False)
    raised, behind = cluster.brokers
    behind.settings["log.message.format.version"] = "0.10.2"
    cluster.start()
    topic = cluster.create_topic(assignment=[[0, 1]])
    controller = StandInController(topic)
    commit(topic, b"a")
    controller.appoint(behind, 1, told=[behind])
    append_to(raised, topic, b"lost")
    append_to(behind, topic, b"b", b"c")

    controller.appoint(behind, 1, told=[raised])

    wait_until_identical(cluster.brokers, topic)
    assert stored_values(raised, topic) == [b"a", b"b", b"c"]
