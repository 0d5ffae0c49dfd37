"""Members that vanish or stall, and what the coordinator will not take."""

import time

import pytest

from rig.errors import Error
from rig.groups import (
    OFFSETS_TOPIC,
    QUICK_GROUPS,
    Group,
    commit_topics,
    error_codes,
    join_together,
    stabilise,
    subscription,
)
from rig.waiting import wait_until

READING = subscription("events")
BRIEF_MS = 1500


def wait_for_rebalance(member):
    wait_until(lambda: member.heartbeat() == Error.REBALANCE_IN_PROGRESS, "a rebalance")


def assert_alone_after_joining(member):
    assert [each.member_id for each in member.join().members] == [member.id]
    assert member.sync({member.id: b"all"}).assignment == b"all"


@pytest.mark.threads
@pytest.mark.parametrize("last_step", ["waiting to join", "joined", "waiting to sync", "synced"])
def test_a_member_that_vanishes_cannot_hang_the_group(group, make_member, last_step):
    survivor, victim = make_member(group, READING), make_member(group, READING, session_timeout_ms=BRIEF_MS)
    stabilise(survivor)
    victim.send_join()
    group.wait_for("PreparingRebalance", 2)
    if last_step == "waiting to join":
        victim.close()
    assert len(survivor.join().members) == 2
    if last_step != "waiting to join":
        victim.receive_join()
    if last_step in ("waiting to sync", "synced"):
        victim.send_sync()
    if last_step != "synced":
        victim.close()
    survivor.sync()

    wait_for_rebalance(survivor)
    assert_alone_after_joining(survivor)


def test_a_leader_that_heartbeats_but_never_syncs_is_put_out(group, make_member):
    leader, follower = (make_member(group, READING, rebalance_timeout_ms=BRIEF_MS) for _ in range(2))
    leader.join_fields["rebalance_timeout_ms"] = 60_000
    leader.join()
    follower.send_join()
    group.wait_for("PreparingRebalance", 2)
    leader.join_fields["rebalance_timeout_ms"] = BRIEF_MS
    leader.join()
    follower.receive_join()
    follower.send_sync()

    wait_until(lambda: leader.heartbeat() == Error.UNKNOWN_MEMBER_ID, "the leader to be put out")
    assert follower.connection.receive().error_code == Error.REBALANCE_IN_PROGRESS


def test_a_member_that_heartbeats_but_does_not_join_again_is_left_behind(group, make_member):
    stalled, newcomer = (make_member(group, READING, rebalance_timeout_ms=BRIEF_MS) for _ in range(2))
    stabilise(stalled)
    newcomer.send_join()
    wait_until(lambda: stalled.heartbeat() == Error.UNKNOWN_MEMBER_ID, "the stalled member to be put out")
    assert len(newcomer.receive_join().members) == 1


def test_an_id_that_is_never_used_holds_up_a_rebalance_only_for_its_session(group, make_member):
    member = make_member(group, READING)
    stabilise(member)
    asked = {**member.join_fields, "session_timeout_ms": BRIEF_MS}
    assert group.call("JoinGroup", 4, **asked).error_code == Error.MEMBER_ID_REQUIRED
    assert_alone_after_joining(member)


def test_members_that_arrive_within_the_initial_delay_share_the_first_generation(make_cluster, make_member):
    group = Group(make_cluster(1, {**QUICK_GROUPS, "group.initial.rebalance.delay.ms": 1000}))
    members = [make_member(group, READING) for _ in range(3)]
    began = time.monotonic()
    for member in members:
        member.send_join()
    assert [member.receive_join().generation_id for member in members] == [1, 1, 1]
    assert time.monotonic() - began > 1.9, "the later arrivals should have extended the delay"


@pytest.mark.odradek_only
def test_a_full_group_takes_a_static_member_back(group, make_member):
    stabilise(*(make_member(group, READING, name) for name in "abcd"))
    assert make_member(group, READING, "e").join().error_code == Error.GROUP_MAX_SIZE_REACHED
    assert make_member(group, READING, "b").join().generation_id == 2


@pytest.mark.odradek_only
def test_metadata_that_is_no_subscription_passes_through(group, make_member):
    members = [make_member(group, metadata) for metadata in (b"", b"not a subscription")]
    assert [each.metadata for each in join_together(members)[0].members] == [b"", b"not a subscription"]


def test_an_assignment_too_large_to_store_is_refused_and_the_group_tries_again(group, make_member):
    member = make_member(group, READING)
    member.join()
    assert member.sync({member.id: bytes(2 << 20)}).error_code == Error.UNKNOWN_SERVER_ERROR
    assert_alone_after_joining(member)


@pytest.mark.odradek_only
def test_a_commit_too_large_to_store_is_refused_and_changes_nothing(cluster):
    topic, group = cluster.create_topic().name, Group(cluster, "g" * 32_767)
    group.commit({(topic, 0): 1})
    (wanted,) = commit_topics({(topic, 0): 2})
    wanted["partitions"] *= 5_000
    assert set(error_codes(group.call("OffsetCommit", topics=[wanted]))) == {Error.INVALID_COMMIT_OFFSET_SIZE}
    assert group.offsets() == {(topic, 0): 1}


@pytest.mark.full
@pytest.mark.odradek_only
def test_a_group_whose_members_take_too_much_memory_admits_no_more(group, make_member):
    make_member(group, READING).join()
    for count in (2, 3, 4):
        make_member(group, bytes(90 << 20)).send_join()
        group.wait_for("PreparingRebalance", count)
    # The first member has not joined again, so group.max.size has room for this one.
    assert make_member(group, READING).join().error_code == Error.GROUP_MAX_SIZE_REACHED


@pytest.mark.full
@pytest.mark.odradek_only
def test_a_small_request_cannot_ask_for_a_vast_description(cluster, group, make_member):
    member = make_member(group, READING)
    member.join()
    assert member.sync({member.id: bytes(900_000)}).error_code == Error.NONE
    with pytest.raises(ConnectionError):
        cluster.broker.call("DescribeGroups", groups=[group.id] * 10_000)
    assert member.heartbeat() == Error.NONE


@pytest.mark.odradek_only
def test_a_group_id_stays_text_in_the_log_and_in_zookeeper(cluster, make_member):
    stabilise(make_member(Group(cluster, "x\n[forged] line \0 %s 𝄞"), READING))
    assert "\n[forged]" not in cluster.broker.output()

    topics = commit_topics({(cluster.create_topic().name, 0): 1})
    for group_id in ("victim/ids/x", "..", "", "nul\0"):
        answer = cluster.broker.call("OffsetCommit", 0, group_id=group_id, topics=topics)
        assert error_codes(answer) == [Error.UNKNOWN_SERVER_ERROR]
    assert cluster.znodes.get_children("/consumers") == []


def test_offsets_go_with_their_topic(cluster, group):
    doomed, kept = cluster.create_topic(), cluster.create_topic()
    group.commit({(doomed.name, 0): 1, (kept.name, 0): 2})
    doomed.delete()
    wait_until(lambda: group.offsets() == {(kept.name, 0): 2}, "the offsets to go")
    assert [key.topic for key, value in group.records() if value is None] == [doomed.name]


def test_the_offsets_topic_is_made_on_demand_and_compacted(cluster, group):
    group.coordinator()
    assert len(cluster.topic(OFFSETS_TOPIC).describe().partitions) == QUICK_GROUPS["offsets.topic.num.partitions"]
    assert cluster.read_znode(f"/config/topics/{OFFSETS_TOPIC}")["config"]["cleanup.policy"] == "compact"
