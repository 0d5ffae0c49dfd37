"""One broker coordinates transactions: their epochs, their timeouts, and what it makes of its log after a restart."""

import contextlib

import pytest

from rig.cluster import Cluster, unique_name
from rig.errors import Error
from rig.groups import encode_format
from rig.idempotent import IdempotentWriter
from rig.records import Record, batch, now_ms
from rig.transactions import STATE_TOPIC, STATES, Transactor, committed_values
from rig.waiting import wait_until

HOUR_MS = 3_600_000
SETTINGS = {
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.load.buffer.size": 100,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 50,
    "transaction.remove.expired.transaction.cleanup.interval.ms": 50,
    "transaction.max.timeout.ms": 600_000,
    "transactional.id.expiration.ms": HOUR_MS,
    "producer.id.expiration.ms": HOUR_MS,
    "producer.id.expiration.check.interval.ms": 50,
}


@pytest.fixture(scope="module")
def module_cluster(tmp_path_factory, zookeeper, subject):
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"), zookeeper, [subject], SETTINGS)) as shared:
        shared.start()
        yield shared


@pytest.fixture
def cluster(watch, module_cluster):
    return watch(module_cluster)


@pytest.fixture
def topic(cluster):
    return cluster.create_topic(partitions=2)


@pytest.fixture
def producer(cluster):
    return Transactor(cluster).init()


def stored(producer, state, topic=None, version=0, age_ms=0, **fields):
    """A record of the state topic, as if some coordinator had written it that long ago."""
    value = {
        "producer_id": producer.producer_id,
        "producer_epoch": producer.epoch,
        "transaction_timeout_ms": producer.timeout_ms,
        "transaction_status": STATES.index(state),
        "transaction_partitions": topic and [{"topic": topic.name, "partition_ids": [0]}],
        "transaction_last_update_timestamp_ms": now_ms() - age_ms,
        "transaction_start_timestamp_ms": now_ms() - age_ms,
    }
    key = encode_format("TransactionLogKey", 0, transactional_id=producer.id)
    return Record(encode_format("TransactionLogValue", version, **value | fields), key)


def restart_with(cluster, *records):
    """Puts the records at the end of the state topic first."""
    directory = cluster.broker.partition_directory(STATE_TOPIC)
    cluster.broker.stop()
    last = cluster.topic(STATE_TOPIC).batches_on(cluster.broker)[-1]
    with max(directory.glob("*.log")).open("ab") as segment:
        segment.write(batch(records, base_offset=last.last_offset + 1))
    cluster.broker.start()


def test_a_newcomer_fences_the_old_producer_and_aborts_its_transaction(cluster, topic, producer):
    producer.write(topic, b"old")
    newcomer = Transactor(cluster, producer.id).init()

    assert producer.try_write(topic, b"late") == Error.INVALID_PRODUCER_EPOCH
    assert [producer.try_add(topic, 1), producer.try_end(True)] == [Error.PRODUCER_FENCED] * 2
    newcomer.write(topic, b"new").commit()
    assert committed_values(topic) == [b"new"]


@pytest.mark.odradek_only
def test_a_fenced_producer_cannot_abort_its_successors_transaction(cluster, topic, producer):
    successor = Transactor(cluster, producer.id).init().write(topic, b"paid")
    before = producer.records()

    assert producer.try_init(bumps=True) == Error.PRODUCER_FENCED
    assert producer.records() == before
    successor.commit()


@pytest.mark.threads
@pytest.mark.odradek_only
def test_transactions_back_to_back_are_never_told_to_back_off(topic, producer):
    with producer.coordinator().connect() as connection:
        fields = producer.claim | {"topics": [{"name": topic.name, "partitions": [0, 1]}]}
        for _ in range(100):
            connection.send("AddPartitionsToTxn", 3, **{f"v3_and_below_{name}": v for name, v in fields.items()})
            connection.send("EndTxn", 3, committed=True, **producer.claim)
        for _ in range(100):
            (added,) = connection.receive().results_by_topic_v3_and_below
            assert [each.partition_error_code for each in added.results_by_partition] == [Error.NONE] * 2
            assert connection.receive().error_code == Error.NONE
    producer.wait_for("CompleteCommit")
    assert len(topic.read_all(1)) == 100


def test_a_transaction_that_times_out_is_aborted_and_its_producer_fenced(cluster, topic, producer):
    producer.write(topic, b"patient", 1)
    hasty = Transactor(cluster, timeout_ms=2000).init().write(topic, b"abandoned")

    assert committed_values(topic) == []
    assert hasty.try_end(True) == Error.PRODUCER_FENCED
    producer.commit()


def test_a_timeout_above_the_maximum_is_refused_and_leaves_no_trace(cluster):
    greedy = Transactor(cluster, timeout_ms=SETTINGS["transaction.max.timeout.ms"] + 1)
    assert greedy.try_init() == Error.INVALID_TRANSACTION_TIMEOUT
    assert greedy.describe().error_code == Error.TRANSACTIONAL_ID_NOT_FOUND
    assert greedy.records() == []


def test_a_saved_id_and_epoch_commit_after_a_restart_and_may_commit_again(cluster, topic, producer):
    producer.write(topic, b"checkpointed")
    cluster.broker.restart()
    topic.leader()

    producer.commit().wait_for("CompleteCommit")
    cluster.broker.restart()

    producer.commit()
    assert committed_values(topic) == [b"checkpointed"]
    assert len(topic.read_all()) == 2


def test_a_producer_that_has_lost_its_sequence_goes_on_with_a_bumped_epoch(topic, producer):
    producer.write(topic, b"first").commit().write(topic, b"aborted").abort()
    producer_id = producer.producer_id

    producer.init(bumps=True).write(topic, b"second").commit()

    assert (producer.producer_id, producer.epoch) == (producer_id, 1)
    assert committed_values(topic) == [b"first", b"second"]


def test_a_marker_keeps_a_producer_of_old_records_from_expiring(cluster, topic, producer):
    def known():
        wanted = [{"name": topic.name, "partition_indexes": [0]}]
        (partition,) = cluster.broker.call("DescribeProducers", topics=wanted).topics[0].partitions
        return [each.producer_id for each in partition.active_producers]

    old = Record(b"replayed", timestamp=now_ms() - 2 * HOUR_MS)
    producer.write(topic, old).commit().wait_for("CompleteCommit")
    unmarked = IdempotentWriter(topic)
    unmarked.write([old])

    wait_until(lambda: unmarked.id not in known(), "the producer without a marker to expire")
    assert known() == [producer.producer_id]


def test_an_exhausted_epoch_takes_a_new_producer_id(cluster, topic):
    bumping, fenced = Transactor(cluster).init(), Transactor(cluster).init()
    old_ids = [bumping.producer_id, fenced.producer_id]
    bumping.epoch = fenced.epoch = 32766
    restart_with(cluster, stored(bumping, "Empty"), stored(fenced, "Empty"))
    fenced.write(topic, b"in the last epoch")

    asking_again = Transactor(cluster, bumping.id)
    asking_again.producer_id, asking_again.epoch = bumping.producer_id, bumping.epoch
    assert bumping.init(bumps=True).claim == asking_again.init(bumps=True).claim
    newcomer = Transactor(cluster, fenced.id).init()

    assert (bumping.epoch, newcomer.epoch) == (0, 0)
    assert len({*old_ids, bumping.producer_id, newcomer.producer_id}) == 4
    assert fenced.try_end(True) == Error.INVALID_PRODUCER_ID_MAPPING
    assert committed_values(topic) == []


def test_an_idle_id_expires_but_not_one_with_an_open_transaction(cluster, topic):
    idle, recent, busy = (Transactor(cluster).init() for _ in range(3))
    still_open = stored(busy, "Ongoing", topic, age_ms=2 * HOUR_MS, transaction_start_timestamp_ms=now_ms())
    restart_with(cluster, stored(idle, "Empty", age_ms=2 * HOUR_MS), stored(recent, "Empty"), still_open)

    wait_until(lambda: idle.describe().error_code == Error.TRANSACTIONAL_ID_NOT_FOUND, "the idle id to expire")
    assert idle.records()[-1] is None
    cluster.broker.restart()

    assert idle.settled(idle.try_add, topic) == Error.INVALID_PRODUCER_ID_MAPPING
    assert [each.describe().transaction_state for each in (recent, busy)] == ["Empty", "Ongoing"]
    forgotten_id = idle.producer_id
    assert idle.init(bumps=True).producer_id != forgotten_id


@pytest.mark.odradek_only
def test_a_clock_that_was_ahead_neither_blocks_a_transaction_nor_keeps_one_open(cluster, topic):
    going_on, abandoned = Transactor(cluster).init(), Transactor(cluster, timeout_ms=500).init()
    restart_with(cluster, *(stored(each, "Ongoing", topic, age_ms=-24 * HOUR_MS) for each in (going_on, abandoned)))

    going_on.write(topic, b"paid", 1).commit().write(topic, b"paid again", 1).commit()
    abandoned.wait_for("CompleteAbort")
    assert committed_values(topic, 1) == [b"paid", b"paid again"]


@pytest.mark.odradek_only
def test_a_load_passes_over_what_it_cannot_read_and_finishes_what_was_decided(cluster, topic, producer):
    producer.write(topic, b"decided")
    decision = stored(producer, "PrepareCommit", topic, version=1)
    restart_with(
        cluster,
        Record(b"?", b"\0\x09a key of tomorrow"),
        Record(b"\0\0cut short", decision.key),
        decision,
        stored(producer, "Empty", transaction_status=42),
        Record(b"no key"),
    )

    assert committed_values(topic) == [b"decided"]
    producer.wait_for("CompleteCommit")
    assert cluster.broker.output().count(f"of {STATE_TOPIC}-0, which cannot be read") == 4


def test_a_transaction_ends_though_one_of_its_topics_has_been_deleted(cluster, topic, producer):
    doomed = cluster.create_topic()
    producer.write(doomed, b"gone").write(topic, b"kept")
    doomed.delete()

    producer.commit().wait_for("CompleteCommit")
    assert committed_values(topic) == [b"kept"]


@pytest.mark.odradek_only
def test_a_state_too_large_to_store_is_refused_and_changes_nothing(make_cluster):
    cluster = make_cluster(1, {"message.max.bytes": 300})
    small, long_named = cluster.create_topic(), cluster.create_topic(unique_name("x" * 200))
    producer = Transactor(cluster).init().write(small, b"paid")

    assert producer.try_add(long_named) == Error.UNKNOWN_SERVER_ERROR
    assert f"Raise max.message.bytes for {STATE_TOPIC}" in cluster.broker.output()
    assert [each.topic for each in producer.describe().topics] == [small.name]
    producer.commit()
    assert committed_values(small) == [b"paid"]


@pytest.mark.odradek_only
def test_an_inter_broker_version_without_transactions_refuses_them(make_cluster):
    old = {"inter.broker.protocol.version": "0.10.2", "log.message.format.version": "0.10.2"}
    producer = Transactor(make_cluster(1, old))
    answer = producer.coordinator().call("InitProducerId", 0, transactional_id=producer.id, transaction_timeout_ms=1000)
    assert answer.error_code == Error.UNSUPPORTED_VERSION
