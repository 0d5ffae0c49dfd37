"""The scene for the group coordinator. Requests are encoded beforehand, so that the client costs little."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from confluent_kafka.cimpl import NewTopic

from bench.brokers import ClusterDriver, running_cluster
from bench.driver import megabytes
from bench.plan import Figures, Plan, poll, seconds_of
from rig.connection import Connection, framed
from rig.distributions import Distribution
from rig.groups import OFFSETS_TOPIC, Group, Member, commit_topics, error_codes, shares_for, stabilise, subscription
from rig.wire import APIS, Codec

TOPIC, PARTITIONS = "wide", 1000
COMMITTERS, COMMITS_AT_A_TIME = 8, 200
MEMBERS = 200
GROUPS = 1000


def repeated_commit(group: Group, connection: Connection) -> tuple[bytes, bytes]:
    """A run of requests, and the run of answers that says that all succeeded."""
    codec = Codec(APIS["OffsetCommit"], 8)
    request = framed(codec.encode_request({"group_id": group.id, "topics": commit_topics({(TOPIC, 0): 1})}))
    connection.socket.sendall(request)
    answer = connection.receive_frame()
    assert error_codes(codec.decode_response(answer)[1]) == [0]
    return request * COMMITS_AT_A_TIME, framed(answer) * COMMITS_AT_A_TIME


def commit_for_a_round(driver: ClusterDriver) -> Figures:
    groups = [Group(driver.cluster, f"committer{number}") for number in range(COMMITTERS)]
    with contextlib.ExitStack() as cleanup:
        connections = [cleanup.enter_context(group.coordinator().connect()) for group in groups]
        runs = [repeated_commit(*pair) for pair in zip(groups, connections, strict=True)]
        readers = [cleanup.enter_context(connection.socket.makefile("rb")) for connection in connections]
        count, start, cpu_before = 0, time.monotonic(), driver.cpu_seconds()
        while (seconds := time.monotonic() - start) < driver.plan.round_seconds:
            for connection, (requests, _) in zip(connections, runs, strict=True):
                connection.socket.sendall(requests)
            for reader, (_, answers) in zip(readers, runs, strict=True):
                assert reader.read(len(answers)) == answers, "a commit failed"
            count += COMMITTERS * COMMITS_AT_A_TIME
        cpu = driver.cpu_seconds() - cpu_before
    return {"offset commits: commits/s": count / seconds, "offset commits: CPU us a commit": cpu / count * 1e6}


def exchange(members: Sequence[Member], frames: Sequence[bytes]) -> float:
    """The seconds until each has its answer. That is left unread."""
    start = time.monotonic()
    for member, frame in zip(members, frames, strict=True):
        member.connection.socket.sendall(frame)
    for member in members:
        assert not member.connection.stays_silent(60)
    return time.monotonic() - start


def rebalance_once(members: Sequence[Member]) -> Figures:
    """The leader asks for it. Timed: everyone else joins, and then all sync."""
    leader, *followers = members
    group = leader.group
    leader.send_join()
    group.wait_for("PreparingRebalance", len(members))
    joins = [m.connection.encode("JoinGroup", 5, group_id=group.id, member_id=m.id, **m.join_fields) for m in followers]
    seconds = exchange(followers, joins)
    assert not any(member.receive_join().error_code for member in members)

    shares = shares_for(members)
    assignments = [{"member_id": member, "assignment": share} for member, share in shares.items()]
    claim = {"group_id": group.id, "generation_id": leader.generation}
    syncs = [member.connection.encode("SyncGroup", 3, **claim, member_id=member.id) for member in followers]
    syncs += [leader.connection.encode("SyncGroup", 3, **claim, member_id=leader.id, assignments=assignments)]
    seconds += exchange([*followers, leader], syncs)
    assert all(member.connection.receive().assignment == shares[member.id] for member in members)
    return {"rebalance of 200 members: ms": seconds * 1000}


def rebalance(driver: ClusterDriver) -> Figures:
    group = Group(driver.cluster)
    with contextlib.ExitStack() as cleanup:
        timeouts = {"session_timeout_ms": 600_000, "rebalance_timeout_ms": 600_000}
        members = [Member(group, subscription(TOPIC), None, **timeouts) for _ in range(MEMBERS)]
        for member in members:
            cleanup.callback(member.close)
        stabilise(*members)
        return driver.plan.medians(lambda: rebalance_once(members))


def fill(driver: ClusterDriver, partitions: int) -> set[str]:
    """The requests differ only in the group's id, which always has the same length."""
    names = {f"loaded{number:04}" for number in range(math.ceil(driver.plan.scaled(GROUPS)))}
    codec = Codec(APIS["OffsetCommit"], 8)
    topics = commit_topics({(TOPIC, partition): 1 for partition in range(partitions)})
    template = framed(codec.encode_request({"group_id": "loadedNNNN", "topics": topics}))
    answers = set()
    with driver.leader.connect() as connection:
        for name in names:
            Group(driver.cluster, name).coordinator()
            connection.socket.sendall(template.replace(b"loadedNNNN", name.encode()))
            answers.add(connection.receive_frame())
    assert not any(code for answer in answers for code in error_codes(codec.decode_response(answer)[1]))
    return names


def load_once(driver: ClusterDriver, names: set[str]) -> Figures:
    """From when a restarted broker leads the offsets topic until it lists every group."""

    def lists_all() -> bool:
        answer = driver.leader.call("ListGroups", 0)
        return not answer.error_code and names <= {group.group_id for group in answer.groups}

    driver.stop_seconds(driver.leader)
    driver.start_seconds(OFFSETS_TOPIC, 0)
    seconds = seconds_of(lambda: poll(lists_all, "the groups to load"))
    return {"1,000,000 offsets, load: s": seconds, "1,000,000 offsets, memory: MB": megabytes(driver.leader)}


def groups(plan: Plan, home: Path, distribution: Distribution) -> Iterator[Figures]:
    with running_cluster(plan, home, [distribution], {"group.initial.rebalance.delay.ms": 0}) as driver:
        partitions = math.ceil(plan.scaled(PARTITIONS))
        driver.create(NewTopic(TOPIC, partitions, 1))
        driver.wait_listed(TOPIC)
        # First, while the log holds nothing else.
        if plan.wants("1,000,000 offsets"):
            names = fill(driver, partitions)
            yield plan.medians(lambda: load_once(driver, names), most_warm_rounds=0)
        if plan.wants("offset commits"):
            yield plan.medians(lambda: commit_for_a_round(driver))
        if plan.wants("rebalance"):
            yield rebalance(driver)
