"""FindCoordinator, the requests of a group's members, and those about groups and their offsets."""

import contextlib

import pytest

from rig.cluster import Cluster
from rig.errors import Error
from rig.group_twins import GroupTwins
from rig.groups import QUICK_GROUPS, commit_topics, error_codes, subscription
from rig.twins import every_version

SETTINGS = {**QUICK_GROUPS, "group.max.size": 3, "offset.metadata.max.bytes": 10}
RANGE = {"name": "range", "metadata": subscription("events", "other")}
STICKY = {"name": "sticky", "metadata": subscription("events")}


@pytest.fixture(scope="module")
def both_clusters(tmp_path_factory, zookeeper, kafka, subject):
    with contextlib.ExitStack() as stack:
        made = [Cluster(tmp_path_factory.mktemp("cluster"), zookeeper, [each], SETTINGS) for each in (kafka, subject)]
        for cluster in made:
            stack.callback(cluster.close)
            cluster.start()
        yield made


@pytest.fixture
def twins(both_clusters, watch):
    with contextlib.closing(GroupTwins(*map(watch, both_clusters))) as made:
        yield made


@pytest.fixture(scope="module")
def topic(both_clusters):
    for cluster in both_clusters:
        cluster.create_topic("events", partitions=3)
        cluster.create_topic("other")
    return "events"


def joining(group, member_id="", **fields):
    usual = {"session_timeout_ms": 60_000, "rebalance_timeout_ms": 60_000, "protocol_type": "consumer"}
    return {"group_id": group, "member_id": member_id, "protocols": [RANGE], **usual, **fields}


def offered_id(twins, version, group, **fields):
    """Empty where a new member joins without one."""
    if version < 4 or fields.get("group_instance_id"):
        return ""
    answer = twins.ask("JoinGroup", version, "asking for an id", **joining(group, **fields))
    assert answer.error_code == Error.MEMBER_ID_REQUIRED
    return answer.member_id


def join_alone(twins, group, version=9, **fields):
    """Returns the fields by which the member names itself."""
    answer = twins.ask(
        "JoinGroup", version, "alone", **joining(group, offered_id(twins, version, group, **fields), **fields)
    )
    assert answer.error_code == Error.NONE
    claim = {"group_id": group, "member_id": answer.member_id, "generation_id": answer.generation_id}
    return {**claim, "group_instance_id": fields.get("group_instance_id")}


def stable_alone(twins, group, **fields):
    claim = join_alone(twins, group, **fields)
    share = {"member_id": claim["member_id"], "assignment": b"share"}
    assert twins.ask("SyncGroup", 4, "alone", **claim, assignments=[share]).assignment == b"share"
    return claim


def start_newcomer(twins, group, version=3, member_count=2, **fields):
    other = twins.branch()
    other.send("JoinGroup", version, **joining(group, offered_id(other, version, group, **fields), **fields))
    twins.wait_for(group, "PreparingRebalance", member_count)
    return other


def pair_of_members(twins, group):
    """Both have joined generation 2. Returns the leader's claim and the follower's."""
    leader = {**stable_alone(twins, group), "generation_id": 2}
    other = start_newcomer(twins, group)
    twins.send("JoinGroup", 3, **joining(group, leader["member_id"]))
    follower = {**leader, "member_id": other.receive("JoinGroup").member_id}
    twins.receive("JoinGroup")
    return leader, follower


def leave(twins, claim):
    return twins.ask("LeaveGroup", 0, group_id=claim["group_id"], member_id=claim["member_id"])


def false_claims(claim):
    yield from ({**claim, "generation_id": generation} for generation in (-1, 0, claim["generation_id"] + 1))
    yield from ({**claim, "member_id": member, "group_instance_id": None} for member in ("", "nobody"))
    yield {**claim, "member_id": "nobody"}
    yield {**claim, "group_instance_id": "stranger"}
    yield from ({**claim, "group_id": group} for group in ("", "no such group"))


def describe(twins, group, case=""):
    return twins.ask("DescribeGroups", 5, case, groups=[group]).groups[0]


def without_explanation(answer):
    """Kafka's text for a bad key type is its general one for a bad request."""
    for result in answer.get("coordinators", [answer]):
        if result.error_code == Error.INVALID_REQUEST:
            result["error_message"] = None


@every_version("FindCoordinator")
def test_the_coordinator_is_found(twins, version):
    twins.new_group()
    for keys in (["billing"], [""], ["gruppe-ü-𝄞", "billing", "billing"]):
        answer = twins.ask("FindCoordinator", version, keys, key=keys[0], coordinator_keys=keys)
        assert (answer.coordinators[0] if version >= 4 else answer).node_id == 0
    twins.ask("FindCoordinator", version, "no keys")
    for key_type in (2, 3, -1):
        body = {"key": "billing", "coordinator_keys": ["billing"], "key_type": key_type}
        twins.ask("FindCoordinator", version, key_type, without_explanation, **body)


@every_version("JoinGroup")
def test_a_bad_join_is_refused(twins, version):
    group = twins.new_group()
    faults = [
        {"group_id": ""},
        {"group_id": "", "member_id": "somebody"},
        {"session_timeout_ms": 99},
        {"session_timeout_ms": 1_800_001, "member_id": "somebody"},
        {"member_id": "nobody"},
        {"protocol_type": ""},
        {"protocols": []},
    ]
    for fault in faults:
        assert twins.ask("JoinGroup", version, fault, **joining(group) | fault).error_code
        describe(twins, group, fault)
    claim = stable_alone(twins, group)
    faults += [{"protocol_type": "connect"}, {"protocols": [STICKY]}]
    faults += [{"member_id": claim["member_id"], "protocols": [STICKY]}]
    for fault in faults:
        assert twins.ask("JoinGroup", version, fault, **joining(group) | fault).error_code
        assert describe(twins, group, fault).group_state == "Stable"


@every_version("JoinGroup")
def test_members_join_and_join_again(twins, version):
    group = twins.new_group("gruppe ü/𝄞")
    first = join_alone(twins, group, version, protocols=[STICKY, RANGE])
    rejoin_first = joining(group, first["member_id"], protocols=[STICKY, RANGE])
    assert twins.ask("JoinGroup", version, "missed its answer", **rejoin_first).protocol_name == "sticky"

    other = start_newcomer(twins, group, version)
    twins.send("JoinGroup", version, **rejoin_first)
    second = other.receive("JoinGroup", "the newcomer").member_id
    assert len(twins.receive("JoinGroup", "the leader").members) == 2
    twins.ask("SyncGroup", 0, **first | {"generation_id": 2})
    assert other.ask("JoinGroup", version, "an unchanged follower", **joining(group, second)).generation_id == 2

    other.send("JoinGroup", version, **joining(group, second, protocols=[STICKY, RANGE]))
    twins.wait_for(group, "PreparingRebalance", 2)
    assert twins.ask("JoinGroup", version, "after a change", **rejoin_first).protocol_name == "sticky"
    other.receive("JoinGroup", "the changed follower")
    twins.ask("SyncGroup", 0, **first | {"generation_id": 3})

    twins.send("JoinGroup", version, **rejoin_first)
    twins.wait_for(group, "PreparingRebalance", 2)
    other.ask("LeaveGroup", 0, group_id=group, member_id=second)
    assert twins.receive("JoinGroup", "the leader asked for it").generation_id == 4
    leave(twins, first)
    assert len(twins.compare_records(group)) == 3


@every_version("JoinGroup", first=5)
def test_a_static_member_is_replaced_without_a_rebalance(twins, version):
    group = twins.new_group()
    old = stable_alone(twins, group, group_instance_id="one")
    new = join_alone(twins, group, version, group_instance_id="one")
    assert new["generation_id"] == old["generation_id"]
    assert twins.ask("SyncGroup", 4, **new).assignment == b"share"
    for claim in [old, *false_claims(new)]:
        body = joining(claim["group_id"], claim["member_id"] or "x", group_instance_id=claim["group_instance_id"])
        if claim["generation_id"] == new["generation_id"]:
            assert twins.ask("JoinGroup", version, claim, **body).error_code
    offered = offered_id(twins, version, group)
    twins.ask("JoinGroup", version, "an offered id", **joining(group, offered, group_instance_id="two"))
    leave(twins, {"group_id": group, "member_id": offered})

    assert join_alone(twins, group, version, group_instance_id="one", protocols=[STICKY, RANGE])["generation_id"] == 2
    assert join_alone(twins, group, version, group_instance_id="one")["generation_id"] == 3
    twins.compare_records(group)


def test_a_waiting_static_member_is_fenced_by_its_successor(twins):
    group = twins.new_group()
    leader = stable_alone(twins, group)
    old, new = start_newcomer(twins, group, 9, group_instance_id="one"), twins.branch()
    new.send("JoinGroup", 9, **joining(group, group_instance_id="one"))
    assert old.receive("JoinGroup").error_code == Error.FENCED_INSTANCE_ID
    twins.send("JoinGroup", 9, **joining(group, leader["member_id"]))
    new.receive("JoinGroup")
    assert len(twins.receive("JoinGroup").members) == 2


def test_a_full_group_keeps_those_who_join_first(twins):
    group = twins.new_group()
    slow = stable_alone(twins, group)
    newcomers = [start_newcomer(twins, group, member_count=count) for count in (2, 3, 4)]
    for member in ("", slow["member_id"]):
        assert twins.ask("JoinGroup", 3, **joining(group, member)).error_code == Error.GROUP_MAX_SIZE_REACHED
    for newcomer in newcomers:
        newcomer.receive("JoinGroup", "", lambda answer: answer.update(leader="any", members=[]))
    assert twins.ask("JoinGroup", 9, **joining(group)).error_code == Error.GROUP_MAX_SIZE_REACHED


@every_version("SyncGroup")
def test_assignments_reach_their_members(twins, version):
    group = twins.new_group()
    named = {"protocol_type": "consumer", "protocol_name": "range"}
    leader, follower = pair_of_members(twins, group)
    for claim in false_claims(leader):
        if version >= 3 or not claim["group_instance_id"]:
            assert twins.ask("SyncGroup", version, claim, **claim, **named).error_code
    for fault in [{name: value} for name in named for value in (None, "other")] if version >= 5 else []:
        assert twins.ask("SyncGroup", version, fault, **leader, **named | fault).error_code

    waiting = twins.branch()
    waiting.send("SyncGroup", version, **follower, **named)
    shares = [(follower["member_id"], b"overruled"), (follower["member_id"], bytes(range(256))), ("nobody", b"spare")]
    assignments = [{"member_id": member, "assignment": share} for member, share in shares]
    assert twins.ask("SyncGroup", version, "left out", **leader, **named, assignments=assignments).assignment == b""
    assert waiting.receive("SyncGroup").assignment == bytes(range(256))
    twins.ask("SyncGroup", version, "again", **follower, **named)
    twins.compare_records(group)

    leave(twins, leader)
    assert twins.ask("SyncGroup", version, **follower, **named).error_code == Error.REBALANCE_IN_PROGRESS


@every_version("Heartbeat")
def test_a_heartbeat_tells_the_state_of_the_group(twins, version):
    group = twins.new_group()
    member = join_alone(twins, group, group_instance_id="one")
    assert twins.ask("Heartbeat", version, "completing", **member).error_code == Error.NONE
    twins.ask("SyncGroup", 4, **member)
    for claim in [member, *false_claims(member)]:
        twins.ask("Heartbeat", version, claim, **claim)
    start_newcomer(twins, group)
    assert twins.ask("Heartbeat", version, **member).error_code == Error.REBALANCE_IN_PROGRESS


@every_version("LeaveGroup")
def test_members_leave(twins, version):
    def ask(case, group, *members):
        named = [{"member_id": member, "group_instance_id": instance} for member, instance in members]
        return twins.ask("LeaveGroup", version, case, group_id=group, member_id=members[0][0], members=named)

    group = twins.new_group()
    member = stable_alone(twins, group, group_instance_id="one")["member_id"]
    strangers = [("nobody", None), ("", None), ("nobody", "one"), ("", "two")]
    for name in ("", "no such group", group):
        ask("strangers", name, *strangers)
    twins.ask("LeaveGroup", version, "none", group_id=group)
    ask("offered", group, (offered_id(twins, 9, group), None))
    assert describe(twins, group).group_state == "Stable"
    ask("twice", group, (member, "one"), (member, None))
    assert describe(twins, group).group_state == "Empty"
    stable_alone(twins, group, group_instance_id="one")
    ask("by its instance", group, ("", "one"))
    twins.compare_records(group)


def groups_in_every_state(twins, topic):
    names = ("Dead", "offsets only", "Empty", "PreparingRebalance", "CompletingRebalance", "Stable")
    groups = {state: twins.new_group() for state in names}
    for state in names[1:]:
        twins.ask("OffsetCommit", 8, group_id=groups[state], topics=commit_topics({(topic, 0): 1}))
    leave(twins, stable_alone(twins, groups["Empty"]))
    leave(twins, pair_of_members(twins, groups["PreparingRebalance"])[1])
    join_alone(twins, groups["CompletingRebalance"])
    stable_alone(twins, groups["Stable"], group_instance_id="one", protocol_type="connect")
    return groups


@every_version("DescribeGroups")
def test_groups_are_described(twins, topic, version):
    groups = groups_in_every_state(twins, topic)
    for wants_operations in (False, True):
        asked = [*groups.values(), "", groups["Stable"]]
        answer = twins.ask("DescribeGroups", version, groups=asked, include_authorized_operations=wants_operations)
        assert [each.group_state for each in answer.groups[2:6]] == list(groups)[2:]
    twins.ask("DescribeGroups", version, "none")


@every_version("ListGroups")
def test_groups_are_listed(twins, topic, version):
    groups = groups_in_every_state(twins, topic)

    def only_ours(answer):
        answer["groups"] = [each for each in answer.groups if each.group_id in groups.values()]

    assert len(twins.ask("ListGroups", version, "all", only_ours).groups) == 5
    for states in (["Stable"], ["EMPTY", "preparingrebalance"], ["Dead"], ["nonsense"], [""]):
        twins.ask("ListGroups", version, states, only_ours, states_filter=states)
    for types in (["classic"], ["Classic", "consumer"], ["consumer"], ["nonsense"]):
        twins.ask("ListGroups", version, types, only_ours, types_filter=types)


@every_version("DeleteGroups")
def test_only_empty_groups_are_deleted(twins, topic, version):
    groups = list(groups_in_every_state(twins, topic).values())
    for case in ("first", "again"):
        answer = twins.ask("DeleteGroups", version, case, groups_names=[*groups, groups[2], "never was"])
        assert [each.error_code for each in answer.results].count(Error.NON_EMPTY_GROUP) == 3
    twins.ask("DescribeGroups", 5, groups=groups)
    for group in groups:
        twins.compare_records(group)


def commit(twins, version, case, claim, topics, **fields):
    body = {**claim, **fields}
    body["generation_id_or_member_epoch"] = body.pop("generation_id", -1)
    return error_codes(twins.ask("OffsetCommit", version, case, topics=topics, **body))


def fetch(twins, version, case, group, topics, **fields):
    """Returns the topics of the answer."""
    body = {"group_id": group, "topics": topics, "groups": [{"group_id": group, "topics": topics}], **fields}
    answer = twins.ask("OffsetFetch", version, case, **body)
    return (answer.groups[0] if version >= 8 else answer).topics


@every_version("OffsetCommit")
def test_offsets_are_committed_without_membership(twins, topic, version):
    outsider = {"group_id": twins.new_group()}
    offsets = {(topic, 0): 5, (topic, 1): -7, (topic, 3): 1, (topic, -1): 1, ("other", 0): 1 << 62, ("missing", 0): 1}
    assert commit(twins, version, "mixed", outsider, commit_topics(offsets)).count(Error.NONE) == 3
    details = [{"committed_metadata": text} for text in (None, "0123456789", "0123456789!", "ü" * 10, "𝄞" * 5, "𝄞" * 6)]
    details += [{"committed_leader_epoch": 4}, {"commit_timestamp": 1234}]
    for fields in details:
        commit(twins, version, fields, outsider, commit_topics({(topic, 2): 9}, **fields))
        fetch(twins, min(version, 7), fields, outsider["group_id"], [{"name": topic, "partition_indexes": [0, 1, 2]}])
    commit(twins, version, "own retention", outsider, commit_topics({(topic, 0): 6}), retention_time_ms=3_600_000)
    commit(twins, version, "no topics", outsider, [])
    commit(twins, version, "no partitions", outsider, [{"name": topic}, {"name": "missing"}])
    commit(twins, version, "empty id", {"group_id": ""}, commit_topics({(topic, 0): 1}))
    assert bool(twins.compare_records(outsider["group_id"])) == (version > 0)
    twins.compare_znodes(*(f"/consumers/{outsider['group_id']}/offsets/{name}/{index}" for name, index in offsets))


@every_version("OffsetCommit", first=1)
def test_only_current_members_commit(twins, topic, version):
    group = twins.new_group()
    member = join_alone(twins, group, group_instance_id="one")
    assert commit(twins, version, "completing", member, commit_topics({(topic, 0): 1})) == [Error.REBALANCE_IN_PROGRESS]
    twins.ask("SyncGroup", 4, **member)
    for offset, claim in enumerate([member, {"group_id": group}, *false_claims(member)]):
        commit(twins, version, claim, claim, commit_topics({(topic, 0): offset, ("missing", 0): 1}))
    start_newcomer(twins, group)
    assert commit(twins, version, "preparing", member, commit_topics({(topic, 1): 1})) == [Error.NONE]
    twins.compare_records(group)


@every_version("OffsetFetch")
def test_offsets_are_fetched(twins, topic, version):
    group = twins.new_group()
    committed = commit_topics({(topic, 0): 5, (topic, 2): 7}, committed_metadata="note", committed_leader_epoch=3)
    commit(twins, 8 if version else 0, "", {"group_id": group}, [*committed, *commit_topics({("other", 0): 1})])
    asked = [{"name": topic, "partition_indexes": [2, 1, 0, 9, -1]}, {"name": "missing", "partition_indexes": [0]}]
    for name in (group, "no such group"):
        for stable in (False, True):
            assert len(fetch(twins, version, name, name, asked, require_stable=stable)) == 2
        fetch(twins, version, "no topics", name, [])
        fetch(twins, version, "no partitions", name, [{"name": topic}])
        if version >= 1:
            fetch(twins, version, "twice", name, asked + asked)
        if version >= 2:
            assert len(fetch(twins, version, "all", name, None)) == (2 if name == group else 0)
    if version >= 8:
        several = [{"group_id": group, "topics": None}, {"group_id": "no such group", "topics": asked}]
        twins.ask("OffsetFetch", version, "several", groups=several)
        twins.ask("OffsetFetch", version, "a member", groups=[{**several[0], "member_id": "x", "member_epoch": 4}])


@every_version("OffsetDelete")
def test_offsets_are_deleted_unless_in_use(twins, topic, version):
    groups = list(groups_in_every_state(twins, topic).values())
    reader = twins.new_group()
    commit(twins, 8, "", {"group_id": reader}, commit_topics({(topic, 0): 1, ("other", 0): 1}))
    stable_alone(twins, reader, protocols=[{"name": "range", "metadata": subscription(topic)}])
    asked = {topic: [0, 1, 9], "other": [0], "missing": [0]}
    topics = [{"name": name, "partitions": [{"partition_index": at} for at in asked[name]]} for name in asked]
    for group in (*groups, "", reader):
        twins.ask("OffsetDelete", version, "nothing", group_id=group)
        codes = error_codes(twins.ask("OffsetDelete", version, group, group_id=group, topics=topics))
        if group:
            describe(twins, group)
            twins.compare_records(group)
    assert codes.count(Error.GROUP_SUBSCRIBED_TO_TOPIC) == 2


@every_version("ConsumerGroupHeartbeat")
def test_the_new_protocol_has_no_members(twins, version):
    body = {"group_id": "new", "rebalance_timeout_ms": 1000, "subscribed_topic_names": ["a"], "topic_partitions": []}
    assert twins.ask("ConsumerGroupHeartbeat", version, **body).error_code == Error.UNSUPPORTED_VERSION


@every_version("ConsumerGroupDescribe")
def test_the_new_protocol_has_no_groups(twins, version):
    answer = twins.ask("ConsumerGroupDescribe", version, group_ids=["b", "a", ""], include_authorized_operations=True)
    assert [each.error_code for each in answer.groups] == [Error.UNSUPPORTED_VERSION] * 3
