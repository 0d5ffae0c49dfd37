"""CreateTopics, CreatePartitions and DeleteTopics."""

from uuid import UUID

import pytest

from rig.cluster import unique_name
from rig.errors import Error
from rig.twins import every_version


def creatable(name=None, partitions=1, replicas=1, config=None, assignment=None):
    return {
        "name": unique_name() if name is None else name,
        "num_partitions": partitions,
        "replication_factor": replicas,
        "configs": [{"name": key, "value": value} for key, value in (config or {}).items()],
        "assignments": [{"partition_index": index, "broker_ids": ids} for index, ids in assignment or []],
    }


def assigned(*assignment):
    return creatable(partitions=-1, replicas=-1, assignment=assignment)


def compare_znodes(twins, name):
    twins.compare_znodes(
        f"/brokers/topics/{name}", f"/config/topics/{name}", f"/brokers/topics/{name}/partitions/0/state"
    )


@every_version("CreateTopics")
def test_create_topics(twins, version):
    def ask(case, *topics, **fields):
        return twins.ask("CreateTopics", version, case, topics=list(topics), **fields)

    first = creatable(unique_name("a.b"), partitions=2, config={"retention.ms": "1000000"})
    assert ask("new", first).topics[0].error_code == Error.NONE
    compare_znodes(twins, first["name"])
    assert ask("again", first).topics[0].error_code == Error.TOPIC_ALREADY_EXISTS
    ask("colliding", creatable(first["name"].replace(".", "_")))
    ask("defaults", creatable(partitions=-1, replicas=-1))
    ask("assigned", assigned((1, [0]), (0, [0])))
    ask("the longest name", creatable(unique_name("x" * 240)))
    ask("no time to wait", creatable(), timeout_ms=0)
    ask("nothing")
    twice = creatable()
    ask("twice, and one good", twice, twice, creatable())
    if version > 0:
        ask("a trial", twice, validate_only=True)
        compare_znodes(twins, twice["name"])


@every_version("CreateTopics", quick=[0, 7])
def test_refused_topics(twins, version):
    refused = [creatable(name) for name in ("", ".", "..", "a/b", "ü", "x" * 250, "__cluster_metadata")]
    refused += [creatable(partitions=count) for count in (0, -2)]
    refused += [creatable(replicas=count) for count in (0, -2, 2)]
    refused += [creatable(assignment=[(0, [0])]), assigned((1, [0])), assigned((0, [0, 0]))]
    refused += [assigned((0, [0]), (1, [0, 1])), assigned((0, [0]), (2, [0]))]
    refused += [
        creatable(config={name: value})
        for name, value in [
            ("nonsense", "1"),
            ("retention.ms", None),
            ("retention.ms", "soon"),
            ("retention.ms", "-2"),
            ("segment.bytes", "1"),
            ("segment.bytes", "4294967296"),
            ("cleanup.policy", "shred"),
            ("compression.type", "GZIP"),
            ("preallocate", "yes"),
            ("min.cleanable.dirty.ratio", "1.5"),
            ("min.insync.replicas", "0"),
            ("message.timestamp.type", "Never"),
            ("leader.replication.throttled.replicas", "1-2"),
            ("remote.storage.enable", "true"),
        ]
    ]
    refused.append(creatable(config={"min.compaction.lag.ms": "9", "max.compaction.lag.ms": "3"}))
    for topic in refused:
        for trial in (False, True):
            answer = twins.ask("CreateTopics", version, topic, topics=[topic], validate_only=trial, timeout_ms=0)
            assert answer.topics[0].error_code not in (Error.NONE, Error.REQUEST_TIMED_OUT), topic


@pytest.mark.odradek_only
@pytest.mark.parametrize("replicas", [[], [-1]], ids=str)
def test_a_topic_that_could_never_have_a_leader_is_refused(cluster, replicas):
    """A deliberate difference: Kafka creates it, and its controller then fails on it at every rebalance."""
    (answer,) = cluster.broker.call("CreateTopics", topics=[assigned((0, replicas))]).topics
    assert answer.error_code == Error.INVALID_REPLICA_ASSIGNMENT


@pytest.mark.odradek_only
def test_the_cause_is_named_where_kafka_reports_an_unknown_error(twins):
    """A deliberate difference: in Kafka an exception escapes, and the client learns nothing."""
    theirs, ours = (each.topics[0] for each in twins.ask_apart("CreateTopics", 7, topics=[assigned((-1, [0]))]))
    assert (theirs.error_code, ours.error_code) == (Error.UNKNOWN_SERVER_ERROR, Error.INVALID_REPLICA_ASSIGNMENT)
    theirs, ours = (each.results[0] for each in twins.ask_apart("CreatePartitions", 3, topics=[{"count": 3}]))
    assert (theirs.error_code, ours.error_code) == (Error.UNKNOWN_SERVER_ERROR, Error.UNKNOWN_TOPIC_OR_PARTITION)


@every_version("CreatePartitions")
def test_create_partitions(twins, version):
    name, _ = twins.create_topic(partitions=2)

    def growth(count, assignment=None, topic=name):
        return {
            "name": topic,
            "count": count,
            "assignments": assignment and [{"broker_ids": ids} for ids in assignment],
        }

    def ask(*topics, **fields):
        answer = twins.ask("CreatePartitions", version, topics, topics=list(topics), timeout_ms=30_000, **fields)
        return [result.error_code for result in answer.results]

    refused = [growth(count) for count in (2, 1, 0, -1)] + [growth(3, topic=other) for other in ("absent", "a b")]
    refused += [growth(3, assignment) for assignment in ([], [[]], [[5]], [[0, 0]], [[0], [0]])]
    for topic in refused:
        assert ask(topic) != [Error.NONE]
    ask()
    ask(growth(3), growth(4))
    assert ask(growth(9), validate_only=True) == ask(growth(3)) == ask(growth(5, [[0], [0]])) == [Error.NONE]
    assert len(twins.ask("Metadata", 12, topics=[{"name": name}]).topics[0].partitions) == 5
    compare_znodes(twins, name)


@every_version("DeleteTopics")
def test_delete_topics(twins, version):
    def ask(*names, timeout_ms=30_000):
        topics = [{"name": name} for name in names]
        answer = twins.ask(
            "DeleteTopics", version, names, topic_names=list(names), topics=topics, timeout_ms=timeout_ms
        )
        return {result.name: result.error_code for result in answer.responses}

    first, second, third = (twins.create_topic()[0] for _ in range(3))
    assert ask(first, "absent") == {first: Error.NONE, "absent": Error.UNKNOWN_TOPIC_OR_PARTITION}
    twins.ask("Metadata", 12, "deleted", topics=[{"name": first}], allow_auto_topic_creation=False)
    ask()
    ask("", "a/b")
    ask(second, second)
    assert ask(third, timeout_ms=0) == {third: Error.REQUEST_TIMED_OUT}


def test_delete_topics_by_id(twins):
    name, topic_id = twins.create_topic()
    for topic in ({"topic_id": UUID(int=77)}, {"name": name, "topic_id": topic_id}, {}, {"topic_id": topic_id}):
        answer = twins.ask("DeleteTopics", 6, topic, topics=[topic], timeout_ms=30_000)
    assert answer.responses[0].error_code == Error.NONE
