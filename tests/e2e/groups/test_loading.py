"""What the offsets topic holds, how it is read back, and when it expires."""

import dataclasses
import struct

import pytest

from rig.errors import Error
from rig.groups import (
    OFFSETS_TOPIC,
    QUICK_GROUPS,
    Group,
    commit_topics,
    encode_format,
    error_codes,
    stabilise,
    subscription,
)
from rig.records import CONTROL, TRANSACTIONAL, Record, batch, now_ms
from rig.waiting import wait_until

ONE_PARTITION = {**QUICK_GROUPS, "offsets.topic.num.partitions": 1}
DAY_MS = 86_400_000


def offset_record(group, offset, topic="events", version=3, days_ago=0, **fields):
    key = encode_format("OffsetCommitKey", 1, group=group, topic=topic)
    stamp = now_ms() - days_ago * DAY_MS
    return Record(encode_format("OffsetCommitValue", version, offset=offset, commit_timestamp=stamp, **fields), key)


def group_record(group, members=(), version=3, days_ago=0, **fields):
    stored = [
        {"member_id": each, "session_timeout": 600_000, "subscription": subscription("events"), "assignment": b"share"}
        for each in members
    ]
    usual = {"protocol_type": "consumer", "generation": 7, "protocol": "range", "members": stored}
    stamp = now_ms() - days_ago * DAY_MS
    value = encode_format("GroupMetadataValue", version, current_state_timestamp=stamp, **usual | fields)
    return Record(value, encode_format("GroupMetadataKey", 2, group=group))


def in_transaction(producer_id, record):
    return [record], {"attributes": TRANSACTIONAL, "producer_id": producer_id, "producer_epoch": 0, "base_sequence": 0}


def marker(producer_id, commits):
    header = {"attributes": TRANSACTIONAL | CONTROL, "producer_id": producer_id, "producer_epoch": 0}
    return [Record(bytes(6), struct.pack(">hh", 0, commits))], header


@pytest.fixture
def load(make_cluster):
    """Starts a broker on a log of these batches, each a record or a pair of records and header fields."""

    def start(batches, settings=None, copies=1):
        cluster = make_cluster(1, {**ONE_PARTITION, **(settings or {})})
        Group(cluster).coordinator()
        cluster.broker.stop()
        directory, offset, log = cluster.broker.partition_directory(OFFSETS_TOPIC), 0, bytearray()
        for each in batches:
            records, header = ([each], {}) if isinstance(each, Record) else each
            after_offset = batch(records, **header)[8:]
            for _ in range(copies):
                log += struct.pack(">q", offset) + after_offset
                offset += len(records)
        (directory / f"{0:020}.log").write_bytes(log)
        for derived in [*directory.glob("*index"), *cluster.broker.data.glob(".kafka_cleanshutdown")]:
            derived.unlink()
        cluster.broker.start()
        return cluster

    return start


def offset_of(cluster, group):
    return Group(cluster, group).offsets().get(("events", 0))


@pytest.mark.odradek_only
def test_every_version_loads_and_an_unreadable_record_costs_only_itself(load):
    whole = offset_record("cut", 2)
    unreadable = [
        Record(whole.value[:-3], whole.key),
        Record(b"\0\x63" + whole.value[2:], whole.key),
        Record(whole.value, b"\0\x63 a key from the future"),
        Record(whole.value, None),
        group_record("twice", ["a", "a"]),
        group_record("mute", ["a"], protocol=None),
    ]
    readable = [offset_record(f"v{version}", version, version=version) for version in range(5)]
    readable += [group_record(f"v{version}", ["a", "b"], version) for version in range(5)]
    # Every record is larger than the buffer.
    cluster = load([offset_record("cut", 1), *unreadable, *readable], {"offsets.load.buffer.size": 16})

    assert offset_of(cluster, "cut") == 1
    for version in range(5):
        assert offset_of(cluster, f"v{version}") == version
        assert Group(cluster, f"v{version}").wait_for("Stable", 2).members[1].member_assignment == b"share"
    assert Group(cluster, "twice").describe().group_state == "Dead"
    for offset in range(1, 1 + len(unreadable)):
        assert f"offset {offset} of {OFFSETS_TOPIC}-0, which cannot be read" in cluster.broker.output()


@pytest.mark.odradek_only
@pytest.mark.parametrize("damaged_byte", [0, 23], ids=["base offset", "last offset delta"])
def test_a_batch_that_claims_a_far_offset_hides_no_later_segment(make_cluster, damaged_byte):
    settings = {"offsets.topic.segment.bytes": 2000, "log.index.interval.bytes": 200, "log.cleaner.enable": "false"}
    cluster = make_cluster(1, {**ONE_PARTITION, **settings})
    topic, group = cluster.create_topic().name, Group(cluster)
    for offset in range(41):
        group.commit({(topic, 0): offset})
    cluster.broker.stop()
    oldest = cluster.broker.partition_directory(OFFSETS_TOPIC) / f"{0:020}.log"
    log = bytearray(oldest.read_bytes())
    second_batch = 12 + int.from_bytes(log[8:12], "big")
    log[second_batch + damaged_byte] ^= 1
    oldest.write_bytes(log)
    cluster.broker.start()
    assert group.offsets() == {(topic, 0): 40}


@pytest.mark.odradek_only
def test_a_damaged_size_or_magic_byte_costs_only_its_own_commit(make_cluster):
    cluster = make_cluster(1, {**ONE_PARTITION, "offsets.topic.segment.bytes": 1000, "log.cleaner.enable": "false"})
    topic, groups = cluster.create_topic().name, [f"group-{number}" for number in range(40)]
    for name in groups:
        Group(cluster, name).commit({(topic, 0): 7})
    cluster.broker.stop()
    segments = sorted(cluster.broker.partition_directory(OFFSETS_TOPIC).glob("*.log"))
    top_of_size, bottom_of_size, magic = 8, 11, 16
    lost = []
    for segment, damaged_byte in zip(segments[:3], [top_of_size, bottom_of_size, magic], strict=True):
        log = bytearray(segment.read_bytes())
        second_batch = 12 + int.from_bytes(log[8:12], "big")
        log[second_batch + damaged_byte] ^= 8
        segment.write_bytes(log)
        lost.append(groups[int(segment.stem) + 1])
    cluster.broker.start()
    assert [name for name in groups if Group(cluster, name).offsets() != {(topic, 0): 7}] == lost


@pytest.mark.odradek_only
def test_a_long_load_makes_its_groups_wait_but_not_an_empty_partition_or_a_stop(load):
    vast = dataclasses.replace(offset_record("b", 1), headers=[(b"padding", bytes(32 << 20))])
    settings = {"offsets.topic.num.partitions": 2, "offsets.load.buffer.size": 16}
    cluster = load([([vast], {"codec": "zstd"})], settings, copies=10_000)
    broker, topic = cluster.broker, cluster.create_topic().name

    # The hash of "a" is odd, and that of "b" even.
    Group(cluster, "a").commit({(topic, 0): 1})
    loading = Error.COORDINATOR_LOAD_IN_PROGRESS
    assert broker.call("OffsetFetch", 2, group_id="b", topics=None).error_code == loading
    assert error_codes(broker.call("OffsetCommit", group_id="b", topics=commit_topics({(topic, 0): 1}))) == [loading]
    assert broker.call("JoinGroup", 1, group_id="b").error_code == loading
    assert broker.call("SyncGroup", 0, group_id="b").error_code == Error.REBALANCE_IN_PROGRESS
    assert broker.call("Heartbeat", 0, group_id="b").error_code == Error.NONE
    assert broker.call("ListGroups").error_code == loading
    broker.stop()


def test_offsets_of_a_transaction_count_once_it_commits(load):
    groups = ["committed", "aborted", "open", "overtaken"]
    cluster = load(
        [offset_record(group, 1) for group in groups]
        + [in_transaction(producer, offset_record(group, 2)) for producer, group in enumerate(groups)]
        + [offset_record("overtaken", 3), marker(0, True), marker(1, False), marker(3, True)]
    )
    assert [offset_of(cluster, group) for group in groups] == [2, 1, 1, 3]
    asked = {"topics": [{"name": "events", "partition_indexes": [0]}], "require_stable": True}
    codes = [Group(cluster, each).call("OffsetFetch", 7, **asked).topics[0].partitions[0].error_code for each in groups]
    assert codes == [Error.NONE, Error.NONE, Error.UNSTABLE_OFFSET_COMMIT, Error.NONE]


def test_offsets_expire_a_week_after_their_group_stopped_using_them(load):
    old = {"days_ago": 8}
    batches = [offset_record(group, 1, **old) for group in ("running", "just left", "long gone", "never joined")]
    batches += [offset_record("running", 1, "dropped", **old), group_record("running", ["a"], **old)]
    batches += [group_record("just left", days_ago=6), group_record("long gone", **old)]
    batches += [offset_record("recent", 1, days_ago=6), offset_record("brief", 1, version=1, expire_timestamp=now_ms())]
    cluster = load(batches, {"offsets.retention.check.interval.ms": 50})

    for group in ("long gone", "never joined", "brief"):
        Group(cluster, group).wait_for("Dead")
    wait_until(lambda: Group(cluster, "running").offsets() == {("events", 0): 1}, "the dropped topic to expire")
    assert [offset_of(cluster, group) for group in ("just left", "recent")] == [1, 1]

    cluster.broker.settings["offsets.retention.minutes"] = 1_000_000
    cluster.broker.restart()
    Group(cluster).coordinator()
    listed = cluster.broker.call("ListGroups").groups
    assert {each.group_id for each in listed} == {"running", "just left", "recent"}


@pytest.mark.parametrize(
    ("protocol", "offset_version", "group_version", "codec"),
    [("0.10.2", 1, 1, 1), ("2.1-IV0", 2, 2, 0), ("2.2", 3, 2, 3), ("3.9", 3, 3, 4)],
)
def test_records_are_written_as_the_inter_broker_version_says(
    make_cluster, make_member, protocol, offset_version, group_version, codec
):
    versions = {"inter.broker.protocol.version": protocol, "log.message.format.version": protocol}
    stored_with = {"offsets.topic.compression.codec": codec, "log.flush.interval.messages": 1}
    cluster = make_cluster(1, {**ONE_PARTITION, **versions, **stored_with})
    topic, group = cluster.create_topic().name, Group(cluster)
    member = make_member(group, subscription(topic))
    stabilise(member)
    assert member.commit({(topic, 0): 5}) == [Error.NONE]
    written = [(key.version, value.version) for key, value in group.records()]
    assert written == [(2, group_version), (1, offset_version)]
    if group_version < 3:
        assert make_member(group, instance_id="one").join().error_code == Error.UNSUPPORTED_VERSION

    cluster.broker.restart()
    member.reconnect()
    assert member.heartbeat() == Error.NONE
    assert group.offsets() == {(topic, 0): 5}


@pytest.mark.full
def test_kafka_and_odradek_take_over_each_others_groups(make_cluster, make_member, kafka, subject):
    cluster = make_cluster([subject], QUICK_GROUPS)
    topic, group, deleted = cluster.create_topic(partitions=2).name, Group(cluster, "gruppe-ü-𝄞"), Group(cluster)
    members = [make_member(group, subscription(topic), name) for name in ("static", None)]
    for round_number, successor in enumerate((kafka, subject)):
        stabilise(*members)
        offsets = {(topic, 0): round_number, (topic, 1): 10 + round_number}
        assert members[1].commit(offsets) == [Error.NONE] * 2
        deleted.commit(offsets)
        assert deleted.delete() == Error.NONE
        before = group.describe()

        cluster.broker.swap(successor)
        after = group.describe()
        for described in (before, after):
            described.members.sort(key=lambda member: member.member_id)
        assert (after, group.offsets(), deleted.describe().group_state) == (before, offsets, "Dead")
        for member in members:
            member.reconnect()
            assert member.heartbeat() == Error.NONE
        members[1].leave()
        members[1].id = ""
