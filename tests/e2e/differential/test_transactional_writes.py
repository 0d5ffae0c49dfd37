"""What a partition does for transactions: writes and offsets in them, markers, and the list of its producers."""

import pytest

from rig.cluster import unique_name
from rig.errors import Error
from rig.groups import Group, Member, commit_topics, error_codes, stabilise
from rig.records import CONTROL, TRANSACTIONAL, Record, batch
from rig.topic import fetch_request, produce_request
from rig.transaction_twins import STRANGER, Pair
from rig.transactions import READ_COMMITTED, Transactor, marker
from rig.twins import PAST, every_version
from rig.waiting import wait_until


def in_transaction(claim, sequence=0):
    producer = {name: claim[name] for name in ("producer_id", "producer_epoch")}
    return batch([Record(b"value", timestamp=PAST)], attributes=TRANSACTIONAL, base_sequence=sequence, **producer)


def write(pair, topic, version=11, case="", sequence=0, partition=0, **false):
    """The producer's id is inside the batch, so each broker gets its own."""
    for side, connection in zip(pair.sides, pair.twins.connections, strict=True):
        claim = side.claim | false
        fields = {"transactional_id": claim["transactional_id"]}
        connection.send(
            "Produce", version, **produce_request(topic, in_transaction(claim, sequence), partition, **fields)
        )
    return pair.twins.receive("Produce", f"v{version} {case}").responses[0].partition_responses[0].error_code


def describe(twins, topic, *partitions, case=""):
    asked = [{"name": topic, "partition_indexes": list(partitions or [0])}]
    return twins.ask("DescribeProducers", 0, case, topics=asked).topics[0].partitions


@pytest.fixture
def pair(twins):
    made = Pair(twins)
    made.both(Transactor.init)
    return made


@pytest.mark.parametrize("version", range(3, 12))
def test_only_a_write_inside_its_transaction_is_taken(twins, pair, version):
    topic, _ = twins.create_topic(partitions=2)
    assert write(pair, topic, version, "before any partition is added") != Error.NONE
    pair.add(topic, 0)
    assert write(pair, topic, version, "to another partition", partition=1) != Error.NONE
    for case, false in {
        "an older epoch": {"producer_epoch": 0},
        "another producer": {"producer_id": STRANGER},
        "an unknown id": {"transactional_id": pair.id + "-not"},
        "an empty id": {"transactional_id": ""},
    }.items():
        assert write(pair, topic, version, case, **false) != Error.NONE

    assert write(pair, topic, version, "the first") == Error.NONE
    assert write(pair, topic, version, "the first again") == Error.NONE
    assert write(pair, topic, version, "with a gap", sequence=2) != Error.NONE
    assert write(pair, topic, version, "a fenced one", sequence=1, producer_epoch=0) != Error.NONE
    pair.end(commits=False)
    assert write(pair, topic, version, "after the abort", sequence=1) != Error.NONE
    assert len(twins.compare_logs(topic)) == 2
    assert twins.compare_logs(topic, 1) == []


def test_two_producers_cannot_share_a_request(twins):
    topic, _ = twins.create_topic(partitions=2)
    data = [
        {"index": index, "records": in_transaction({"producer_id": STRANGER + index, "producer_epoch": 0})}
        for index in (0, 1)
    ]
    fields = {"acks": -1, "timeout_ms": 30_000, "transactional_id": unique_name()}
    answer = twins.ask("Produce", 8, topic_data=[{"name": topic, "partition_data": data}], **fields)
    assert [each.error_code for each in answer.responses[0].partition_responses] == [
        Error.INVALID_PRODUCER_ID_MAPPING
    ] * 2


def test_a_second_batch_cannot_overtake_a_first_that_was_sent_back(twins, pair):
    topic, _ = twins.create_topic()
    assert write(pair, topic, sequence=7) != Error.NONE
    pair.add(topic, 0)
    assert write(pair, topic, sequence=8) == Error.OUT_OF_ORDER_SEQUENCE_NUMBER
    assert write(pair, topic, sequence=7) == Error.NONE
    assert write(pair, topic, sequence=8) == Error.NONE


@pytest.mark.parametrize("config", [{}, {"compression.type": "gzip", "message.timestamp.type": "LogAppendTime"}])
def test_markers_and_the_aborted_list_are_as_in_kafka(twins, pair, config):
    topic, _ = twins.create_topic(config)

    def fetch(case, offset=0, isolation=READ_COMMITTED):
        request = fetch_request(topic, offset, isolation_level=isolation)
        return twins.ask("Fetch", 11, case, **request).responses[0].partitions[0]

    assert fetch("before any transaction").error_code == Error.NONE
    for sequence, commits in enumerate([False, True, False, None]):
        pair.add(topic, 0)
        assert write(pair, topic, sequence=sequence) == Error.NONE
        if commits is not None:
            pair.end(commits)

    answer = fetch("from the start")
    assert [each.first_offset for each in answer.aborted_transactions] == [0, 4]
    assert (answer.last_stable_offset, answer.high_watermark) == (6, 7)
    assert [each.first_offset for each in fetch("past the first abort", 2).aborted_transactions] == [4]
    assert fetch("read_uncommitted", isolation=0).aborted_transactions is None
    markers = [each.records[0] for each in twins.compare_logs(topic) if each.attributes & CONTROL]
    assert [record.key for record in markers] == [b"\0\0\0\0", b"\0\0\0\1", b"\0\0\0\0"]
    pair.end(commits=True)


@every_version("WriteTxnMarkers")
def test_write_txn_markers(twins, pair, version):
    topic, _ = twins.create_topic(partitions=2)
    own = pair.claim["producer_id"]

    def ask(case, *markers):
        answer = twins.ask("WriteTxnMarkers", version, case, markers=list(markers))
        return sorted(code for result in answer.markers for code in error_codes(result))

    pair.add(topic, 0)
    write(pair, topic)
    assert ask("none") == []
    assert ask("an older producer", marker(own, 0, topic)) == [Error.INVALID_PRODUCER_EPOCH]
    assert ask("an abort", marker(own, 1, topic, coordinator_epoch=5)) == [Error.NONE]
    assert ask("an older coordinator", marker(own, 1, topic, coordinator_epoch=4)) == [
        Error.TRANSACTION_COORDINATOR_FENCED
    ]
    assert ask("no transaction", marker(STRANGER, 3, topic, commits=True)) == [Error.NONE]
    ask("no such partition", marker(STRANGER, 3, topic, partition=2))
    ask("no such topic", marker(STRANGER, 3, unique_name()))
    other, _ = twins.create_topic()
    assert ask("one producer twice", marker(STRANGER, 4, topic), marker(STRANGER, 4, other)) == [Error.NONE] * 2
    twins.compare_logs(topic)
    twins.compare_logs(other)


@every_version("DescribeProducers")
def test_describe_producers(twins, pair, version):
    topic, _ = twins.create_topic(partitions=2)
    pair.add(topic, 0)
    write(pair, topic)
    assert describe(twins, topic, 0, 1, 2, -1, case="open")[0].active_producers[0].current_txn_start_offset == 0
    pair.end(commits=True)
    assert describe(twins, topic, case="ended")[0].active_producers[0].current_txn_start_offset == -1
    for name in (unique_name(), "no/name", ""):
        assert describe(twins, name, case=name)[0].error_code != Error.NONE


@every_version("TxnOffsetCommit")
def test_txn_offset_commit(twins, pair, version):
    topic, _ = twins.create_topic(partitions=2)
    groups = [Group(cluster, unique_name("group")) for cluster in twins.clusters]
    group_id = groups[1].id = groups[0].id

    def commit(case, offset=1, offsets=None, metadata="note", **fields):
        topics = commit_topics(offsets or {(topic, 0): offset}, committed_metadata=metadata, committed_leader_epoch=3)
        body = {"group_id": group_id, "topics": topics, **pair.claim, **fields}
        return error_codes(twins.ask("TxnOffsetCommit", version, case, **body))

    asked = [{"name": topic, "partition_indexes": [0]}]

    def is_stable_on_kafka():
        return error_codes(groups[0].call("OffsetFetch", 7, topics=asked, require_stable=True)) == [Error.NONE]

    def fetch(case, stable):
        answer = twins.ask("OffsetFetch", 7, case, group_id=group_id, topics=asked, require_stable=stable)
        (found,) = answer.topics[0].partitions
        return found.error_code or found.committed_offset

    for group in groups:
        group.coordinator()
    assert commit("outside the transaction") != [Error.NONE]
    pair.both(Transactor.add_offsets, group_id)
    for case, claim in pair.false_claims().items():
        commit(case, **claim)
    commit("an empty group id", group_id="")
    commit("unknown partitions", offsets={(topic, 2): 1, (unique_name(), 0): 1, (topic, 1): 1})
    assert commit("long metadata", metadata="m" * 5000) == [Error.OFFSET_METADATA_TOO_LARGE]
    assert commit("inside it", 10) == [Error.NONE]
    assert (fetch("open", False), fetch("open", True)) == (-1, Error.UNSTABLE_OFFSET_COMMIT)
    pair.end(commits=True)
    wait_until(is_stable_on_kafka, "Kafka to apply the marker")
    assert fetch("committed", True) == 10

    pair.both(Transactor.add_offsets, group_id)
    assert commit("one to abort", 20) == [Error.NONE]
    assert commit("a fenced one, once open", producer_epoch=0) == [Error.INVALID_PRODUCER_EPOCH]
    if version >= 3:
        assert commit("a member that is not there", generation_id=1, member_id="nobody") == [Error.UNKNOWN_MEMBER_ID]
        commit("no generation, in an empty group", member_id="nobody")
    pair.end(commits=False)
    wait_until(is_stable_on_kafka, "Kafka to apply the marker")
    assert fetch("aborted", True) == 10
    assert commit("after the abort") != [Error.NONE]


def test_a_member_that_has_been_replaced_cannot_commit_in_a_transaction(twins, pair, cleanup):
    topic, _ = twins.create_topic()
    group_id = unique_name("group")
    members = [Member(Group(cluster, group_id), instance_id="one") for cluster in twins.clusters]
    for member in members:
        cleanup.callback(member.close)
        member.send_join()
    for member in members:
        member.receive_join()
        stabilise(member)
    twins.pair("member_id", *(member.id for member in members))
    pair.both(Transactor.add_offsets, group_id)

    def commit(case, **claim):
        body = {"group_id": group_id, "topics": commit_topics({(topic, 0): 1}), **pair.claim, **claim}
        return error_codes(twins.ask("TxnOffsetCommit", 3, case, **body))

    own = {"member_id": members[0].id, "generation_id": members[0].generation, "group_instance_id": "one"}
    assert commit("the member", **own) == [Error.NONE]
    assert commit("nobody in particular") == [Error.NONE]
    assert commit("an old generation", **own | {"generation_id": 0}) == [Error.ILLEGAL_GENERATION]
    assert commit("no generation", **own | {"generation_id": -1}) == [Error.ILLEGAL_GENERATION]
    assert commit("its predecessor", **own | {"member_id": "old"}) == [Error.FENCED_INSTANCE_ID]
    pair.end(commits=False)
