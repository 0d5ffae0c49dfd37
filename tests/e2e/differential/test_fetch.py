"""Fetch: positions, limits, waiting, epochs, topic ids, sessions and conversion for old consumers."""

import time
from uuid import UUID

import pytest

from rig.compression import CODECS
from rig.errors import Error
from rig.records import Record, batch, read_batches, read_records
from rig.topic import produce_request
from rig.twins import PAST, every_version
from rig.wire import NO_ID, versions

STRANGE_ID = UUID(int=0xABCDEF << 64)
FIRST_WITH_BATCHES, FIRST_WITH_SESSIONS, FIRST_WITH_IDS = 4, 7, 13
ABSENT = ("absent", STRANGE_ID)


def three(size=100, codec="none"):
    headers = [(b"name", b"value")]
    return batch([Record(bytes([n]) * size, b"key", PAST + n, headers) for n in range(3)], codec)


BATCH_SIZE = len(three())


def append(twins, topic, records, partition=0):
    """On connections of its own, since a Fetch may be waiting on the others."""
    for cluster in twins.clusters:
        answer = cluster.broker.call("Produce", 9, **produce_request(topic[0], records, partition))
        assert answer.responses[0].partition_responses[0].error_code == Error.NONE


def filled_topic(twins, partitions=1, batches=3, config=None):
    topic = twins.create_topic(config, partitions)
    for partition in range(partitions):
        append_batches(twins, topic, batches, partition)
    return topic


def append_batches(twins, topic, count, partition=0):
    for _ in range(count):
        append(twins, topic, three(), partition)


def wanted(topic, offsets, limit=1 << 20, **fields):
    """`offsets` maps each partition to its position."""
    partitions = [
        {"partition": partition, "fetch_offset": offset, "partition_max_bytes": limit, **fields}
        for partition, offset in offsets.items()
    ]
    return {"topic": topic[0], "topic_id": topic[1], "partitions": partitions}


def fetch(twins, version, case, *topics, adjust=None, **fields):
    return twins.ask("Fetch", version, case, adjust, topics=list(topics), **fields)


def only_partition(answer):
    ((partition,),) = (topic.partitions for topic in answer.responses)
    return partition


def offsets_in(answer):
    return [record.offset for record in read_records(only_partition(answer).records)]


@every_version("Fetch")
def test_positions_and_addresses(twins, version):
    topic, empty = filled_topic(twins, partitions=2), twins.create_topic()
    for isolation in (0, 1):
        for offset in (0, 1, 3, 8, 9, 10, -1, 2**63 - 1):
            answer = fetch(twins, version, offset, wanted(topic, {0: offset}), isolation_level=isolation)
            assert only_partition(answer).error_code == (0 if 0 <= offset <= 9 else Error.OFFSET_OUT_OF_RANGE)
        fetch(twins, version, "empty", wanted(empty, {0: 0}), isolation_level=isolation)
    assert only_partition(fetch(twins, version, "absent", wanted(ABSENT, {0: 0}))).records == b""

    fetch(twins, version, "nothing")
    fetch(twins, version, "no partitions", wanted(topic, {}))
    fetch(twins, version, "absent partitions", wanted(topic, {5: 0, -1: 0}))
    fetch(twins, version, "no name or id", wanted(("", NO_ID), {0: 0}))
    fetch(twins, version, "backwards", wanted(empty, {0: 0}), wanted(topic, {1: 3, 0: 6}))
    fetch(twins, version, "good and bad", wanted(ABSENT, {0: 0}), wanted(topic, {7: 0, 1: 99, 0: 6}))
    fetch(twins, version, "a topic twice", wanted(topic, {0: 6}), wanted(empty, {0: 0}), wanted(topic, {1: 6}))
    fetch(twins, version, "a partition twice", wanted(topic, {0: 3}), wanted(topic, {0: 6}))
    fetch(twins, version, "a rack", wanted(topic, {0: 6}), rack_id="somewhere")
    fetch(twins, version, "an unknown isolation level", wanted(topic, {0: 6}), isolation_level=2)
    for replica in (-2, 0, 5):
        state = {"replica_id": replica}
        fetch(twins, version, f"replica {replica}", wanted(topic, {0: 6}), replica_id=replica, replica_state=state)


@every_version("Fetch", quick=[2, 3, 17])
def test_limits(twins, version):
    topic = filled_topic(twins, partitions=3)
    for limit in (0, 1, 30, BATCH_SIZE - 1, BATCH_SIZE, 2 * BATCH_SIZE + 70, 4 * BATCH_SIZE):
        for first in (0, 9):
            positions = {0: first, 1: 4, 2: 0}
            fetch(twins, version, f"{limit} each from {first}", wanted(topic, positions, limit))
            fetch(twins, version, f"{limit} in all from {first}", wanted(topic, positions), max_bytes=limit)

    oversized = offsets_in(fetch(twins, version, "an oversized batch", wanted(topic, {0: 0}, limit=50)))
    assert oversized == ([0, 1, 2] if version >= 3 else [])


@pytest.mark.odradek_only
def test_a_negative_limit_counts_as_zero(twins):
    """A deliberate difference: in Kafka an exception escapes."""
    answers = twins.ask_apart("Fetch", 17, topics=[wanted(filled_topic(twins), {0: 0}, limit=-1)])
    assert [only_partition(answer).error_code for answer in answers] == [Error.UNKNOWN_SERVER_ERROR, Error.NONE]
    assert offsets_in(answers[1]) == [0, 1, 2]


@pytest.mark.parametrize("version", [2, 11, 17])
def test_an_answer_ends_with_its_segment(twins, version):
    topic = filled_topic(twins, batches=5, config={"segment.bytes": 2 * BATCH_SIZE})
    assert [offsets_in(fetch(twins, version, at, wanted(topic, {0: at})))[-1] for at in (0, 5, 6, 12)] == [5, 5, 11, 14]


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("timestamps", ["CreateTime", "LogAppendTime"])
def test_every_codec_at_every_version(twins, codec, timestamps):
    topic = twins.create_topic({"message.timestamp.type": timestamps})
    append(twins, topic, three(codec=codec))
    for version in versions("Fetch"):
        for offset in (0, 2):
            answer = fetch(twins, version, offset, wanted(topic, {0: offset}))
            if codec != "zstd":
                formats = {each.magic for each in read_batches(only_partition(answer).records)}
                assert formats == {min(version // 2, 2)}
            if codec == "none" and version < FIRST_WITH_BATCHES:
                assert offsets_in(answer)[0] == offset


@pytest.mark.parametrize("config", [{"compression.type": "zstd"}, {"message.downconversion.enable": "false"}], ids=str)
def test_topics_that_old_consumers_cannot_read(twins, config):
    topic = filled_topic(twins, batches=1, config=config)
    for offset in (3, 0):
        answers = [fetch(twins, version, offset, wanted(topic, {0: offset})) for version in versions("Fetch")]
    assert [only_partition(answers[version]).error_code != Error.NONE for version in (0, 10)] == [True, False]


@every_version("Fetch", 9, quick=[9, 12, 17])
def test_leader_epochs(twins, version):
    topic = filled_topic(twins)
    for current in (-2, -1, 0, 1):
        fetch(twins, version, f"current {current}", wanted(topic, {0: 6}, current_leader_epoch=current))
    for last in (0, 1):
        for offset in (0, 6, 9, 10):
            fetch(twins, version, f"last {last} at {offset}", wanted(topic, {0: offset}, last_fetched_epoch=last))


@pytest.mark.parametrize("version", [0, 4, 17])
def test_waiting(twins, version):
    topic = filled_topic(twins, partitions=2, batches=1)
    patient = {"max_wait_ms": 600_000, "min_bytes": 1}

    for case, positions in {"too little": {0: 0}, "an absent partition beside one at its end": {0: 3, 9: 0}}.items():
        for connection, its_own in zip(twins.connections, twins.topics(topic[0]), strict=True):
            topics, began = [wanted((its_own.name, its_own.id()), positions)], time.monotonic()
            connection.call("Fetch", version, topics=topics, max_wait_ms=100, min_bytes=9999)
            assert time.monotonic() - began >= 0.09, case
        fetch(twins, version, case, wanted(topic, positions), max_wait_ms=1, min_bytes=9999)

    fetch(twins, version, "enough", wanted(topic, {0: 0}), **patient)
    fetch(twins, version, "an error", wanted(topic, {0: 3, 1: 99}), **patient)
    fetch(twins, version, "only an absent partition", wanted(topic, {9: 0}), **patient)
    fetch(twins, version, "nothing asked", **patient)
    fetch(twins, version, "no minimum", wanted(topic, {0: 3}), max_wait_ms=600_000)

    twins.send("Fetch", version, topics=[wanted(topic, {0: 3, 1: 3})], max_wait_ms=50_000, min_bytes=BATCH_SIZE + 1)
    append(twins, topic, three(), 0)
    assert all(connection.stays_silent(0.05) for connection in twins.connections)
    append(twins, topic, three(), 1)
    assert all(partition.records for partition in twins.receive("Fetch", "woken").responses[0].partitions)


class Session:
    def __init__(self, twins, version, *topics, **fields):
        self.twins, self.version, self.epoch = twins, version, 0
        self.first = fetch(twins, version, "opening", *topics, session_epoch=0, **fields)
        self.id = self.first.session_id

    def next(self, case, *topics, **fields):
        self.epoch += 1
        return fetch(self.twins, self.version, case, *topics, session_id=self.id, session_epoch=self.epoch, **fields)


def partitions_in(answer):
    return [partition.partition_index for topic in answer.responses for partition in topic.partitions]


@every_version("Fetch", FIRST_WITH_SESSIONS, quick=[7, 13, 17])
def test_a_session_reports_only_changes(twins, version):
    topic, other = filled_topic(twins, partitions=3, batches=1), filled_topic(twins, batches=1)
    session = Session(twins, version, wanted(topic, {0: 0, 1: 3}))
    assert partitions_in(session.next("the same again")) == [0]
    assert partitions_in(session.next("moved on", wanted(topic, {0: 3}))) == []
    assert partitions_in(session.next("one more", wanted(topic, {2: 3}))) == [2]
    append(twins, topic, three(), 1)
    assert partitions_in(session.next("new records")) == [1]
    forgotten = {"topic": topic[0], "topic_id": topic[1], "partitions": [1, 8]}
    assert partitions_in(session.next("forgotten", forgotten_topics_data=[forgotten])) == []
    session.next("another topic", wanted(other, {0: 0}))

    def by_error(answer):
        """A deliberate difference: a partition that was idle rejoins last, since idle ones are never looked at."""
        listed = ({**each, "partitions": [partition]} for each in answer.responses for partition in each.partitions)
        answer["responses"] = sorted(listed, key=lambda each: each["partitions"][0].error_code)

    session.next("errors", wanted(ABSENT, {0: 0}), wanted(topic, {9: 0, 0: 99}), adjust=by_error)
    session.next("errors again", adjust=by_error)


@pytest.mark.parametrize("version", [7, 17])
def test_a_session_takes_turns_and_waits_on_what_it_remembers(twins, version):
    topic = filled_topic(twins, partitions=3, batches=1)
    session = Session(twins, version, wanted(topic, {0: 0, 1: 0, 2: 0}), max_bytes=1)
    assert [partitions_in(session.next(turn, max_bytes=1)) for turn in range(4)] == [[0], [1], [2], [0]]

    session.next("at the end", wanted(topic, {0: 3, 1: 3, 2: 3}))
    twins.send("Fetch", version, session_id=session.id, session_epoch=6, max_wait_ms=50_000, min_bytes=1)
    assert all(connection.stays_silent(0.05) for connection in twins.connections)
    append(twins, topic, three(), 2)
    assert partitions_in(twins.receive("Fetch", "woken")) == [2]


@pytest.mark.parametrize("version", [7, 12, 13, 17])
def test_misuse_and_end_of_a_session(twins, version):
    topic = filled_topic(twins, batches=1)
    at_end = wanted(topic, {0: 3})

    def ask(case, session_id, epoch, *topics, at=version):
        return fetch(twins, at, case, *topics, session_id=session_id, session_epoch=epoch)

    assert ask("unknown", 12345, 1, at_end).error_code == Error.FETCH_SESSION_ID_NOT_FOUND
    ask("no id", 0, 1, at_end)
    ask("no partitions", 0, 0)

    session = Session(twins, version, at_end)
    assert ask("a skipped epoch", session.id, 2).error_code == Error.INVALID_FETCH_SESSION_EPOCH
    ask("a negative epoch", session.id, -2)
    ask("the other kind of address", session.id, 1, at_end, at=12 if version >= FIRST_WITH_IDS else 13)
    replacement = ask("replaced", session.id, 0, at_end).session_id
    assert ask("the replaced one", session.id, 1).error_code == Error.FETCH_SESSION_ID_NOT_FOUND
    assert ask("closed", replacement, -1, at_end).session_id == 0
    assert ask("the closed one", replacement, 1).error_code == Error.FETCH_SESSION_ID_NOT_FOUND

    session = Session(twins, version, at_end)
    session.next("emptied", forgotten_topics_data=[{"topic": topic[0], "topic_id": topic[1], "partitions": [0]}])
    assert session.next("after emptying").error_code == Error.FETCH_SESSION_ID_NOT_FOUND


@pytest.mark.odradek_only
def test_a_session_outlives_its_topic(twins):
    """A deliberate difference: a deleted topic's id is unknown to Odradek, in a session as it is outside one.

    Kafka's session remembers the name. Each of the three errors makes a client refresh its metadata.
    """

    def errors_by_id(epoch):
        answers = twins.ask_apart("Fetch", 17, session_id=by_id.id, session_epoch=epoch)
        return [only_partition(answer).error_code for answer in answers]

    topic = filled_topic(twins, batches=1)
    by_name, by_id = (Session(twins, version, wanted(topic, {0: 3})) for version in (12, 17))
    for each in twins.topics(topic[0]):
        each.delete()
    assert only_partition(by_name.next("deleted")).error_code == Error.UNKNOWN_TOPIC_OR_PARTITION
    assert errors_by_id(1) == [Error.UNKNOWN_TOPIC_OR_PARTITION, Error.UNKNOWN_TOPIC_ID]
    for cluster in twins.clusters:
        cluster.create_topic(topic[0])
    assert only_partition(by_name.next("created again")).error_code == Error.OFFSET_OUT_OF_RANGE
    assert errors_by_id(2) == [Error.INCONSISTENT_TOPIC_ID, Error.UNKNOWN_TOPIC_ID]
    fetch(twins, 17, "the old id", wanted(topic, {0: 0}))
