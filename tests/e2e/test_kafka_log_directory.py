"""Apache Kafka and Odradek take turns on one log directory."""

import os
import random
import re

import pytest

from rig.compression import CODECS
from rig.distributions import apache_kafka
from rig.idempotent import IdempotentWriter
from rig.records import Record, now_ms, read_records
from rig.topic import LATEST

pytestmark = pytest.mark.odradek_only

SMALL_SEGMENTS = {"segment.bytes": 6000, "index.interval.bytes": 500}
RECORDS_PER_BATCH = 4


class Ledger:
    """A partition, and all that should be in it. A producer joins at each turn, and the earlier ones carry on."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.topic = cluster.create_topic(config=SMALL_SEGMENTS)
        self.topic_id = self.topic.id()
        self.directory = cluster.broker.partition_directory(self.topic.name)
        self.writers, self.records, self.codecs, self.epoch_ends = [], [], [], {}
        self.random = random.Random(1)
        self.first_timestamp = now_ms()
        self.torn = None

    def extend(self):
        segments = len(self.segments())
        self.writers.append(IdempotentWriter(self.topic))
        for number, codec in enumerate(CODECS * 4):
            self.write(self.writers[number % len(self.writers)], codec)
        self.epoch_ends[len(self.writers) - 1] = len(self.records)
        assert len(self.segments()) >= segments + 2

    def write(self, writer, codec):
        offsets = range(len(self.records), len(self.records) + RECORDS_PER_BATCH)
        records = [(offset, self.first_timestamp + offset, self.random.randbytes(200)) for offset in offsets]
        assert writer.write([Record(value, timestamp=at) for _, at, value in records], codec).offset == offsets[0]
        self.records += records
        self.codecs.append(codec)
        self.last_writer = writer

    def segments(self):
        return sorted(self.directory.glob("*.log"))

    def crash_in_the_last_write(self):
        self.cluster.broker.kill()
        self.cluster.expire_registration(self.cluster.broker)
        newest = self.segments()[-1]
        os.truncate(newest, newest.stat().st_size - 100)
        self.torn = self.last_writer.written[-1]

    def hand_to(self, distribution):
        """A lone broker keeps its leader epoch over a restart, so the epoch is raised by hand."""
        self.cluster.broker.stop()
        path = f"/brokers/topics/{self.topic.name}/partitions/0/state"
        self.cluster.write_znode(path, self.cluster.read_znode(path) | {"leader_epoch": len(self.writers)})
        self.cluster.broker.swap(distribution)

    def check(self):
        if self.torn:
            assert self.topic.offset_at(LATEST) == self.torn.offset
            assert self.last_writer.send(self.torn.encoded) == self.torn.offset
            self.epoch_ends[max(self.epoch_ends)] = self.torn.offset
            self.torn = None
        for writer in self.writers:
            assert writer.send(writer.written[-1].encoded) == writer.written[-1].offset

        assert len({writer.id for writer in self.writers}) == len(self.writers)
        assert self.topic.id() == self.topic_id
        assert [(each.offset, each.timestamp, each.value) for each in self.topic.read_all()] == self.records
        assert [each.codec for each in self.topic.batches_on(self.cluster.broker)] == self.codecs
        for offset, timestamp, _ in self.records[::23]:
            assert self.topic.offset_at(timestamp) == offset
        assert {epoch: self.end_of(epoch) for epoch in self.epoch_ends} == self.epoch_ends

    def end_of(self, epoch):
        topics = [{"topic": self.topic.name, "partitions": [{"partition": 0, "leader_epoch": epoch}]}]
        return self.topic.leader().call("OffsetForLeaderEpoch", topics=topics).topics[0].partitions[0].end_offset


def assert_kafkas_dump_finds_nothing_wrong(kafka, ledger):
    def dump(suffixes, *options):
        files = [str(path) for suffix in suffixes for path in sorted(ledger.directory.glob(f"*.{suffix}"))]
        result = kafka.run("kafka-dump-log", *options, "--files", ",".join(files))
        assert result.stderr == ""
        return result.stdout

    listing = dump(["log", "index", "timeindex", "snapshot"], "--deep-iteration", "--verify-index-only")
    assert re.findall(r"isvalid: (\w+)", listing) == ["true"] * len(ledger.codecs)
    assert [int(offset) for offset in re.findall(r"\| offset: (\d+)", listing)] == list(range(len(ledger.records)))
    assert "invalid bytes" not in listing

    newest_snapshot = listing.rpartition(".snapshot\n")[2]
    remembered = re.findall(r"producerId: (\d+) .* lastOffset: (\d+)", newest_snapshot)
    assert {int(producer): int(offset) for producer, offset in remembered} == {
        writer.id: writer.written[-1].offset + RECORDS_PER_BATCH - 1 for writer in ledger.writers
    }

    # Only the newest segment may be too short for an entry in its offset index.
    passed = dump(["index", "timeindex"], "--index-sanity-check").count("passed sanity check")
    assert passed >= 2 * len(ledger.segments()) - 1


def test_each_broker_serves_and_extends_what_the_other_left_behind(make_cluster, kafka, subject):
    cluster = make_cluster([kafka])
    broker, ledger = cluster.broker, Ledger(cluster)
    ledger.extend()

    def take_turn(distribution):
        ledger.hand_to(distribution)
        ledger.check()
        ledger.extend()

    take_turn(subject)
    assert "not closed cleanly" not in broker.output()
    assert " WARN " not in broker.output()

    take_turn(kafka)
    assert "Skipping recovery" in broker.output()
    assert not re.search("corrupt|Recovering unflushed|rebuilding index", broker.output(), re.IGNORECASE)

    ledger.crash_in_the_last_write()
    take_turn(subject)
    assert "not closed cleanly" in broker.output()
    broker.stop()
    assert_kafkas_dump_finds_nothing_wrong(kafka, ledger)
    assert [path for path in broker.data.iterdir() if path.is_dir()] == [ledger.directory]

    take_turn(subject)
    ledger.crash_in_the_last_write()
    ledger.hand_to(kafka)
    ledger.check()


@pytest.mark.full
@pytest.mark.parametrize("holder_is_kafka", [True, False])
def test_neither_broker_starts_on_a_directory_that_the_other_is_using(make_cluster, kafka, subject, holder_is_kafka):
    holder, intruder = (kafka, subject) if holder_is_kafka else (subject, kafka)
    cluster = make_cluster([holder])

    second = cluster.add_broker(intruder, {"broker.id": 0, "log.dirs": cluster.broker.data})

    assert re.search("is locked|Failed to acquire lock", second.start_and_fail())


@pytest.mark.full
def test_preallocated_segments_pass_between_the_brokers_after_a_crash(make_cluster, kafka, subject):
    cluster = make_cluster([kafka], {"log.preallocate": "true", "log.segment.bytes": 100_000})
    topic = cluster.create_topic()

    for offset, successor in enumerate([subject, kafka]):
        assert topic.write([bytes(60_000)]) == offset
        cluster.broker.kill()
        cluster.expire_registration(cluster.broker)
        cluster.broker.swap(successor)

    assert topic.values() == [bytes(60_000)] * 2


@pytest.mark.full
@pytest.mark.parametrize(("release", "version", "magic"), [("0.10.2.2", "0.10.2", 1), ("2.8.2", "2.8", 2)])
def test_an_old_release_takes_over_what_was_written_at_its_protocol_version(make_cluster, release, version, magic):
    cluster = make_cluster(settings={"inter.broker.protocol.version": version})
    broker, topic = cluster.broker, cluster.create_topic(config={"retention.ms": -1})
    topic.write([b"one", b"two"], codec="gzip")
    ours = cluster.read_znode("/brokers/ids/0")

    broker.swap(apache_kafka(release))

    assert [record.value for record in read_records(topic.fetch(version=3).records)] == [b"one", b"two"]
    assert [each.magic for each in topic.batches_on(broker)] == [magic]
    assert cluster.read_znode("/brokers/ids/0") | {"timestamp": ours["timestamp"]} == ours
    assert not re.search("corrupt|Recovering unflushed", broker.output(), re.IGNORECASE)
