"""One broker is killed, and comes back with everything that it acknowledged."""

import os
import random
import signal

import pytest
from confluent_kafka import Producer

from rig.idempotent import IdempotentWriter
from rig.records import batch
from rig.topic import LATEST
from rig.waiting import wait_until

PARTITIONS = 3
IN_FLIGHT_BATCHES = 5


def crash(cluster):
    cluster.broker.kill()
    cluster.expire_registration(cluster.broker)


def stop(cluster):
    cluster.broker.stop()


class Load:
    """A stock idempotent producer that always has records under way. Each value is its number, padded."""

    def __init__(self, topic, codec):
        self.topic = topic
        self.sent = 0
        self.outcomes = []
        self.producer = Producer(
            {
                "bootstrap.servers": topic.cluster.bootstrap,
                "enable.idempotence": True,
                "compression.codec": codec,
                "batch.num.messages": 10,
                "linger.ms": 0,
                "retry.backoff.ms": 10,
                "reconnect.backoff.ms": 10,
                "reconnect.backoff.max.ms": 50,
                "log_level": 2,
            }
        )

    def run_until(self, answers):
        while len(self.outcomes) < answers:
            while self.sent < len(self.outcomes) + 1000:
                value = b"%-100d" % self.sent
                self.producer.produce(self.topic.name, value, partition=self.sent % PARTITIONS, on_delivery=self.note)
                self.sent += 1
            wait_until(lambda: self.producer.poll(0.1) or self.topic.cluster.check_exits(), "an acknowledgement")

    def note(self, error, message):
        self.outcomes.append(error or (message.partition(), message.offset(), int(message.value())))


@pytest.mark.parametrize(
    ("seed", "kills", "codec"),
    [
        pytest.param(1, 6, "none", marks=pytest.mark.threads),
        pytest.param(2, 40, "none", marks=pytest.mark.full),
        pytest.param(3, 40, "lz4", marks=pytest.mark.full),
    ],
)
@pytest.mark.odradek_only
def test_sigkill_under_load_loses_and_duplicates_no_acknowledged_record(make_cluster, seed, kills, codec):
    cluster = make_cluster(settings={"log.flush.offset.checkpoint.interval.ms": 5})
    topic = cluster.create_topic(partitions=PARTITIONS, config={"segment.bytes": 20_000})
    load, moments = Load(topic, codec), random.Random(seed)

    for _ in range(kills):
        load.run_until(load.sent + moments.randrange(1, 3000))
        crash(cluster)
        cluster.broker.start()
    assert load.producer.flush(60) == 0

    stored = [(at, record.offset, int(record.value)) for at in range(PARTITIONS) for record in topic.read_all(at)]
    assert stored == sorted((number % PARTITIONS, number // PARTITIONS, number) for number in range(load.sent))
    assert set(load.outcomes) == set(stored)


@pytest.mark.parametrize("end", [crash, stop])
@pytest.mark.odradek_only
def test_every_batch_that_can_be_in_flight_is_still_known_after_a_restart(make_cluster, end):
    """A snapshot holds only each producer's last batch, and here the others lie before one."""
    cluster = make_cluster(settings={"log.flush.offset.checkpoint.interval.ms": 5})
    topic = cluster.create_topic(config={"segment.bytes": 1000})
    writer = IdempotentWriter(topic)
    for _ in range(9):
        writer.write([bytes(400)])
    checkpoint = cluster.broker.data / "recovery-point-offset-checkpoint"
    wait_until(lambda: checkpoint.exists() and f"{topic.name} 0 8" in checkpoint.read_text(), "the recovery point")

    end(cluster)
    cluster.broker.start()

    for written in writer.written[-IN_FLIGHT_BATCHES:]:
        assert writer.send(written.encoded) == written.offset
    assert writer.write([b"next"]).offset == 9


@pytest.mark.parametrize(
    "tail",
    [batch([b"torn"], base_offset=2)[:-3], bytes(4096), batch([b"torn"], base_offset=2).replace(b"torn", b"worn")],
    ids=["half a batch", "zeros", "a wrong checksum"],
)
def test_a_torn_tail_is_cut_off_and_writing_goes_on(make_cluster, tail):
    cluster = make_cluster()
    topic = cluster.create_topic()
    topic.write([b"one", b"two"])
    crash(cluster)
    with (cluster.broker.partition_directory(topic.name) / f"{0:020}.log").open("ab") as segment:
        segment.write(tail)

    cluster.broker.start()

    assert topic.write([b"three"]) == 2
    assert topic.values() == [b"one", b"two", b"three"]


@pytest.mark.odradek_only
def test_recovery_reads_nothing_below_the_recovery_point(make_cluster):
    cluster = make_cluster(settings={"log.flush.offset.checkpoint.interval.ms": 5})
    topic = cluster.create_topic(config={"segment.bytes": 1000})
    for _ in range(4):
        topic.write([bytes(600)])
    checkpoint = cluster.broker.data / "recovery-point-offset-checkpoint"
    wait_until(lambda: checkpoint.exists() and f"{topic.name} 0 3" in checkpoint.read_text(), "the recovery point")
    crash(cluster)
    # A recovery that met this damage would cut the log there.
    os.truncate(cluster.broker.partition_directory(topic.name) / f"{1:020}.log", 300)

    cluster.broker.start()

    assert topic.offset_at(LATEST) == 4


@pytest.mark.odradek_only
def test_a_broker_that_is_stopped_before_it_has_recovered_recovers_the_next_time(make_cluster):
    cluster = make_cluster()
    broker, topic = cluster.broker, cluster.create_topic()
    topic.write([b"one"])
    crash(cluster)
    # Opening a FIFO blocks, which holds the recovery in place until the signal has been seen.
    held = broker.partition_directory(topic.name) / "leader-epoch-checkpoint"
    held.unlink(missing_ok=True)
    os.mkfifo(held)

    broker.launch()
    broker.wait_for_output("not closed cleanly")
    broker.signal(signal.SIGTERM)
    broker.wait_for_output("Received SIGTERM")
    release = os.open(held, os.O_RDWR)
    held.unlink()
    os.close(release)

    assert broker.wait_for_exit() == 0
    assert "started" not in broker.output()
    broker.start()
    assert "not closed cleanly" in broker.output()
    assert topic.values() == [b"one"]


@pytest.mark.odradek_only
def test_a_restart_within_the_session_timeout_outwaits_the_old_registration(make_cluster):
    cluster = make_cluster(settings={"zookeeper.session.timeout.ms": 3000, "zookeeper.connection.timeout.ms": 60_000})
    topic = cluster.create_topic()
    topic.write([b"one"])

    cluster.broker.kill()
    cluster.broker.start()

    assert topic.values() == [b"one"]


def test_every_segment_has_an_offset_index_for_kafka_to_find_after_a_crash(make_cluster):
    cluster = make_cluster()
    topic = cluster.create_topic(partitions=2, config={"segment.bytes": 200})
    for _ in range(2):
        topic.write([bytes(100)])
    crash(cluster)

    segments = list(cluster.broker.data.glob(f"{topic.name}-*/*.log"))
    assert len(segments) == 3
    assert all(segment.with_suffix(".index").exists() for segment in segments)
