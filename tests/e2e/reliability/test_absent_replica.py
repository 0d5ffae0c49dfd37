"""A replica is away while the others clean up the tombstones and markers that it has yet to see."""

import itertools

import pytest

from rig import control
from rig.records import CONTROL, Record
from rig.transactions import Transactor, committed_values
from rig.waiting import wait_until

SETTINGS = {"log.cleaner.backoff.ms": 100, "auto.leader.rebalance.enable": "false"}
COMPACTED = {"cleanup.policy": "compact", "delete.retention.ms": 200, "segment.ms": 100, "min.cleanable.dirty.ratio": 0}
KEYS = [b"key-%d" % number for number in range(50)]


def on_disk(topic, broker):
    while True:
        try:
            return topic.batches_on(broker)
        except FileNotFoundError:  # the cleaner has swapped a segment
            continue


def has_tombstones(batches):
    return any(record.value is None for each in batches for record in each.records)


def has_abort_marker(batches):
    return any(record.key == bytes(4) for each in batches if each.attributes & CONTROL for record in each.records)


def write_on_until(topic, holds, what):
    numbers = itertools.count()

    def holds_after_a_write():
        topic.write([Record(b"%d" % next(numbers), b"filler")])
        return holds()

    wait_until(holds_after_a_write, what)


def write_on_until_cleaned(topic, broker, is_still_there):
    """Until the broker's cleaner has removed it, or has said that it will not."""
    write_on_until(
        topic,
        lambda: not is_still_there(on_disk(topic, broker)) or "Keeping the tombstones" in broker.output(),
        f"the cleaner of {broker}",
    )


def let_lead(topic, broker, others):
    broker.start()
    topic.wait_for_isr([broker, *others])
    for other in others:
        other.stop()
    assert topic.leader() is broker


def revived_keys(topic):
    latest = {record.key: record.value for record in topic.read_all()}
    return sum(latest.get(key) is not None for key in KEYS)


def delete_keys_without(topic, away):
    topic.write([Record(b"value", key) for key in KEYS])
    away.stop()
    topic.write([Record(None, key) for key in KEYS])


def test_deleted_keys_stay_deleted(make_cluster, outcome):
    """A follower is away while 50 keys are deleted and the leader cleans. It comes back and leads."""
    cluster = make_cluster(2, SETTINGS)
    leader, away = cluster.brokers
    topic = cluster.create_topic(assignment=[[0, 1]], config=COMPACTED)
    delete_keys_without(topic, away)
    write_on_until_cleaned(topic, leader, has_tombstones)

    let_lead(topic, away, [leader])

    revived = revived_keys(topic)
    outcome(f"{revived} of 50 deleted keys are back", is_good=revived == 0)
    leader.start()
    wait_until(lambda: not has_tombstones(on_disk(topic, leader)), "the tombstones to go, with no further write")


def test_deleted_keys_stay_deleted_across_restarts_and_elections(make_cluster, outcome):
    """The same with three replicas, a restart and an election in between."""
    cluster = make_cluster(3, SETTINGS)
    first, second, away = cluster.brokers
    topic = cluster.create_topic(assignment=[[0, 1, 2]], config=COMPACTED)
    delete_keys_without(topic, away)
    second.restart()
    topic.wait_for_isr([first, second])
    write_on_until_cleaned(topic, second, has_tombstones)
    first.stop()

    let_lead(topic, away, [second])

    revived = revived_keys(topic)
    outcome(f"{revived} of 50 deleted keys are back", is_good=revived == 0)


def test_aborted_records_stay_aborted(make_cluster, outcome):
    """A follower is away while a transaction is aborted, the next commits, and the leader cleans. It then leads."""
    cluster = make_cluster(2, SETTINGS | {"transaction.state.log.replication.factor": 2})
    leader, away = cluster.brokers
    topic = cluster.create_topic(assignment=[[0, 1]], config=COMPACTED)
    producer = Transactor(cluster).init().write(topic, Record(b"aborted", b"one"))
    away.stop()
    producer.abort().write(topic, Record(b"committed", b"two")).commit()
    write_on_until_cleaned(topic, leader, has_abort_marker)

    let_lead(topic, away, [leader])

    is_shown = b"aborted" in committed_values(topic)
    outcome(f"the aborted record is {'shown as committed' if is_shown else 'hidden'}", is_good=not is_shown)
    assert b"committed" in committed_values(topic)


@pytest.mark.odradek_only
def test_a_follower_believes_zookeeper_and_not_metadata_that_is_behind(make_cluster):
    cluster = make_cluster(2, SETTINGS)
    follower = cluster.brokers[1]
    topic = cluster.create_topic(assignment=[[0, 1]], config=COMPACTED)
    # As a leader below protocol 2.7 writes it, up to a minute before it tells anyone.
    state = cluster.read_znode(control.state_path(topic))
    cluster.write_znode(control.state_path(topic), state | {"isr": [0]})
    topic.write([Record(None, b"key")])

    write_on_until_cleaned(topic, follower, has_tombstones)

    assert set(topic.describe(follower).partitions[0].isr_nodes) == {0, 1}
    assert has_tombstones(on_disk(topic, follower))


@pytest.mark.full
@pytest.mark.odradek_only
def test_deleted_keys_stay_deleted_on_a_java_follower(make_cluster, subject, kafka):
    cluster = make_cluster([subject, kafka], SETTINGS)
    leader, away = cluster.brokers
    topic = cluster.create_topic(assignment=[[0, 1]], config=COMPACTED)
    delete_keys_without(topic, away)
    write_on_until_cleaned(topic, leader, has_tombstones)

    let_lead(topic, away, [leader])

    assert revived_keys(topic) == 0
