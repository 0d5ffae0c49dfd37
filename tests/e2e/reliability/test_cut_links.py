"""The network holds up what a leader sends, or cuts it off."""

import time

import pytest

from rig.control import kill
from rig.errors import Error
from rig.losses import replace_disk
from rig.replicas import produce_to, wait_until_healed
from rig.stand_ins import stored_state, wait_for_stored_isr
from rig.waiting import wait_until

SESSION_SECONDS = 3


def put_behind_link(broker, link_to):
    """Its peers reach it through the link, and the test directly."""
    link = link_to(broker)
    broker.settings["advertised.listeners"] = f"PLAINTEXT://{link.address}"
    return link


def test_a_follower_that_restarted_empty_is_not_admitted(make_cluster, link_to, outcome):
    """A leader asks to admit a follower, which returns with an empty disk before the request arrives"""
    cluster = make_cluster(3, start=False)
    controller, leader, follower = cluster.brokers
    to_controller, to_leader = put_behind_link(controller, link_to), put_behind_link(leader, link_to)
    for broker in cluster.brokers:
        broker.start()
    orders = cluster.create_topic(assignment=[[leader.id, follower.id]])
    records = [b"order %d" % number for number in range(2000)]
    orders.write(records)
    kill(cluster, follower)
    wait_for_stored_isr(orders, {leader.id})

    to_controller.hold("AlterPartition")
    follower.start()
    wait_until(to_controller.has_held, "the leader to ask")
    to_leader.hold()
    kill(cluster, follower)
    replace_disk(follower)
    follower.start()
    to_controller.release()
    wait_until(lambda: to_controller.has_answered, "the controller to answer")
    was_admitted = follower.id in stored_state(orders)["isr"]

    kill(cluster, leader)
    to_leader.release()
    leader.start()
    wait_until_healed(orders)
    kept = orders.values()
    verdict = "admitted" if was_admitted else "refused"
    seen = f"it is {verdict}; when the leader dies, {len(records) - len(kept)} of {len(records)} records are lost"
    outcome(seen, is_good=not was_admitted and kept == records)


@pytest.fixture
def remote(make_cluster, zookeeper, link_to):
    """A topic, and its leader's links to ZooKeeper and from the other broker, which is the controller."""
    cluster = make_cluster(2, {"auto.leader.rebalance.enable": "false"}, start=False)
    follower, leader = cluster.brokers
    links = link_to(zookeeper.nodes[0]), put_behind_link(leader, link_to)
    leader.settings["zookeeper.connect"] = links[0].address + cluster.chroot
    leader.settings["zookeeper.session.timeout.ms"] = SESSION_SECONDS * 1000
    leader.settings["zookeeper.connection.timeout.ms"] = 60_000
    follower.start()
    leader.start()
    orders = cluster.create_topic(assignment=[[leader.id, follower.id]])
    orders.write([b"before"])
    yield orders, *links
    for link in links:
        link.release()


def is_refused_within(sessions, leader, topic):
    """Writes with acks=1 all the while."""
    deadline = time.monotonic() + sessions * SESSION_SECONDS
    answer = None

    def is_over():
        nonlocal answer
        answer = produce_to(leader, topic, b"meanwhile", acks=1)
        return answer.error_code or time.monotonic() > deadline

    wait_until(is_over, "the time to pass")
    assert answer.error_code in (Error.NONE, Error.NOT_LEADER_OR_FOLLOWER)
    return answer.error_code != Error.NONE


def test_a_leader_that_is_cut_off_stops_acknowledging(remote, outcome):
    """A leader is cut off from ZooKeeper and its follower, but not from a producer with `acks=1`"""
    orders, *links = remote
    follower, leader = orders.cluster.brokers
    for link in links:
        link.hold()
    has_stopped = is_refused_within(5, leader, orders)

    assert orders.leader(other_than=leader) is follower
    for link in links:
        link.release()
    wait_until_healed(orders)
    assert orders.values() == [b"before"]
    seen = "it stops acknowledging" if has_stopped else "it still acknowledges after five session timeouts"
    outcome(seen, is_good=has_stopped)
    assert "Refusing writes to 1 partitions" in leader.output()


def test_a_leader_that_misses_only_zookeeper_goes_on(make_cluster, zookeeper, link_to):
    to_zookeeper = link_to(zookeeper.nodes[0])
    settings = {"zookeeper.session.timeout.ms": SESSION_SECONDS * 1000, "zookeeper.connection.timeout.ms": 60_000}
    cluster = make_cluster(2, settings, start=False)
    for broker in cluster.brokers:
        broker.settings["zookeeper.connect"] = to_zookeeper.address + cluster.chroot
    cluster.start()
    busy, idle, single = (cluster.create_topic(assignment=[replicas]) for replicas in ([0, 1], [0, 1], [0]))
    idle.write([b"before"])

    to_zookeeper.hold()
    try:
        assert not is_refused_within(2.5, cluster.broker, busy)
        for topic in idle, single:
            assert produce_to(cluster.broker, topic, b"meanwhile").error_code == Error.NONE
    finally:
        to_zookeeper.release()
