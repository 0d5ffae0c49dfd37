"""The settings of log directories, retention and flushing, as they reach a running broker."""

import contextlib
import re
from pathlib import Path

import pytest

from rig.errors import Error
from rig.records import Record, batch, now_ms
from rig.topic import EARLIEST, LATEST, fetch_request, produce_request
from rig.waiting import wait_until

HOUR_MS = 3_600_000
EAGER = {
    "log.initial.task.delay.ms": 0,
    "log.retention.check.interval.ms": 20,
    "log.segment.delete.delay.ms": 0,
    "log.flush.offset.checkpoint.interval.ms": 20,
}
BATCH_PER_SEGMENT = {"segment.bytes": 1000}


def big_record(age_ms=0):
    return Record(bytes(600), b"key", now_ms() - age_ms)


def segments_of(topic):
    return sorted(int(path.stem) for path in topic.cluster.broker.partition_directory(topic.name).glob("*.log"))


def recovery_point(topic):
    checkpoint = topic.cluster.broker.data / "recovery-point-offset-checkpoint"
    found = checkpoint.exists() and re.search(rf"{topic.name} 0 (\d+)", checkpoint.read_text())
    return int(found[1]) if found else 0


@pytest.fixture
def two_directories(make_cluster):
    cluster = make_cluster(start=False)
    directories = [cluster.broker.home / "first", cluster.broker.home / "second disk"]
    cluster.broker.settings["log.dirs"] = ",".join(map(str, directories))
    cluster.start()
    return cluster, directories


def test_partitions_are_spread_over_log_dirs_and_found_wherever_they_are_moved(two_directories):
    cluster, (first, second) = two_directories
    topic = cluster.create_topic(partitions=4)
    for partition in range(4):
        topic.write([b"%d" % partition], partition)
    assert [len(list(directory.glob(f"{topic.name}-*"))) for directory in (first, second)] == [2, 2]

    cluster.broker.stop()
    moved = next(first.glob(f"{topic.name}-*"))
    moved.rename(second / moved.name)
    cluster.broker.start()

    for partition in range(4):
        wait_until(lambda partition=partition: topic.offset_at(LATEST, partition) == 1, "the high watermark")
        assert topic.values(partition) == [b"%d" % partition]


def test_a_broker_serves_its_other_directory_while_one_is_unusable(two_directories):
    cluster, (first, second) = two_directories
    topic = cluster.create_topic(partitions=2)
    kept, lost = (int(next(each.glob(f"{topic.name}-*")).name[-1]) for each in (first, second))
    for partition in (kept, lost):
        topic.write([b"one"], partition)

    cluster.broker.stop()
    away = second.rename(second.with_name("away"))
    second.touch()
    cluster.broker.start()

    assert topic.values(kept) == [b"one"]
    wait_until(lambda: topic.state(lost).error_code == Error.LEADER_NOT_AVAILABLE, "the other partition to be offline")
    assert not (first / f"{topic.name}-{lost}").exists()

    cluster.broker.stop()
    second.unlink()
    away.rename(second)
    cluster.broker.start()
    assert topic.values(lost) == [b"one"]


@pytest.mark.odradek_only
def test_a_broker_whose_only_directory_fails_stops_and_loses_nothing(make_cluster):
    cluster = make_cluster(start=False)
    broker = cluster.broker
    broker.launch(prefix=("prlimit", "--fsize=100000"))
    broker.wait_ready()
    topic = cluster.create_topic()
    topic.write([b"one"])

    with contextlib.suppress(ConnectionError):
        assert topic.produce(batch([bytes(200_000)])).error_code != Error.NONE

    assert broker.wait_for_exit() == 1
    assert f"the log directory {broker.data} has failed and no other is left" in broker.output()
    broker.start()
    assert topic.values() == [b"one"]


def test_retention_deletes_by_age_and_by_size_but_never_from_a_topic_only_compacted(make_cluster):
    cluster = make_cluster(settings={**EAGER, "log.retention.hours": 2})
    compacted = cluster.create_topic(config={**BATCH_PER_SEGMENT, "cleanup.policy": "compact", "retention.bytes": 1})
    by_age = cluster.create_topic(config=BATCH_PER_SEGMENT)
    both = cluster.create_topic(config={**BATCH_PER_SEGMENT, "cleanup.policy": "compact,delete"})
    by_size = cluster.create_topic(config={**BATCH_PER_SEGMENT, "retention.ms": -1, "retention.bytes": 1500})

    for topic in (compacted, by_age, both, by_size):
        for hours in (5, 4, 3, 1, 0):
            topic.write([big_record(hours * HOUR_MS)])

    for topic, start in [(by_age, 3), (both, 3), (by_size, 2)]:
        wait_until(lambda topic=topic, start=start: segments_of(topic) == list(range(start, 5)), "retention")
        assert topic.offset_at(EARLIEST) == start
        assert topic.fetch(start - 1).error_code == Error.OFFSET_OUT_OF_RANGE
    assert compacted.offset_at(EARLIEST) == 0
    wait_until(lambda: not list(cluster.broker.data.rglob("*.deleted")), "the files to be removed")


def test_offsets_go_on_after_everything_expired_and_the_broker_restarted(make_cluster):
    cluster = make_cluster(settings={**EAGER, "log.retention.minutes": 1})
    topic = cluster.create_topic()
    topic.write([big_record(HOUR_MS)] * 3)
    wait_until(lambda: segments_of(topic) == [3], "retention")

    cluster.broker.restart()

    assert topic.offset_at(EARLIEST) == 3
    assert topic.write([b"next"]) == 3


def test_the_flush_settings_move_the_recovery_point(make_cluster):
    cluster = make_cluster(settings={**EAGER, "log.flush.interval.messages": 3})
    by_count, by_time = cluster.create_topic(), cluster.create_topic(config={"flush.ms": 10})

    for _ in range(4):
        by_count.write([b"one"])
    by_time.write([b"one"])

    wait_until(lambda: recovery_point(by_time) == 1, "the flush by time")
    assert recovery_point(by_count) == 3


@pytest.mark.odradek_only
def test_far_more_segments_than_descriptors_are_served_and_none_is_mapped(make_cluster):
    cluster = make_cluster(start=False)
    broker = cluster.broker
    broker.launch(prefix=("prlimit", "--nofile=100"))
    broker.wait_ready()
    topic = cluster.create_topic(config=BATCH_PER_SEGMENT)

    with broker.connect() as connection:
        for _ in range(200):
            connection.call("Produce", **produce_request(topic.name, batch([big_record()])))
        answers = [connection.call("Fetch", 11, **fetch_request(topic.name, offset)) for offset in range(200)]

    assert segments_of(topic) == list(range(200))
    assert all(answer.responses[0].partitions[0].records for answer in answers)
    assert str(broker.data) not in Path(f"/proc/{broker.process.pid}/maps").read_text()
    assert "ERROR" not in broker.output()
