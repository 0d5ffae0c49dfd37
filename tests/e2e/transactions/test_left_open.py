"""A transaction that one kind of broker left open ends under the other kind, on the same files."""

import pytest

from rig.distributions import apache_kafka
from rig.errors import Error
from rig.groups import QUICK_GROUPS, Group, commit_topics, error_codes
from rig.transactions import Transactor, committed_values


def leave_open(cluster, topic, group, value, offset):
    """One transaction that is to commit, with an offset, and one that is to abort."""
    committing, aborting = Transactor(cluster).init(), Transactor(cluster).init()
    committing.write(topic, value).write(topic, value, 1).add_offsets(group.id)
    answer = group.call("TxnOffsetCommit", 2, topics=commit_topics({(topic.name, 0): offset}), **committing.claim)
    assert error_codes(answer) == [Error.NONE]
    aborting.write(topic, b"aborted")
    return committing, aborting


def finish(cluster, topic, committing, aborting):
    for partition in (0, 1):
        topic.leader(partition)
    committing.commit()
    Transactor(cluster, aborting.id).init()
    assert aborting.try_end(True) == Error.PRODUCER_FENCED
    committing.init(bumps=True)


@pytest.mark.parametrize("release", ["3.9.1", pytest.param("2.8.2", marks=pytest.mark.full)])
def test_there_and_back(make_cluster, subject, release):
    kafka = apache_kafka(release)
    cluster = make_cluster(1, {**QUICK_GROUPS, "inter.broker.protocol.version": release[:3]})
    topic, group = cluster.create_topic(partitions=2), Group(cluster)

    left_open = leave_open(cluster, topic, group, b"begun under the subject", 1)
    cluster.broker.swap(kafka)
    assert group.offsets().get((topic.name, 0), -1) == -1
    finish(cluster, topic, *left_open)
    assert committed_values(topic) == [b"begun under the subject"]
    assert group.offsets() == {(topic.name, 0): 1}

    left_open = leave_open(cluster, topic, group, b"begun under Kafka", 2)
    cluster.broker.swap(subject)
    assert group.offsets() == {(topic.name, 0): 1}
    finish(cluster, topic, *left_open)
    for partition in (0, 1):
        assert committed_values(topic, partition) == [b"begun under the subject", b"begun under Kafka"]
    assert group.offsets() == {(topic.name, 0): 2}
