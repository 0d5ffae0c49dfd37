"""Where Kafka answers CONCURRENT_TRANSACTIONS for a moment, Odradek waits instead, so these let each side settle."""

import pytest

from rig.cluster import unique_name
from rig.errors import Error
from rig.groups import Group
from rig.transaction_twins import STRANGER, Pair
from rig.transactions import KEY_TRANSACTION, Transactor, partition_codes
from rig.twins import PAST, every_version


@pytest.fixture
def pair(twins):
    """At epoch 1, on brokers that have loaded every partition of the state topic."""
    made = Pair(twins)
    made.both(Transactor.init)
    for key in "abc":
        for cluster in twins.clusters:
            Transactor(cluster, key).describe()
    return made


@every_version("FindCoordinator", first=1)
def test_find_coordinator(twins, pair, version):
    for key in (pair.id, "", "zürich-🙂"):
        twins.ask("FindCoordinator", version, key, key=key, coordinator_keys=[key, "a"], key_type=KEY_TRANSACTION)
    twins.compare_znodes("/config/topics/__transaction_state")


@every_version("InitProducerId")
def test_init_producer_id(twins, pair, version):
    def ask(case, **fields):
        body = {"transactional_id": pair.id, "transaction_timeout_ms": 60_000, **fields}
        return twins.ask("InitProducerId", version, case, **body)

    assert ask("a new id", transactional_id=unique_name()).producer_epoch == 0
    assert ask("a known id").producer_epoch == 2
    assert ask("the longest timeout", transaction_timeout_ms=900_000).producer_epoch == 3
    for timeout_ms in (900_001, 0, -1):
        assert ask(timeout_ms, transaction_timeout_ms=timeout_ms).error_code == Error.INVALID_TRANSACTION_TIMEOUT
    ask("an empty id and a bad timeout", transactional_id="", transaction_timeout_ms=0)
    pair.compare_records()
    if version < 3:
        return
    own = pair.claim["producer_id"]
    assert ask("an older epoch", producer_id=own, producer_epoch=2).error_code != Error.NONE
    assert ask("a bump", producer_id=own, producer_epoch=3).producer_epoch == 4
    assert ask("the same bump", producer_id=own, producer_epoch=3).producer_epoch == 4
    ask("a newer epoch", producer_id=own, producer_epoch=5)
    ask("another producer", producer_id=STRANGER, producer_epoch=4)
    ask("a bump of a forgotten id", transactional_id=unique_name(), producer_id=STRANGER, producer_epoch=4)
    ask("a newcomer")
    assert ask("a bump by the one it fenced", producer_id=own, producer_epoch=4).error_code != Error.NONE


def test_a_newcomer_aborts_the_open_transaction(twins, pair):
    topic, _ = twins.create_topic(partitions=2)
    pair.add(topic, 0, 1)
    pair.both(Transactor.init)
    assert [side.epoch for side in pair.sides] == [3, 3]
    assert [value.transaction_status for value in pair.compare_records()] == [0, 0, 1, 3, 5, 0]
    assert len(twins.compare_logs(topic, 1)) == 1


def in_order(topic_results):
    topic_results.sort(key=lambda topic: topic.name)
    for topic in topic_results:
        topic.results_by_partition.sort(key=lambda each: each.partition_index)


def sort_results(answer):
    in_order(answer.get("results_by_topic_v3_and_below") or [])
    (answer.get("results_by_transaction") or []).sort(key=lambda result: result.transactional_id)
    for result in answer.get("results_by_transaction") or []:
        in_order(result.topic_results)


def add_partitions(twins, version, case, claim, partitions, **fields):
    transaction = claim | {"topics": [{"name": name, "partitions": each} for name, each in partitions.items()]}
    if version >= 4:
        answer = twins.ask("AddPartitionsToTxn", version, case, sort_results, transactions=[transaction | fields])
        return set(partition_codes(answer.results_by_transaction[0].topic_results).values())
    body = {f"v3_and_below_{name}": value for name, value in transaction.items()}
    answer = twins.ask("AddPartitionsToTxn", version, case, sort_results, **body)
    return set(partition_codes(answer.results_by_topic_v3_and_below).values())


@every_version("AddPartitionsToTxn")
def test_add_partitions(twins, pair, version):
    (first, _), (second, _) = twins.create_topic(partitions=3), twins.create_topic()

    def add(case, partitions, claim=None):
        return add_partitions(twins, version, case, claim or pair.claim, partitions)

    for case, claim in pair.false_claims().items():
        assert add(case, {first: [0]}, claim) != {Error.NONE}
    assert Error.OPERATION_NOT_ATTEMPTED in add("unknown partitions", {first: [0, 3, -1], "nowhere": [0]})
    add("an unknown topic from a stranger", {first: [0], "a/b": [0]}, pair.claim | {"producer_id": STRANGER})
    add("no partitions", {})
    assert add("the first", {first: [2, 0]}) == {Error.NONE}
    add("the same again", {first: [0]})
    add("one twice", {first: [1, 1], second: [0]})
    if version < 4:
        assert Error.TOPIC_AUTHORIZATION_FAILED in add("an internal topic", {"__transaction_state": [0], first: [0]})
    pair.end(True)
    add("the next transaction", {second: [0]})
    pair.compare_records()


@every_version("AddPartitionsToTxn", first=4)
def test_verify_partitions(twins, pair, version):
    topic, _ = twins.create_topic(partitions=2)

    def verify(case, partitions, claim=None):
        return add_partitions(twins, version, case, claim or pair.claim, {topic: partitions}, verify_only=True)

    assert verify("before any transaction", [0]) == {Error.TRANSACTION_ABORTABLE}
    pair.add(topic, 0)
    assert verify("one of two", [0, 1]) == {Error.NONE, Error.TRANSACTION_ABORTABLE}
    verify("an unknown partition", [0, 2])
    for case, claim in pair.false_claims().items():
        assert verify(case, [0], claim) != {Error.NONE}

    other = Pair(twins)
    topics = [{"name": topic, "partitions": [0, 1]}]
    both = [pair.claim | {"topics": topics, "verify_only": True}, other.claim | {"topics": topics}]
    twins.ask("AddPartitionsToTxn", version, "two transactions", sort_results, transactions=both)
    other.end(False)
    pair.end(False)
    assert verify("after the abort", [0]) == {Error.TRANSACTION_ABORTABLE}
    pair.compare_records()
    other.compare_records()


@every_version("AddOffsetsToTxn")
def test_add_offsets(twins, pair, version):
    for cluster in twins.clusters:
        Group(cluster).coordinator()
    for case, claim in pair.false_claims().items():
        assert twins.ask("AddOffsetsToTxn", version, case, group_id="billing", **claim).error_code != Error.NONE
    for group_id in ("billing", "billing", "", "zürich-🙂"):
        assert twins.ask("AddOffsetsToTxn", version, group_id, group_id=group_id, **pair.claim).error_code == Error.NONE
    pair.end(False)
    assert 9 in pair.compare_records()[2].transaction_partitions[0].partition_ids


@every_version("EndTxn")
@pytest.mark.parametrize("commits", [True, False])
def test_end_txn(twins, pair, version, commits):
    topic, _ = twins.create_topic(partitions=2)

    def end(case, committed, claim=None):
        return twins.ask("EndTxn", version, case, committed=committed, **(claim or pair.claim)).error_code

    assert end("before any transaction", commits) == Error.INVALID_TXN_STATE
    pair.add(topic, 0, 1)
    twins.reconnect()  # or the decision would pass for a late copy
    for case, claim in pair.false_claims().items():
        assert end(case, commits, claim) != Error.NONE
    assert end("the decision", commits) == Error.NONE
    pair.both(Transactor.wait_for, "CompleteCommit" if commits else "CompleteAbort")
    assert end("the same again", commits) == Error.NONE
    assert end("the opposite", not commits) == Error.INVALID_TXN_STATE
    pair.compare_records()
    assert [len(twins.compare_logs(topic, partition)) for partition in (0, 1)] == [1, 1]


def comparable_descriptions(answer):
    for state in answer.transaction_states:
        state["transaction_start_time_ms"] = state.transaction_start_time_ms > PAST or state.transaction_start_time_ms
        if state.error_code:
            state["no_producer"] = state.pop("producer_id")
        state.topics.sort(key=lambda topic: topic.topic)
        for topic in state.topics:
            topic.partitions.sort()


@every_version("DescribeTransactions")
def test_describe_transactions(twins, pair, version):
    (first, _), (second, _) = twins.create_topic(partitions=3), twins.create_topic()

    def describe(case, *ids):
        answer = twins.ask("DescribeTransactions", version, case, comparable_descriptions, transactional_ids=list(ids))
        return [state.transaction_state for state in answer.transaction_states]

    assert describe("before any transaction", pair.id, "unknown", "", pair.id) == ["Empty", "", "", "Empty"]
    describe("none")
    for commits, state in ((True, "CompleteCommit"), (False, "CompleteAbort")):
        pair.add(first, 2, 0)
        pair.add(second)
        assert describe("open", pair.id) == ["Ongoing"]
        pair.end(commits)
        assert describe(state, pair.id) == [state]


@every_version("ListTransactions")
def test_list_transactions(twins, pair, version):
    topic, _ = twins.create_topic()
    ongoing, committed = Pair(twins), Pair(twins)
    ongoing.add(topic)
    committed.add(topic)
    committed.end(True)
    names = {pair.id: "empty", ongoing.id: "ongoing", committed.id: "committed"}

    def only_ours(answer):
        ours = (state for state in answer.transaction_states if state.transactional_id in names)
        answer["transaction_states"] = sorted(ours, key=lambda state: state.transactional_id)
        answer.unknown_state_filters.sort()

    def listed(**filters):
        answer = twins.ask("ListTransactions", version, filters, only_ours, **filters)
        return {names[state.transactional_id] for state in answer.transaction_states}

    assert listed() == {"empty", "ongoing", "committed"}
    assert listed(state_filters=["Ongoing", "Empty", "Dead", "PrepareEpochFence"]) == {"empty", "ongoing"}
    assert listed(state_filters=["ongoing", "", "ongoing"]) == set()
    assert listed(producer_id_filters=[ongoing.claim["producer_id"], STRANGER]) == {"ongoing"}
    assert listed(producer_id_filters=[ongoing.claim["producer_id"]], state_filters=["Empty"]) == set()
    if version >= 1:
        assert listed(duration_filter=3_600_000) == {"empty"}
        assert listed(duration_filter=2**63 - 1) == set()
        assert len(listed(duration_filter=0)) == len(listed(duration_filter=-7)) == 3
    ongoing.end(False)
