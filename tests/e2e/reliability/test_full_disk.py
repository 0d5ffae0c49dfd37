"""A log directory on a small tmpfs runs out of room."""

import contextlib

import pytest

from rig.cluster import unique_name
from rig.disks import SmallDisk
from rig.errors import Error
from rig.groups import Group, Member, stabilise
from rig.records import Record, batch
from rig.replicas import log_end, produce_to
from rig.sandbox import why_no_sandbox
from rig.topic import EARLIEST, LATEST, produce_request
from rig.transactions import Transactor, committed_values
from rig.waiting import wait_until

SETTINGS = {
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.num.partitions": 1,
    "log.index.size.max.bytes": 4096,
    "log.segment.bytes": 2 << 20,
    "log.cleaner.backoff.ms": 100,
    "replica.lag.time.max.ms": 2000,
    "replica.fetch.backoff.ms": 100,
}
CHUNK = bytes(300_000)


@pytest.fixture
def small_disk(cleanup):
    if reason := why_no_sandbox():
        pytest.skip(reason)

    def make(broker):
        return cleanup.enter_context(contextlib.closing(SmallDisk(broker, "size=16m,nr_inodes=400")))

    return make


@pytest.fixture
def cramped(make_cluster, small_disk):
    """A cluster of one, and its disk."""
    cluster = make_cluster(1, SETTINGS, start=False)
    disk = small_disk(cluster.broker)
    disk.start_broker()
    return cluster, disk


def fill(broker, topic):
    """Returns how many chunks were acknowledged."""
    for count in range(100):
        with contextlib.suppress(OSError):
            if (code := produce_to(broker, topic, CHUNK).error_code) == Error.NONE:
                continue
            assert code == Error.KAFKA_STORAGE_ERROR
        return count
    raise AssertionError("the disk never filled")


def accepts(topic):
    return topic.produce(batch([b"more"])).error_code == Error.NONE


def exhaust(disk, topic):
    """Another program takes the broker's reserve too, as soon as that is released."""
    disk.take_all_room()
    assert produce_to(disk.broker, topic, CHUNK).error_code == Error.KAFKA_STORAGE_ERROR
    disk.take_all_room()


def test_a_full_disk_serves_reads_and_recovers(cramped, outcome):
    """A producer fills the only log directory. The operator then deletes a topic."""
    cluster, _ = cramped
    broker, kept, flooded = cluster.broker, cluster.create_topic(), cluster.create_topic()
    kept.write([b"kept"])
    acknowledged = fill(broker, flooded)
    wait_until(lambda: not broker.running() or "is full" in broker.output(), "the broker to react")
    if not broker.running():
        outcome(f"the broker exits with status {broker.wait_for_exit()}", is_good=False)

    assert flooded.values() == [CHUNK] * acknowledged
    assert not accepts(kept)
    flooded.delete()
    wait_until(lambda: accepts(kept), "writes to be taken again", 30)  # sooner than file.delete.delay.ms

    outcome("writes are refused and reads served, and writes resume after the deletion", is_good=True)
    assert kept.values() == [b"kept", b"more"]


@pytest.mark.odradek_only
def test_batches_in_flight_behind_a_refused_one_are_not_called_out_of_order(cramped):
    """Or librdkafka would take a new epoch, and write twice what is unanswered in other partitions."""
    cluster, _ = cramped
    topic, flooded = cluster.create_topic(), cluster.create_topic()
    with cluster.broker.connect() as connection:

        def send(*sequences):
            batches = (batch([b"%d" % n], producer_id=7, producer_epoch=0, base_sequence=n) for n in sequences)
            answers = (connection.call("Produce", **produce_request(topic.name, each)) for each in batches)
            return [answer.responses[0].partition_responses[0].error_code for answer in answers]

        assert send(0) == [Error.NONE]
        fill(cluster.broker, flooded)
        assert send(1, 2, 3, 1, 2, 3) == [Error.KAFKA_STORAGE_ERROR] * 6
        flooded.delete()
        cluster.broker.wait_for_output("has room again")
        assert send(4, 5, 6) == [Error.KAFKA_STORAGE_ERROR] * 2 + [Error.OUT_OF_ORDER_SEQUENCE_NUMBER]
        assert send(1, 2) == [Error.NONE] * 2
    assert topic.values() == [b"0", b"1", b"2"]


@pytest.mark.odradek_only
def test_a_refusal_is_not_held_against_a_producer_that_has_gone_on_elsewhere(cluster):
    name = unique_name()
    first, second, third = (batch([b"x"], producer_id=7, producer_epoch=0, base_sequence=n) for n in range(3))
    with cluster.broker.connect() as connection:

        def send(records):
            return connection.call("Produce", **produce_request(name, records)).responses[0].partition_responses[0]

        assert send(first).error_code == Error.UNKNOWN_TOPIC_OR_PARTITION
        topic = cluster.create_topic(name)
        assert [topic.produce(each).base_offset for each in (first, second)] == [0, 1]
        assert send(third).base_offset == 2


@pytest.mark.odradek_only
@pytest.mark.threads
def test_groups_transactions_and_new_topics_live_on_the_reserve(cramped):
    cluster, _ = cramped
    topic, paid, group = cluster.create_topic(), cluster.create_topic(), Group(cluster)
    producer = Transactor(cluster).init().write(paid, b"paid")
    fill(cluster.broker, topic)

    producer.commit()
    with contextlib.closing(Member(group)) as member:
        stabilise(member)
        assert member.commit({(topic.name, 0): 7}) == [Error.NONE]
    late = cluster.create_topic()

    assert committed_values(paid) == [b"paid"]
    assert group.offsets() == {(topic.name, 0): 7}
    assert not accepts(late)
    cluster.set_topic_config(topic.name, {"retention.bytes": 3 << 20})
    wait_until(lambda: accepts(late), "retention to make room", 25)  # before its first regular check
    assert topic.offset_at(EARLIEST) > 0


@pytest.mark.odradek_only
def test_with_no_room_at_all_a_broker_restarts_takes_new_partitions_and_recovers(cramped):
    cluster, disk = cramped
    broker, group = cluster.broker, Group(cluster)
    topic = cluster.create_topic(config={"index.interval.bytes": 1, "segment.bytes": 400_000})
    compacted = cluster.create_topic(config={"cleanup.policy": "compact", "segment.bytes": 100})
    producer = Transactor(cluster).init()
    producer.write(topic, CHUNK).abort().write(topic, CHUNK).commit().write(topic, b"undecided")
    group.commit({(topic.name, 0): 1})
    for value in (b"1", b"2", b"3"):
        compacted.write([Record(value, b"key")])
    end = topic.offset_at(LATEST)

    exhaust(disk, topic)
    broker.kill()
    cluster.expire_registration(broker)
    for stop in (broker.stop, lambda: None):
        disk.take_all_room()
        disk.start_broker()
        assert topic.offset_at(LATEST) == end
        assert group.offsets() == {(topic.name, 0): 1}
        assert not accepts(topic)
        stop()
    disk.take_all_room()
    late = cluster.create_topic()
    assert (late.values(), accepts(late)) == ([], False)
    assert not (disk.path / f"{late.name}-0").exists()
    assert producer.try_end(False) != Error.NONE

    disk.give_room_back()

    wait_until(lambda: accepts(late), "writes to be taken again")
    producer.abort()
    group.commit({(topic.name, 0): 2})
    assert committed_values(topic) == [CHUNK]
    assert compacted.values()[-1] == b"3"
    assert (disk.path / f"{late.name}-0" / "partition.metadata").exists()
    assert "offline" not in broker.output()


@pytest.mark.odradek_only
def test_a_full_follower_leaves_the_isr_and_comes_back(make_cluster, small_disk):
    cluster = make_cluster(2, SETTINGS, start=False)
    leader, follower = cluster.brokers
    disk = small_disk(follower)
    leader.start()
    disk.start_broker()
    topic = cluster.create_topic(assignment=[[0, 1]])
    topic.write([b"first"])

    disk.take_all_room()
    for _ in range(5):
        topic.write([CHUNK])
    topic.wait_for_isr([leader])
    disk.give_room_back()

    topic.wait_for_isr([leader, follower])
    assert log_end(follower, topic) == 6
    leader.stop()
    assert topic.values() == [b"first"] + [CHUNK] * 5


@pytest.mark.full
@pytest.mark.odradek_only
def test_kafka_starts_on_a_directory_that_was_full(cramped, kafka):
    cluster, disk = cramped
    topic = cluster.create_topic()
    topic.write([b"one"])
    exhaust(disk, topic)
    cluster.broker.stop()
    disk.give_room_back()

    cluster.broker.distribution = kafka
    disk.start_broker()

    assert topic.write([b"two"]) == 1
    assert topic.values() == [b"one", b"two"]
