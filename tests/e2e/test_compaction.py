"""Compacted topics, as clients, followers and Apache Kafka see them."""

import random
import re

import confluent_kafka
import kafka as kafka_python
import pytest

from rig.compression import CODECS
from rig.errors import Error
from rig.records import CONTROL, Record, read_batches, read_segments, record_set
from rig.topic import LATEST
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only

EAGER_CLEANER = {"log.cleaner.backoff.ms": 20}
EAGER_TOPIC = {"cleanup.policy": "compact", "segment.bytes": 20_000, "min.cleanable.dirty.ratio": 0}
DELETE_HORIZON = 0x40


def updates(seed, count, keys=60):
    """Pairs of key and value, of which one in eight is a tombstone."""
    chance = random.Random(seed)
    return [
        (b"key-%d" % chance.randrange(keys), chance.randbytes(40).hex().encode() * 2 if chance.randrange(8) else None)
        for _ in range(count)
    ]


def last_of_each_key(entries):
    """Entries are (offset, key, value)."""
    return sorted({entry[1]: entry for entry in entries}.values())


def without_tombstones(entries):
    return [entry for entry in entries if entry[2] is not None]


def produce(producer, topic, pairs):
    written = []

    def note(error, message):
        assert error is None
        written.append((message.offset(), message.key(), message.value()))

    for key, value in pairs:
        producer.produce(topic.name, value, key, headers={"from": key}, on_delivery=note)
    assert producer.flush(60) == 0
    assert len(written) == len(pairs)
    return written


def consume(cluster, topic):
    """With librdkafka, which skips aborted transactions."""
    settings = {"bootstrap.servers": cluster.bootstrap, "group.id": "none", "enable.auto.commit": False}
    consumer = confluent_kafka.Consumer(settings | {"enable.partition.eof": True, "check.crcs": True})
    consumer.assign([confluent_kafka.TopicPartition(topic.name, 0, 0)])
    entries = []
    while not (message := consumer.poll(60)).error():
        assert message.headers() == [("from", message.key())]
        entries.append((message.offset(), message.key(), message.value()))
    assert message.error().code() == confluent_kafka.KafkaError._PARTITION_EOF
    assert message.offset() == topic.offset_at(LATEST)
    consumer.close()
    return entries


def consume_with_kafka_python(cluster, topic):
    consumer = kafka_python.KafkaConsumer(bootstrap_servers=cluster.bootstrap)
    partition, end, entries = kafka_python.TopicPartition(topic.name, 0), topic.offset_at(LATEST), []
    consumer.assign([partition])
    consumer.seek(partition, 0)

    def has_read_all():
        entries.extend((each.offset, each.key, each.value) for each in consumer.poll(100).get(partition, []))
        return consumer.position(partition) == end

    wait_until(has_read_all, "the consumer to reach the end")
    consumer.close()
    return entries


def stored(topic):
    return [(record.offset, record.key, record.value) for record in topic.read_all()]


def compact_everything(cluster, topic, **config):
    """The maximum lag takes in the active segment too."""
    cluster.set_topic_config(topic.name, EAGER_TOPIC | {"max.compaction.lag.ms": 50} | config)
    cluster.broker.wait_for_output(f"Compacted {topic.name}-0 up to offset {topic.offset_at(LATEST)} ")


def assert_kafkas_dump_finds_nothing_wrong(kafka, directory):
    files = [
        str(path) for suffix in ("log", "index", "timeindex", "txnindex") for path in directory.glob(f"*.{suffix}")
    ]
    result = kafka.run("kafka-dump-log", "--deep-iteration", "--verify-index-only", "--files", ",".join(files))
    assert re.sub(r"(?m)^(Non-consecutive offsets in .*| +\d+ is followed by \d+)\n", "", result.stderr) == ""
    assert "invalid bytes" not in result.stdout
    assert set(re.findall(r"isvalid: (\w+)", result.stdout)) == {"true"}
    offsets = [record.offset for each in read_segments(directory) for record in each.records]
    assert sorted(int(offset) for offset in re.findall(r"\| offset: (\d+)", result.stdout)) == offsets


def test_consumers_read_the_last_value_of_each_key_and_then_no_tombstone(make_cluster):
    cluster = make_cluster(1, EAGER_CLEANER)
    topic = cluster.create_topic(config=EAGER_TOPIC | {"min.compaction.lag.ms": 3_600_000})
    written = []
    for number, codec in enumerate(CODECS):
        settings = {"compression.type": codec, "enable.idempotence": True, "batch.num.messages": 20}
        producer = confluent_kafka.Producer({"bootstrap.servers": cluster.bootstrap} | settings)
        written += produce(producer, topic, updates(number, 300, keys=500))
    written += produce(producer, topic, [(b"key-1", None)])
    assert consume(cluster, topic) == written

    compact_everything(cluster, topic, **{"delete.retention.ms": 100})
    alive = without_tombstones(last_of_each_key(written))
    wait_until(lambda: stored(topic) == alive, "the tombstones to go")
    assert consume(cluster, topic) == consume_with_kafka_python(cluster, topic) == alive

    cluster.broker.restart()
    topic.leader()
    assert {each.codec for each in topic.batches_on(cluster.broker)} == set(CODECS)
    alive += produce(producer, topic, [(b"new", b"value")])
    assert consume(cluster, topic) == alive


@pytest.mark.threads
def test_a_follower_copies_a_log_that_was_compacted_while_it_was_away(make_cluster):
    cluster = make_cluster(2, EAGER_CLEANER)
    leader, follower = cluster.brokers
    topic = cluster.create_topic(config=EAGER_TOPIC, assignment=[[0, 1]])
    producer = confluent_kafka.Producer({"bootstrap.servers": leader.address, "batch.num.messages": 20})
    written = produce(producer, topic, updates(1, 100))
    follower.stop()
    written += produce(producer, topic, updates(2, 1000))
    compact_everything(cluster, topic)

    follower.start()
    topic.wait_for_isr(cluster.brokers)
    leader.stop()
    assert topic.leader() is follower
    wait_until(lambda: stored(topic) == last_of_each_key(written), "the follower to compact its copy")


@pytest.mark.full
def test_kafka_reads_old_formats_that_we_compacted(make_cluster, kafka):
    cluster = make_cluster(1, EAGER_CLEANER | {"inter.broker.protocol.version": "2.8"})
    expected = {}
    for magic, release in enumerate(["0.9.0", "0.10.2"]):
        config = {"message.format.version": release}
        topic, written = cluster.create_topic(config=config | {"segment.bytes": 20_000}), []
        for number, codec in enumerate([codec for codec in CODECS if codec != "zstd"] * 10):
            pairs = updates(number, 20, keys=300)
            answer = topic.produce(record_set(magic, [Record(value, key) for key, value in pairs], codec), version=2)
            assert answer.error_code == Error.NONE
            written += [(answer.base_offset + at, key, value) for at, (key, value) in enumerate(pairs)]
        compact_everything(cluster, topic, **config)
        expected[topic] = last_of_each_key(written)
        assert stored(topic) == expected[topic]
        assert {each.magic for each in topic.batches_on(cluster.broker)} == {magic}

    cluster.broker.stop()
    for topic in expected:
        assert_kafkas_dump_finds_nothing_wrong(kafka, cluster.broker.partition_directory(topic.name))
    cluster.broker.swap(kafka)
    assert {topic: stored(topic) for topic in expected} == expected


def write_transactions(cluster, topic, seeds):
    """Commits the even ones and aborts the odd ones. Returns what was committed."""
    settings = {"transactional.id": topic.name, "compression.type": "lz4", "batch.num.messages": 20}
    producer = confluent_kafka.Producer({"bootstrap.servers": cluster.bootstrap} | settings)
    producer.init_transactions(60)
    committed = []
    for seed in seeds:
        producer.begin_transaction()
        written = produce(producer, topic, updates(seed, 100))
        if seed % 2:
            producer.abort_transaction(60)
        else:
            producer.commit_transaction(60)
            committed += written
    wait_until(lambda: topic.offset_at(LATEST) == written[-1][0] + 2, "the last marker")
    return committed


@pytest.mark.full
def test_kafka_and_odradek_take_turns_to_compact_a_log_of_transactions(make_cluster, kafka, subject):
    one_replica = {f"transaction.state.log.{name}": 1 for name in ("replication.factor", "min.isr", "num.partitions")}
    cluster = make_cluster([kafka], EAGER_CLEANER | one_replica)
    broker = cluster.broker
    topic = cluster.create_topic(config=EAGER_TOPIC)
    directory = broker.partition_directory(topic.name)
    committed = write_transactions(cluster, topic, range(10))
    wait_until(
        lambda: any(each.attributes & DELETE_HORIZON for each in read_batches(topic.fetch().records)), "Kafka's horizon"
    )
    cluster.set_topic_config(topic.name, EAGER_TOPIC | {"min.cleanable.dirty.ratio": 1})
    committed += write_transactions(cluster, topic, range(10, 20))

    broker.swap(subject)
    compact_everything(cluster, topic)
    broker.stop()
    assert " WARN " not in broker.output()
    assert_kafkas_dump_finds_nothing_wrong(kafka, directory)
    batches = [each for each in read_segments(directory) if not each.attributes & CONTROL]
    assert [(one.offset, one.key, one.value) for each in batches for one in each.records] == last_of_each_key(committed)

    cluster.set_topic_config(topic.name, EAGER_TOPIC)
    broker.swap(kafka)
    assert consume(cluster, topic) == last_of_each_key(committed)
    end_of_our_turn = topic.offset_at(LATEST)
    committed += write_transactions(cluster, topic, range(20, 30))
    checkpoint = broker.data / "cleaner-offset-checkpoint"
    wait_until(lambda: int(checkpoint.read_text().split()[-1]) > end_of_our_turn, "Kafka to compact it further")
    assert last_of_each_key(consume(cluster, topic)) == last_of_each_key(committed)
    assert not re.search("corrupt|uncleanable|rebuilding index", broker.output(), re.IGNORECASE)
