"""ListOffsets and OffsetForLeaderEpoch."""

import pytest

from rig.errors import Error
from rig.records import Record, batch, now_ms
from rig.topic import produce_request
from rig.twins import PAST, every_version

LATEST, EARLIEST, NEWEST_RECORD, EARLIEST_LOCAL, LATEST_TIERED = -1, -2, -3, -4, -5
SPECIAL_TIMES = [LATEST, EARLIEST, NEWEST_RECORD, EARLIEST_LOCAL, LATEST_TIERED, -6, 0]
BATCH_TIMES = [(10, 30, 20), (40, 40, 50), (5, 90, 90), (60, 70, 80)]


def filled_topic(twins, codec="none", config=None):
    name, _ = twins.create_topic(config, partitions=2)
    for times in BATCH_TIMES:
        records = batch([Record(b"value", timestamp=PAST + time) for time in times], codec)
        twins.ask("Produce", 9, "filling", **produce_request(name, records))
    return name


def list_offset(twins, version, topic, timestamp, partition=0, request=None, **fields):
    wanted = {"partition_index": partition, "timestamp": timestamp, **fields}
    case = (timestamp if timestamp < PAST else f"+{timestamp - PAST}", partition, request, fields)
    body = {"replica_id": -1, "topics": [{"name": topic, "partitions": [wanted]}], **(request or {})}
    return twins.ask("ListOffsets", version, case, **body).topics[0].partitions[0]


@every_version("ListOffsets")
def test_special_times_and_addresses(twins, version):
    topic = filled_topic(twins)
    for timestamp in SPECIAL_TIMES:
        for partition in (0, 1, 2, -1):
            list_offset(twins, version, topic, timestamp, partition)
        list_offset(twins, version, "absent", timestamp)
        for request in ({"isolation_level": 1}, {"replica_id": -2}, {"replica_id": 3}):
            list_offset(twins, version, topic, timestamp, request=request)
    for epoch in (-2, 0, 1):
        list_offset(twins, version, topic, LATEST, current_leader_epoch=epoch)
    list_offset(twins, version, topic, LATEST, request={"isolation_level": 2})

    def entry(*indexes):
        return {"name": topic, "partitions": [{"partition_index": index, "timestamp": LATEST} for index in indexes]}

    for topics in ([], [entry()], [entry(1, 0)], [entry(0, 1, 0)], [entry(0), entry(0)]):
        twins.ask("ListOffsets", version, topics, replica_id=-1, topics=topics)


@pytest.mark.parametrize("codec", ["none", "snappy"])
@pytest.mark.parametrize("config", [{}, {"segment.bytes": 150}, {"index.interval.bytes": 0}], ids=str)
def test_lookup_by_time(twins, codec, config):
    topic = filled_topic(twins, codec, config)
    for version in (1, 4, 9):
        found = [list_offset(twins, version, topic, PAST + time).offset for time in (0, 10, 11, 20, 40, 41, 60, 90, 91)]
        assert found == [0, 0, 1, 1, 3, 5, 7, 7, -1]
        empty = list_offset(twins, version, topic, PAST, partition=1)
        assert (empty.error_code, empty.offset, empty.timestamp) == (Error.NONE, -1, -1)
    assert list_offset(twins, 9, topic, NEWEST_RECORD).offset == 7


def test_lookup_by_log_append_time(twins):
    topic = filled_topic(twins, config={"message.timestamp.type": "LogAppendTime"})
    assert list_offset(twins, 9, topic, PAST + 50).offset == 0
    assert list_offset(twins, 9, topic, now_ms() + 60_000).offset == -1


def test_version_0_lists_the_starts_of_segments(twins):
    topic = filled_topic(twins, config={"segment.bytes": 150})
    for timestamp in (LATEST, EARLIEST, PAST, now_ms() + 60_000):
        for count in (-1, 0, 1, 2, 100):
            for partition in (0, 1):
                list_offset(twins, 0, topic, timestamp, partition, max_num_offsets=count)
    assert list_offset(twins, 0, topic, LATEST, max_num_offsets=100).old_style_offsets == [12, 9, 6, 3, 0]


@every_version("OffsetForLeaderEpoch")
def test_offset_for_leader_epoch(twins, version):
    topic = filled_topic(twins)

    def ask(name, partitions, epoch=0, current=-1, replica=-2):
        queries = [{"partition": each, "leader_epoch": epoch, "current_leader_epoch": current} for each in partitions]
        case, topics = (partitions, epoch, current, replica), [{"topic": name, "partitions": queries}]
        return twins.ask("OffsetForLeaderEpoch", version, case, replica_id=replica, topics=topics).topics

    for epoch in (-1, 0, 1):
        for current in (-2, -1, 0, 1):
            ask(topic, [0, 1], epoch, current)
    for partitions in ([], [1, 5, -1, 0], [0, 0]):
        ask(topic, partitions)
    ask("absent", [0])
    assert {ask(topic, [0], replica=replica)[0].partitions[0].end_offset for replica in (-2, -1, 4)} == {12}


@pytest.mark.odradek_only
def test_no_negative_epoch_has_an_end(twins):
    """A deliberate difference: to Kafka only -1 means none, and the others end where the log starts."""
    topics = [{"topic": twins.create_topic()[0], "partitions": [{"leader_epoch": -2}]}]
    answers = twins.ask_apart("OffsetForLeaderEpoch", 4, topics=topics)
    assert [answer.topics[0].partitions[0].end_offset for answer in answers] == [0, -1]
