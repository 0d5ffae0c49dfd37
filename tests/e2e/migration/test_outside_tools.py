"""What tools rely on that read znodes and internal records themselves: CMAK, kafka-kit, Burrow and their like."""

import contextlib
import json
import struct

import pytest

from rig.control import PREFERRED_ELECTION, REASSIGNMENTS, reassign_by_znode, state_of, state_path, wait_until_gone
from rig.errors import Error
from rig.groups import OFFSETS_TOPIC, QUICK_GROUPS, Group, Member, encode_format, stabilise, subscription
from rig.records import batch, now_ms
from rig.rolling import restore_preferred_leaders
from rig.waiting import wait_until

BROKER = 4


def test_a_registration_has_every_field_with_kafkas_json_type(cluster):
    registration = cluster.read_znode("/brokers/ids/0")
    assert registration.pop("timestamp").isdigit()
    assert registration == {
        "version": 5,
        "host": "127.0.0.1",
        "port": cluster.broker.port,
        "jmx_port": -1,
        "endpoints": [f"PLAINTEXT://{cluster.broker.address}"],
        "listener_security_protocol_map": {"PLAINTEXT": "PLAINTEXT"},
        "features": {},
    }
    assert {"admin", "brokers", "config", "consumers"} <= set(cluster.znodes.get_children("/"))


def test_host_and_port_are_those_of_the_first_plain_endpoint(make_cluster):
    cluster = make_cluster(start=False)
    broker, first_port = cluster.broker, cluster.broker.reserve_port()
    broker.settings |= {
        "listeners": f"OUTER://localhost:{first_port},PLAINTEXT://{broker.address}",
        "listener.security.protocol.map": "OUTER:PLAINTEXT,PLAINTEXT:PLAINTEXT",
    }
    broker.start()
    registration = cluster.read_znode("/brokers/ids/0")
    assert (registration["host"], registration["port"]) == ("localhost", first_port)


def test_requests_under_admin_show_while_pending_and_vanish_when_done(make_cluster):
    cluster = make_cluster(2, {"auto.leader.rebalance.enable": "false", "zookeeper.session.timeout.ms": 60_000})
    stays = cluster.controller()
    (other,) = set(cluster.brokers) - {stays}
    topic = cluster.create_topic(assignment=[[stays.id]])

    other.pause()
    reassign_by_znode(topic, [[other.id, stays.id]])
    wait_until(lambda: state_of(topic, "leader_epoch") > (0,), "the reassignment to begin")
    assert cluster.read_znode(REASSIGNMENTS)["partitions"][0]["replicas"] == [other.id, stays.id]
    other.resume()
    wait_until_gone(cluster, REASSIGNMENTS)

    cluster.write_znode(PREFERRED_ELECTION, {"version": 1, "partitions": [{"topic": topic.name, "partition": 0}]})
    wait_until_gone(cluster, PREFERRED_ELECTION)
    state = cluster.read_znode(state_path(topic))
    assert state.keys() == {"version", "leader", "leader_epoch", "controller_epoch", "isr"}
    assert (state["leader"], sorted(state["isr"])) == (other.id, [0, 1])

    other.stop()
    wait_until(lambda: state_of(topic, "leader", "isr") == (stays.id, [stays.id]), "the state to be current")


def described(broker, setting):
    resource = {"resource_type": BROKER, "resource_name": str(broker.id), "configuration_keys": [setting]}
    return [config.value for config in broker.call("DescribeConfigs", resources=[resource]).results[0].configs]


def test_throttles_written_under_config_reach_every_broker(make_cluster):
    cluster = make_cluster(2)
    topic = cluster.create_topic(assignment=[[0], [1]])

    def change(path, config, notice):
        cluster.write_znode(f"/config/{path}", {"version": 1, "config": config})
        cluster.znodes.create("/config/changes/config_change_", json.dumps(notice).encode(), sequence=True)

    rate = "leader.replication.throttled.rate"
    for broker in cluster.brokers:
        change(f"brokers/{broker.id}", {rate: "1000"}, {"version": 2, "entity_path": f"brokers/{broker.id}"})
    wait_until(lambda: all(described(each, rate) == ["1000"] for each in cluster.brokers), rate)

    # A topic is described by its znode, so only a write shows that a broker has heard the notice.
    def wait_for_both_to_answer(error):
        wait_until(lambda: all(topic.produce(batch([bytes(500)]), at).error_code == error for at in (0, 1)), error.name)

    throttled = {"leader.replication.throttled.replicas": "0:0,1:1", "follower.replication.throttled.replicas": "0:1"}
    first_kind = {"version": 1, "entity_type": "topics", "entity_name": topic.name}
    change(f"topics/{topic.name}", throttled | {"max.message.bytes": "100"}, first_kind)
    wait_for_both_to_answer(Error.MESSAGE_TOO_LARGE)
    change(f"topics/{topic.name}", throttled, {"version": 2, "entity_path": f"topics/{topic.name}"})
    wait_for_both_to_answer(Error.NONE)


def test_the_oldest_offsets_are_decimal_text_under_consumers_and_the_rest_is_left_alone(cluster):
    topic, group = cluster.create_topic(partitions=2), Group(cluster)
    root = f"/consumers/{group.id}"
    theirs = {f"{root}/owners/{topic.name}/0": b"someone-0", f"{root}/offsets/{topic.name}/1": b"77"}
    for path, content in theirs.items():
        cluster.write_znode(path, content)

    group.commit({(topic.name, 0): 2**40}, version=0)

    assert cluster.znodes.get(f"{root}/offsets/{topic.name}/0")[0] == b"1099511627776"
    answer = group.call("OffsetFetch", 0, topics=[{"name": topic.name, "partition_indexes": [0, 1]}])
    assert {each.partition_index: each.committed_offset for each in answer.topics[0].partitions} == {0: 2**40, 1: 77}
    assert {path: cluster.znodes.get(path)[0] for path in theirs} == theirs
    assert sorted(cluster.znodes.get_children(root)) == ["offsets", "owners"]


def text(value):
    return struct.pack(">h", len(value)) + value.encode()


def blob(value):
    return struct.pack(">i", len(value)) + value


def assert_is_timed(value, before, after, earliest_ms):
    """`value` is `before`, a time, and `after`."""
    time = value[len(before) : len(before) + 8]
    assert value == before + time + after
    assert earliest_ms <= int.from_bytes(time, "big") <= now_ms()


@pytest.mark.parametrize(("version", "offset_schema", "group_schema"), [("0.10.2", 1, 1), ("2.2", 3, 2), ("3.9", 3, 3)])
def test_the_offsets_topic_holds_exactly_kafkas_bytes(make_cluster, cleanup, version, offset_schema, group_schema):
    """Spelled out here, so that a mistake in the message definitions cannot hide itself."""
    versions = {"inter.broker.protocol.version": version, "log.message.format.version": version}
    cluster = make_cluster(1, QUICK_GROUPS | versions | {"offsets.topic.num.partitions": 1})
    topic, group, began_ms = cluster.create_topic("t"), Group(cluster, "g"), now_ms()
    member = cleanup.enter_context(contextlib.closing(Member(group, subscription("t"), session_timeout_ms=50_000)))
    stabilise(member)
    assert member.commit({(topic.name, 0): 5}) == [Error.NONE]
    assert member.leave() == Error.NONE
    group.wait_for("Empty")
    assert group.delete() == Error.NONE
    wait_until(lambda: len(cluster.topic(OFFSETS_TOPIC).read_all()) == 5, "the tombstones")
    stable, offset, _, *tombstones = cluster.topic(OFFSETS_TOPIC).read_all()

    group_key, offset_key = b"\0\2" + text("g"), b"\0\1" + text("g") + text("t") + bytes(4)
    assert (stable.key, offset.key) == (group_key, offset_key)
    assert [(each.key, each.value) for each in tombstones] == [(offset_key, None), (group_key, None)]

    heading = struct.pack(">h", group_schema) + text("consumer") + b"\0\0\0\1" + text("range") + text(member.id)
    members = b"\0\0\0\1" + text(member.id) + b"\xff\xff" * (group_schema == 3) + text("rig") + text("/127.0.0.1")
    members += struct.pack(">ii", 60_000, 50_000) + blob(subscription("t")) + blob(b"share of " + member.id.encode())
    if group_schema == 1:
        assert stable.value == heading + members
    else:
        assert_is_timed(stable.value, heading, members, began_ms)

    heading = struct.pack(">hq", offset_schema, 5) + b"\xff" * 4 * (offset_schema == 3) + text("")
    assert_is_timed(offset.value, heading, b"\xff" * 8 * (offset_schema == 1), began_ms)


def test_each_group_is_listed_by_its_coordinator_alone_with_its_assignments(make_cluster, cleanup):
    cluster = make_cluster(2, QUICK_GROUPS | {"offsets.topic.replication.factor": 2})
    groups = [Group(cluster, name) for name in "abc"]
    share = encode_format("ConsumerAssignment", 0, assigned_partitions=[{"topic": "t", "partitions": [0, 2]}])
    for group in groups:
        member = cleanup.enter_context(contextlib.closing(Member(group, subscription("t"))))
        member.join()
        member.sync({member.id: share})

    def assert_each_is_listed_once():
        coordinated = sorted((group.coordinator().id, group.id) for group in groups)
        brokers = cluster.running_brokers()
        assert (
            sorted((at.id, each.group_id) for at in brokers for each in at.call("ListGroups", 0).groups) == coordinated
        )
        assert [each.member_assignment for group in groups for each in group.describe().members] == [share] * 3

    assert {group.coordinator() for group in groups} == set(cluster.brokers)
    assert_each_is_listed_once()
    cluster.brokers[1].restart()
    assert_each_is_listed_once()
    # The broker that stood in must forget the groups that it hands back.
    restore_preferred_leaders(cluster)
    wait_until(lambda: {group.coordinator() for group in groups} == set(cluster.brokers), "the groups to move back")
    assert_each_is_listed_once()
