"""Produce: formats, codecs, timestamps, limits and idempotence."""

import struct

import pytest

from rig.compression import CODECS, SNAPPY_JAVA_HEADER, compress, raw_snappy
from rig.errors import Error
from rig.records import (
    CONTROL,
    LOG_APPEND_TIME,
    TRANSACTIONAL,
    Record,
    batch,
    encode_record,
    message,
    now_ms,
    record_set,
    varint,
)
from rig.topic import list_offsets_request, produce_request
from rig.twins import CLOSED, PAST, every_version
from rig.wire import versions

THREE = [Record(b"one", b"a", PAST + 20), Record(None, b"b", PAST + 30), Record(b"", None, PAST + 10)]
FORMATS = [(magic, codec) for magic in (0, 1, 2) for codec in CODECS if magic == 2 or codec != "zstd"]
NEWEST = versions("Produce")[-1]


def produce(twins, topic, records, case="", version=NEWEST, adjust=None, **fields):
    answer = twins.ask("Produce", version, case, adjust, **produce_request(topic, records, **fields))
    return answer if answer is CLOSED else answer.responses[0].partition_responses[0]


def produce_in_format(twins, topic, magic, codec, records=THREE):
    return produce(twins, topic, record_set(magic, records, codec), (magic, codec), NEWEST if magic == 2 else 2)


def flipped(data, position):
    changed = bytearray(data)
    changed[position] ^= 0x01
    return bytes(changed)


def patched(data, position, layout, value):
    changed = bytearray(data)
    struct.pack_into(layout, changed, position, value)
    return bytes(changed)


@every_version("Produce")
def test_every_format_and_codec(twins, version):
    topic, _ = twins.create_topic()
    for magic, codec in FORMATS:
        produce(twins, topic, record_set(magic, THREE, codec), (magic, codec), version)
    assert twins.compare_logs(topic)


def test_the_answer_names_the_offset_of_the_first_record(twins):
    topic, _ = twins.create_topic()
    assert [produce(twins, topic, batch(THREE)).base_offset for _ in range(3)] == [0, 3, 6]


@pytest.mark.parametrize("compression", ["uncompressed", *CODECS[1:]])
def test_the_topics_compression_type(twins, compression):
    topic, _ = twins.create_topic({"compression.type": compression})
    for magic, codec in FORMATS:
        produce_in_format(twins, topic, magic, codec)
    assert {each.codec for each in twins.compare_logs(topic)} == {compression.replace("uncompressed", "none")}
    if compression == "snappy":
        for each in twins.topics(topic):
            assert SNAPPY_JAVA_HEADER in each.batches_on(each.cluster.broker)[0].raw


@pytest.mark.parametrize("compression", ["producer", "gzip"])
def test_log_append_time(twins, compression):
    topic, _ = twins.create_topic({"message.timestamp.type": "LogAppendTime", "compression.type": compression})
    for magic, codec in FORMATS:
        assert produce_in_format(twins, topic, magic, codec).log_append_time_ms > PAST + 1000
    twins.compare_logs(topic)


@pytest.mark.parametrize("codec", CODECS)
def test_unusual_batches_that_are_legal(twins, codec):
    topic, _ = twins.create_topic()
    headers = [(b"name", b"value"), (b"", None), ("ü".encode(), b"")]
    cases = {
        "no largest timestamp": batch(THREE, codec, max_timestamp=-1),
        "a wrong largest timestamp": batch(THREE, codec, max_timestamp=PAST + 999),
        "timestamps far apart": batch([Record(b"a", timestamp=PAST), Record(b"b", timestamp=PAST - 2**40)], codec),
        "no timestamps": batch([Record(b"a", timestamp=-1)], codec),
        "headers": batch([Record(b"a", timestamp=PAST, headers=headers)], codec),
        "a leader epoch": patched(batch(THREE, codec), 12, ">i", 77),
        "many records": batch([Record(b"%d" % n * 20, timestamp=PAST + n) for n in range(2000)], codec),
    }
    for case, records in cases.items():
        assert produce(twins, topic, records, case).error_code == Error.NONE, case
    assert twins.compare_logs(topic)[0].max_timestamp == PAST + 30
    assert twins.ask("ListOffsets", 9, **list_offsets_request(topic, PAST + 25)).topics[0].partitions[0].offset == 1


def test_other_framings_of_the_codecs(twins):
    topic, _ = twins.create_topic()
    first, second = (encode_record(Record(b"value"), delta) for delta in (0, 1))
    payloads = [("snappy", raw_snappy(first + second))]
    payloads += [(codec, compress(codec, first) + compress(codec, second)) for codec in ("gzip", "zstd")]
    for codec, payload in payloads:
        records = batch([Record(b"value", timestamp=PAST)] * 2, codec, payload=payload)
        assert produce(twins, topic, records, codec).error_code == Error.NONE


# Deliberate differences. Kafka reports an unknown error for the first two. If they are compressed, it stores the
# others, which no consumer can then read.
MISHANDLED_BY_KAFKA = {
    "a length inside the header": Error.CORRUPT_MESSAGE,
    "an endless varint": Error.INVALID_RECORD,
    "a record shorter than its fields": Error.INVALID_RECORD,
    "a negative record length": Error.INVALID_RECORD,
}


def damaged_batches(codec):
    good = batch(THREE, codec)
    one = [Record(b"value", timestamp=PAST)]
    record = encode_record(one[0])

    def holding(plain):
        return batch(one, codec, payload=compress(codec, plain))

    return {
        "empty": b"",
        "a flipped bit": flipped(good, -1),
        "a wrong checksum": flipped(good, 17),
        "cut in the length": good[:10],
        "cut in the header": good[:40],
        "cut in the records": good[:-1],
        "a negative length": patched(good, 8, ">i", -1),
        "a tiny length": patched(good, 8, ">i", 5),
        "a length inside the header": patched(good, 8, ">i", 30)[:42],
        "a huge length": patched(good, 8, ">i", 2**31 - 20),
        "an unknown format": patched(good, 16, ">b", 3),
        "a negative format": patched(good, 16, ">b", -1),
        "two batches": good + good,
        "a batch and a piece of one": good + good[:30],
        "a base offset": batch(THREE, codec, base_offset=5),
        "no records": batch([], codec),
        "too high a count": batch(THREE, codec, count=4, last_offset_delta=3),
        "too low a count": batch(THREE, codec, count=2, last_offset_delta=1),
        "a negative count": batch(THREE, codec, count=-1),
        "a count that disagrees with the last offset": batch(THREE, codec, last_offset_delta=7),
        "a negative last offset": batch(THREE, codec, last_offset_delta=-2),
        "offsets with a gap": batch([Record(b"a", timestamp=PAST, offset=delta) for delta in (0, 2, 2)], codec),
        "a control batch": batch(THREE, codec, attributes=CODECS.index(codec) | CONTROL),
        "a claim of log append time": batch(THREE, codec, attributes=CODECS.index(codec) | LOG_APPEND_TIME),
        "an unknown codec": batch(THREE, codec, attributes=7),
        "a producer without a sequence": batch(THREE, codec, producer_id=5, producer_epoch=0),
        "a record cut short": holding(record[:-2]),
        "bytes after the last record": holding(record + b"\0"),
        "a record longer than its fields": holding(varint(len(record)) + record[1:] + b"\0"),
        "a record shorter than its fields": holding(varint(len(record) - 3) + record[1:]),
        "a negative record length": holding(varint(-5) + record[1:]),
        "an endless varint": holding(b"\xff" * 12),
        "a negative count of headers": holding(record[:-1] + varint(-1)),
        "a huge count of headers": holding(varint(len(record) + 3) + record[1:-1] + varint(2**30)),
        "a header without a name": holding(encode_record(Record(b"a", headers=[(None, b"x")]))),
        "a payload of noise": batch(one, codec, payload=b"\x07noise" * 9),
        "a payload cut short": batch(one, codec, payload=compress(codec, record)[:-9]),
    }


@pytest.mark.parametrize("codec", CODECS)
def test_damaged_batches(twins, codec):
    topic, _ = twins.create_topic()
    for case, records in damaged_batches(codec).items():
        if case not in MISHANDLED_BY_KAFKA and (case, codec) != ("offsets with a gap", "none"):
            for version in (7, NEWEST):
                produce(twins, topic, records, case, version)
    twins.compare_logs(topic)


@pytest.mark.odradek_only
@pytest.mark.parametrize("codec", CODECS)
def test_damage_that_kafka_mishandles_is_refused(cluster, codec):
    topic = cluster.create_topic()
    for case, error in MISHANDLED_BY_KAFKA.items():
        assert topic.produce(damaged_batches(codec)[case]).error_code == error, case
    assert topic.batches_on(cluster.broker) == []


@pytest.mark.odradek_only
def test_misnumbered_records_are_renumbered(cluster):
    """A deliberate difference: Kafka stores two of them at one offset."""
    topic = cluster.create_topic()
    assert topic.produce(damaged_batches("none")["offsets with a gap"]).error_code == Error.NONE
    (stored,) = topic.batches_on(cluster.broker)
    assert [record.offset for record in stored.records] == [0, 1, 2]


@pytest.mark.odradek_only
def test_null_records_are_refused(cluster):
    """A deliberate difference: Kafka fails while it builds its refusal, and never answers."""
    assert cluster.create_topic().produce(None).error_code == Error.INVALID_RECORD


@pytest.mark.parametrize("magic", [0, 1])
def test_damaged_and_unusual_message_sets(twins, magic):
    topic, _ = twins.create_topic()
    plain, zipped = record_set(magic, THREE), record_set(magic, THREE, "gzip")

    def wrapping(inner, codec="gzip", framed_as=magic, **fields):
        wrapper = Record(compress(codec, inner, framed_as), timestamp=PAST, **fields)
        return message(magic, wrapper, CODECS.index(codec))

    cases = {
        "empty": b"",
        "a flipped bit": flipped(plain, -1),
        "a flipped bit in the wrapper": flipped(zipped, -1),
        "a flipped bit inside the wrapper": wrapping(flipped(plain, -1)),
        "the last message cut short": plain[:-3],
        "a tiny length": patched(plain, 8, ">i", 3),
        "two wrappers": zipped + zipped,
        "a wrapper after plain messages": plain + zipped,
        "a wrapper in a wrapper": wrapping(zipped),
        "an empty wrapper": wrapping(b""),
        "a wrapper without a value": message(magic, Record(None, timestamp=PAST), 1),
        "a wrapper with a key": wrapping(plain, key=b"key"),
        "a wrapper of the other format": wrapping(record_set(1 - magic, THREE)),
        "both formats": plain + record_set(1 - magic, THREE),
        "odd offsets": record_set(magic, [Record(b"a", timestamp=PAST, offset=at) for at in (9, 4)]),
        "odd inner offsets": wrapping(record_set(magic, [Record(b"a", timestamp=PAST, offset=at) for at in (0, 0)])),
        "the lz4 checksum of the other format": wrapping(plain, "lz4", 1 - magic),
        "zstd": wrapping(plain, "zstd"),
        "a claim of log append time": message(magic, THREE[0], LOG_APPEND_TIME),
    }
    for case, records in cases.items():
        produce(twins, topic, records, case, version=2)
    twins.compare_logs(topic)


@pytest.mark.parametrize("codec", ["none", "lz4"])
def test_a_compacted_topic_needs_keys(twins, codec):
    topic, _ = twins.create_topic({"cleanup.policy": "compact"})
    for version in (2, 7, 8, NEWEST):
        for count in (1, 5):
            records = record_set(2 if version > 2 else 1, THREE * count, codec)
            assert produce(twins, topic, records, count, version).error_code == Error.INVALID_RECORD
    assert produce(twins, topic, batch(THREE[:2], codec)).base_offset == 0


@pytest.mark.parametrize("setting", ["difference", "before", "after"])
def test_bounds_on_timestamps(twins, setting):
    topic, _ = twins.create_topic({f"message.timestamp.{setting}.max.ms": 600_000})
    answers = []
    for codec in ("none", "gzip"):
        for stamps in ([PAST], [now_ms() + 3_600_000], [-1], [now_ms() - 60_000, PAST, PAST]):
            records = [Record(b"a", timestamp=stamp) for stamp in stamps]
            answers += [produce_in_format(twins, topic, magic, codec, records).error_code for magic in (1, 2)]
    assert set(answers) == {Error.NONE, Error.INVALID_TIMESTAMP}


def test_limits_on_size(twins):
    def sized(size, codec="none"):
        return batch([Record(bytes(size), timestamp=PAST)], codec)

    limit = len(sized(500))
    topic, _ = twins.create_topic({"max.message.bytes": limit, "compression.type": "uncompressed"})
    small_segments, _ = twins.create_topic({"segment.bytes": limit})
    for version in (3, NEWEST):
        assert produce(twins, topic, sized(500), "at the limit", version).error_code == Error.NONE
        assert produce(twins, topic, sized(501), "over it", version).error_code == Error.MESSAGE_TOO_LARGE
        assert produce(twins, topic, sized(501, "gzip"), "inflated", version).error_code == Error.MESSAGE_TOO_LARGE
        assert produce(twins, small_segments, sized(500), "a segment", version).error_code == Error.NONE
        assert produce(twins, small_segments, sized(501), "more", version).error_code == Error.RECORD_LIST_TOO_LARGE


@every_version("Produce", quick=[0, 8, 11])
def test_acks_and_addresses(twins, version):
    topic, _ = twins.create_topic({"min.insync.replicas": 2}, partitions=2)
    other, _ = twins.create_topic()
    for internal in twins.topics("__consumer_offsets"):
        internal.cluster.broker.call("Metadata", 1, topics=[{"name": internal.name}])
        internal.leader()
    records = record_set(2 if version > 2 else 0, THREE)
    for acks in (1, -1, 2, -2):
        produce(twins, topic, records, f"acks={acks}", version, acks=acks)
    for name, partition in [(topic, 2), (topic, -1), ("absent", 0), ("", 0), ("../up", 0), ("__consumer_offsets", 0)]:
        assert produce(twins, name, records, (name, partition), version, partition=partition).base_offset == -1

    def entry(name, *indexes):
        return {"name": name, "partition_data": [{"index": index, "records": records} for index in indexes]}

    for case, entries in {
        "nothing": [],
        "a topic without partitions": [entry(topic)],
        "good and bad": [entry(topic, 1, 7, 0), entry("absent", 0), entry(other, 0)],
    }.items():
        twins.ask("Produce", version, case, acks=1, timeout_ms=0, topic_data=entries)
    twins.compare_logs(topic)


@pytest.mark.odradek_only
def test_each_entry_of_a_request_is_written_and_answered(twins):
    """A deliberate difference: Kafka merges repeated topics, and of a repeated partition silently writes the last."""
    topic, _ = twins.create_topic()
    request = produce_request(topic, batch(THREE))
    answers = twins.ask_apart("Produce", NEWEST, **{**request, "topic_data": request["topic_data"] * 2})
    offsets = [[each.partition_responses[0].base_offset for each in answer.responses] for answer in answers]
    assert offsets == [[0], [0, 3]]


def test_acks_0_has_no_answer_and_an_error_closes_the_connection(twins):
    topic, _ = twins.create_topic()
    twins.send("Produce", NEWEST, **produce_request(topic, batch(THREE), acks=0))
    assert produce(twins, topic, batch(THREE)).base_offset == 3

    twins.send("Produce", NEWEST, **produce_request(topic, flipped(batch(THREE), -1), acks=0))
    assert all(connection.is_closed_by_broker() for connection in twins.connections)


def test_a_transactional_batch_needs_a_transactional_id(twins):
    topic, _ = twins.create_topic()
    records = batch(THREE, attributes=TRANSACTIONAL, producer_id=7, producer_epoch=0, base_sequence=0)
    assert produce(twins, topic, records).error_code != Error.NONE
    produce(twins, topic, batch(THREE), "an id without a transaction", transactional_id="id")


@pytest.mark.parametrize("version", [3, 5, NEWEST])
@pytest.mark.parametrize("timestamps", ["CreateTime", "LogAppendTime"])
def test_idempotence(twins, version, timestamps):
    topic, _ = twins.create_topic({"message.timestamp.type": timestamps})

    def send(sequence, epoch=1, producer=7, count=3):
        records = batch(THREE[:count], producer_id=producer, producer_epoch=epoch, base_sequence=sequence)
        answer = produce(twins, topic, records, (producer, epoch, sequence, count), version)
        return answer.base_offset if answer.error_code == Error.NONE else Error(answer.error_code).name

    assert [send(sequence) for sequence in range(0, 18, 3)] == [0, 3, 6, 9, 12, 15]
    assert [send(15), send(3)] == [15, 3], "a repeat of one of the last five batches is answered as before"
    assert {send(0), send(19), send(16), send(15, count=2), send(18, epoch=2)} == {"OUT_OF_ORDER_SEQUENCE_NUMBER"}
    assert send(18, epoch=0) == "INVALID_PRODUCER_EPOCH"
    assert [send(0, epoch=2), send(18)] == [18, "INVALID_PRODUCER_EPOCH"]
    assert send(41, producer=8) == 21, "an unknown producer may start anywhere"
    assert [send(2**31 - 2, producer=9), send(1, producer=9), send(2**31 - 2, producer=9)] == [24, 27, 24]
    assert [send(2**31 - 3, producer=10), send(0, producer=10)] == [30, 33]
    send(0, epoch=-1, producer=11)
    send(0, producer=-5)
    twins.compare_logs(topic)


@every_version("InitProducerId")
def test_init_producer_id(twins, version):
    def ask(case, **fields):
        return twins.ask("InitProducerId", version, case, **{"transactional_id": None, **fields})

    for cluster in twins.clusters:
        cluster.new_producer_id()
    first = ask("a new producer")
    assert (first.error_code, first.producer_epoch) == (Error.NONE, 0)
    assert ask("a known one", producer_id=first.producer_id, producer_epoch=0).producer_id != first.producer_id
    ask("an id without an epoch", producer_id=first.producer_id)
    ask("an epoch without an id", producer_epoch=3)
    ask("a negative timeout", transaction_timeout_ms=-1)
    ask("an empty transactional id", transactional_id="")
