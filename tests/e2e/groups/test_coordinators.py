"""Groups on a cluster of three, while coordinators come and go."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig.errors import Error
from rig.groups import OFFSETS_TOPIC, QUICK_GROUPS, Group, commit_topics, error_codes, stabilise, subscription
from rig.waiting import wait_until

REPLICATED = {**QUICK_GROUPS, "offsets.topic.replication.factor": 3, "auto.leader.rebalance.enable": "false"}


def java_partition(group_id, count):
    code = 0
    units = group_id.encode("utf-16-be")
    for at in range(0, len(units), 2):
        code = (31 * code + int.from_bytes(units[at : at + 2], "big")) % 2**32
    return 0 if code == 2**31 else min(code, 2**32 - code) % count


def test_a_group_has_the_one_coordinator_that_java_brokers_would_choose(make_cluster):
    cluster = make_cluster(3, QUICK_GROUPS)
    offsets_topic = cluster.create_topic(OFFSETS_TOPIC, partitions=7)  # not the number in the settings
    topic = cluster.create_topic().name
    names = ["orders-app", "billing", "polygenelubricants", "gruppe-ü", "𝄞", "グループ"]
    expected = {name: offsets_topic.leader(java_partition(name, 7)) for name in names}
    for name in names:
        assert Group(cluster, name).coordinator() is expected[name]
        wait_until(lambda name=name: cluster.topic(topic).describe(expected[name]).partitions, "the topic")
        Group(cluster, name).commit({(topic, 0): 1})

    for broker in cluster.brokers:
        listed = {each.group_id for each in broker.call("ListGroups").groups}
        assert listed == {name for name in names if expected[name] is broker}
    stranger = next(broker for broker in cluster.brokers if broker is not expected["billing"])
    asked = [{"name": topic, "partition_indexes": [0]}]
    assert stranger.call("OffsetFetch", 2, group_id="billing", topics=asked).error_code == Error.NOT_COORDINATOR
    if stranger.distribution.is_odradek:
        assert error_codes(stranger.call("OffsetFetch", 1, group_id="billing", topics=asked)) == [Error.NOT_COORDINATOR]


@pytest.mark.threads
def test_killing_the_coordinator_loses_no_acknowledged_commit(make_cluster, make_member):
    cluster = make_cluster(3, REPLICATED)
    topic, group = cluster.create_topic(partitions=3, replicas=3).name, Group(cluster)
    members = [make_member(group, subscription(topic)) for _ in range(3)]
    stabilise(*members)
    acknowledged = [0, 0, 0]

    def commit_steadily(index):
        for offset in itertools.count(1):
            try:
                if members[index].commit({(topic, index): offset}) == [Error.NONE]:
                    acknowledged[index] = offset
            except OSError:
                return

    for kills in range(2):
        coordinator = group.coordinator()
        acknowledged[:] = [0, 0, 0]
        with ThreadPoolExecutor() as pool:
            committers = [pool.submit(commit_steadily, index) for index in range(3)]
            try:
                wait_until(lambda: min(acknowledged) >= 100, f"commits after {kills} kills")
            finally:
                coordinator.kill()
        for committer in committers:
            committer.result()
        cluster.expire_registration(coordinator)

        kept = group.offsets()
        assert all(0 <= kept[topic, index] - acknowledged[index] <= 1 for index in range(3)), (kept, acknowledged)
        for member in members:
            member.reconnect()
            assert member.heartbeat() == Error.NONE
    assert members[2].leave() == Error.NONE
    stabilise(*members[:2])


@pytest.mark.threads
def test_a_commit_counts_only_once_replicated_and_waiters_hear_of_a_new_coordinator(make_cluster, make_member):
    cluster = make_cluster(2, {**QUICK_GROUPS, "offsets.commit.timeout.ms": 300, "offsets.topic.num.partitions": 1})
    leader = cluster.controller()
    (follower,) = (broker for broker in cluster.brokers if broker is not leader)
    cluster.create_topic(OFFSETS_TOPIC, assignment=[[leader.id, follower.id]])
    topic, group = cluster.create_topic(assignment=[[leader.id]]).name, Group(cluster)
    asked = {"group_id": group.id, "topics": [{"name": topic, "partition_indexes": [0]}]}

    def fetched(**fields):
        answer = leader.call("OffsetFetch", 7, **asked, **fields).topics[0].partitions[0]
        return answer.error_code, answer.committed_offset

    group.coordinator()
    follower.pause()
    answer = leader.call("OffsetCommit", group_id=group.id, topics=commit_topics({(topic, 0): 1}))
    assert error_codes(answer) == [Error.REQUEST_TIMED_OUT]
    assert fetched() == (Error.NONE, -1)
    if leader.distribution.is_odradek:
        assert fetched(require_stable=True) == (Error.UNSTABLE_OFFSET_COMMIT, -1)
        follower.resume()
        wait_until(lambda: fetched(require_stable=True) == (Error.NONE, 1), "the commit to count")
    follower.resume()

    member, waiting = (make_member(group, subscription(topic)) for _ in range(2))
    member.join()
    waiting.send_join()
    group.wait_for("PreparingRebalance", 2)
    moves = [{"name": OFFSETS_TOPIC, "partitions": [{"partition_index": 0, "replicas": [follower.id]}]}]
    leader.call("AlterPartitionReassignments", topics=moves)
    assert waiting.receive_join().error_code == Error.NOT_COORDINATOR
    assert group.coordinator() is follower
    assert leader.call("ListGroups").groups == []
