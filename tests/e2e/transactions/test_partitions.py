"""Transactions as partitions and groups see them, across brokers, crashes and changes of leader."""

from pathlib import Path

import pytest

from rig.errors import Error
from rig.groups import Group, commit_topics, error_codes
from rig.records import TRANSACTIONAL, batch
from rig.topic import fetch_request, produce_request
from rig.transactions import READ_COMMITTED, Transactor, committed_values, is_stable, marker
from rig.waiting import wait_until

ONE_COORDINATOR = {"transaction.state.log.num.partitions": 1, "offsets.topic.num.partitions": 1}


@pytest.fixture
def cluster(make_cluster):
    return make_cluster(2, ONE_COORDINATOR)


@pytest.fixture
def producer(cluster):
    return Transactor(cluster).init()


@pytest.fixture
def other(cluster, producer):
    """The broker that is not the transaction coordinator."""
    (broker,) = set(cluster.brokers) - {producer.coordinator()}
    return broker


def has_unread_request(broker):
    sockets = [
        line.split() for name in ("tcp", "tcp6") for line in Path("/proc/net", name).read_text().splitlines()[1:]
    ]
    return any(each[1].endswith(f":{broker.port:04X}") and int(each[4].split(":")[1], 16) for each in sockets)


def commit_offset(producer, group, topic, offset):
    def attempt():
        body = {"topics": commit_topics({(topic.name, 0): offset}), **producer.claim}
        return error_codes(group.call("TxnOffsetCommit", **body))[0]

    producer.add_offsets(group.id)
    assert producer.settled(attempt) == Error.NONE


@pytest.mark.threads
def test_a_write_that_its_abort_overtakes_leaves_nothing_hanging(cluster, producer, other, cleanup):
    topic = cluster.create_topic(assignment=[[other.id]])
    coordinator = producer.add(topic).coordinator()
    claim = {"producer_id": producer.producer_id, "producer_epoch": producer.epoch}
    records = batch([b"late"], attributes=TRANSACTIONAL, base_sequence=0, **claim)
    connection = other.connect()
    cleanup.callback(connection.close)

    coordinator.pause()
    connection.send("Produce", 8, **produce_request(topic.name, records, transactional_id=producer.id))
    wait_until(lambda: has_unread_request(coordinator), "the leader to ask the coordinator")
    other.call("WriteTxnMarkers", markers=[marker(producer.producer_id, producer.epoch, topic.name)])
    coordinator.resume()

    assert connection.receive().responses[0].partition_responses[0].error_code == Error.INVALID_TXN_STATE
    assert is_stable(topic)
    assert len(topic.batches_on(other)) == 1


def test_a_leader_asks_another_broker_and_has_the_producer_wait_while_that_is_away(cluster, producer, other):
    topic = cluster.create_topic(assignment=[[other.id], [other.id]])
    assert producer.try_write(topic, b"outside") == Error.TRANSACTION_ABORTABLE
    coordinator = producer.write(topic, b"first").add(topic, 1).coordinator()

    coordinator.stop()
    wait_until(lambda: cluster.controller() is other, "the other broker to take over")
    assert producer.try_write(topic, b"second") == Error.NONE
    assert producer.try_write(topic, b"elsewhere", 1) == Error.NOT_ENOUGH_REPLICAS
    coordinator.start()
    producer.write(topic, b"elsewhere", 1).commit()
    assert [committed_values(topic, index) for index in (0, 1)] == [[b"first", b"second"], [b"elsewhere"]]


def test_a_follower_that_takes_over_knows_what_was_aborted_and_what_is_open(cluster, producer, other):
    coordinator = producer.coordinator()
    topic = cluster.create_topic(assignment=[[other.id, coordinator.id]])
    producer.write(topic, b"aborted").abort().write(topic, b"committed").commit().write(topic, b"open")

    other.stop()
    topic.leader(other_than=other)
    assert topic.fetch(isolation_level=READ_COMMITTED).last_stable_offset == 4
    producer.abort()
    assert committed_values(topic) == [b"committed"]


def test_recovery_rebuilds_the_aborted_list_and_the_open_offsets(make_cluster):
    cluster = make_cluster(1, ONE_COORDINATOR)
    topic, group = cluster.create_topic(config={"segment.bytes": 200}), Group(cluster)
    producer = Transactor(cluster).init()
    for offset, value, end in [(1, b"aborted", producer.abort), (2, b"committed", producer.commit)] * 2:
        commit_offset(producer.write(topic, value), group, topic, offset)
        end()
    commit_offset(producer.write(topic, b"open"), group, topic, 3)

    cluster.broker.kill()
    directory = cluster.broker.partition_directory(topic.name, 0)
    for derived in [*directory.glob("*.txnindex"), *directory.glob("*.snapshot")]:
        derived.unlink()
    (directory.parent / "recovery-point-offset-checkpoint").unlink(missing_ok=True)
    cluster.expire_registration(cluster.broker)
    cluster.broker.start()

    assert not is_stable(topic)
    assert group.offsets() == {(topic.name, 0): 2}
    producer.commit().wait_for("CompleteCommit")
    assert committed_values(topic) == [b"committed", b"committed", b"open"]
    assert group.offsets() == {(topic.name, 0): 3}


def test_a_fenced_producers_commit_does_not_take_its_successors_offset_with_it(make_cluster):
    """Kafka forgets the offset, until it next loads the group."""
    cluster = make_cluster(1, ONE_COORDINATOR)
    topic, group = cluster.create_topic(), Group(cluster)
    producer = Transactor(cluster).init().init()
    commit_offset(producer, group, topic, 5)
    late = {"topics": commit_topics({(topic.name, 0): 1}), **producer.claim, "producer_epoch": 0}
    assert error_codes(group.call("TxnOffsetCommit", **late)) == [Error.INVALID_PRODUCER_EPOCH]
    producer.commit().wait_for("CompleteCommit")
    assert group.offsets() == {(topic.name, 0): 5}


def test_a_write_under_an_epoch_that_was_never_given_cannot_keep_its_transaction_open(make_cluster):
    cluster = make_cluster(1, ONE_COORDINATOR)
    topic, producer = cluster.create_topic(), Transactor(cluster).init()
    producer.write(topic, b"first")
    claim = {"producer_id": producer.producer_id, "producer_epoch": producer.epoch + 5}
    records = batch([b"ahead"], attributes=TRANSACTIONAL, base_sequence=0, **claim)
    assert topic.produce(records, transactional_id=producer.id).error_code == Error.INVALID_PRODUCER_EPOCH
    producer.commit()
    assert committed_values(topic) == [b"first"]


def test_a_commit_ends_the_wait_of_a_fetch_that_wants_more_than_a_marker(make_cluster, cleanup):
    cluster = make_cluster(1, ONE_COORDINATOR)
    topic, producer = cluster.create_topic(), Transactor(cluster).init()
    producer.write(topic, b"x" * 2000)
    connection = cluster.broker.connect()
    cleanup.callback(connection.close)
    patient = {"isolation_level": READ_COMMITTED, "min_bytes": 1000, "max_wait_ms": 3_600_000}
    connection.send("Fetch", 11, **fetch_request(topic.name, **patient))
    wait_until(lambda: not has_unread_request(cluster.broker), "the broker to take the fetch")
    producer.commit()
    assert connection.receive().responses[0].partitions[0].last_stable_offset == 2
