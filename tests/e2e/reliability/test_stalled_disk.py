"""A disk stops answering, while its broker goes on talking to ZooKeeper."""

import contextlib

import pytest

from rig import control
from rig.disks import StallingDisk
from rig.errors import Error
from rig.log_dirs import directories
from rig.records import batch
from rig.replicas import produce_to, wait_until_identical
from rig.topic import fetch_request, produce_request
from rig.waiting import wait_until

TIMEOUT_SECONDS = 2
SETTINGS = {"odradek.disk.stall.timeout.ms": TIMEOUT_SECONDS * 1000, "auto.leader.rebalance.enable": "false"}


@pytest.fixture
def start(cleanup):
    """Starts the brokers in their order, so the first is the controller. Returns the disk of the one that is named."""

    def start_with_stalling_disk(cluster, victim):
        disk = StallingDisk(victim)
        cleanup.callback(disk.mend)
        for broker in cluster.brokers:
            disk.start_broker() if broker is victim else broker.start()
        return disk

    return start_with_stalling_disk


@contextlib.contextmanager
def hanging_write(disk, topic):
    with disk.broker.connect() as connection:
        connection.send("Produce", 8, **produce_request(topic.name, batch([b"hanging"])))
        disk.wait_until_a_call_hangs()
        yield connection


def leader_id(topic):
    return control.state_of(topic, "leader")[0]


def wait_until_it_accepts(broker, topic, value):
    wait_until(lambda: produce_to(broker, topic, value).error_code == Error.NONE, f"{broker} to take {value}")


def test_a_stalled_disk_hands_its_partitions_over(make_cluster, start, outcome):
    """The leader's only disk stops answering for up to 45 s, and then recovers."""
    cluster = make_cluster(2, SETTINGS, start=False)
    other, victim = cluster.brokers
    disk = start(cluster, victim)
    topic, behind = cluster.create_topic(assignment=[[1, 0]]), cluster.create_topic(assignment=[[0, 1]])
    topic.write([b"before"])

    disk.stall(victim.data)
    with hanging_write(disk, topic):
        try:
            wait_until(lambda: leader_id(topic) == other.id, "another leader", 45)
        except TimeoutError:
            outcome("the broker goes on leading, and writes hang", is_good=False)
        wait_until_it_accepts(other, topic, b"during")
        behind.write([b"during"])
    disk.mend()

    for each in (topic, behind):
        each.wait_for_isr(cluster.brokers)
        wait_until_identical(cluster.brokers, each)
    outcome("the follower takes over, and the broker rejoins by itself afterwards", is_good=True)
    assert topic.values() == [b"before", b"during"]
    assert control.elect(topic, 0) == Error.NONE
    wait_until_it_accepts(victim, topic, b"after")


@pytest.mark.odradek_only
def test_a_stalled_controller_keeps_serving_what_nobody_else_can(make_cluster, start):
    cluster = make_cluster(2, SETTINGS, start=False)
    victim, other = cluster.brokers
    victim.settings["log.dirs"] = ",".join(str(path) for path in directories(victim))
    disk = start(cluster, victim)
    shared, sole = cluster.create_topic(assignment=[[0, 1]]), cluster.create_topic(assignment=[[0]])
    sole_on_stalled, shared_on_sound = (cluster.create_topic(assignment=[each]) for each in ([0], [0, 1]))

    disk.stall(victim.partition_directory(shared.name).parent)
    with hanging_write(disk, shared):
        for topic in (shared, shared_on_sound):
            wait_until_it_accepts(other, topic, b"handed over")
        assert produce_to(victim, sole, b"served").error_code == Error.NONE
        for topic in (shared, shared_on_sound, sole_on_stalled):
            assert produce_to(victim, topic, b"refused", acks=1).error_code == Error.NOT_LEADER_OR_FOLLOWER
    disk.mend()

    wait_until_it_accepts(victim, sole_on_stalled, b"after")
    for topic in (shared, shared_on_sound):
        topic.wait_for_isr(cluster.brokers)
        assert topic.values() == [b"handed over"]


@pytest.mark.odradek_only
def test_sound_disks_are_served_while_nobody_can_be_asked_to_take_over(make_cluster, start, zookeeper, link_to):
    cluster = make_cluster(2, SETTINGS | {"zookeeper.session.timeout.ms": 30_000}, start=False)
    victim, to_zookeeper = cluster.brokers[1], link_to(zookeeper.nodes[0])
    victim.settings["log.dirs"] = ",".join(str(path) for path in directories(victim))
    victim.settings["zookeeper.connect"] = to_zookeeper.address + cluster.chroot
    disk = start(cluster, victim)
    on_stalled, on_sound = (cluster.create_topic(assignment=[[1, 0]]) for _ in range(2))
    on_sound.write([b"before"])
    stalled = victim.partition_directory(on_stalled.name).parent

    to_zookeeper.hold()
    disk.stall(stalled)
    with hanging_write(disk, on_stalled):
        victim.wait_for_output("Handing over")
        assert produce_to(victim, on_stalled, b"refused").error_code == Error.NOT_LEADER_OR_FOLLOWER
        assert produce_to(victim, on_sound, b"served", acks=1).error_code == Error.NONE
    assert victim.output().count("has stalled") == 1
    assert f"{stalled} has stalled" in victim.output()
    wait_until(lambda: on_sound.values() == [b"before", b"served"], "the record to be replicated")
    to_zookeeper.release()
    disk.mend()


@pytest.mark.odradek_only
def test_a_consumer_that_stops_reading_is_no_stall(make_cluster):
    cluster = make_cluster(1, SETTINGS)
    topic = cluster.create_topic()
    topic.write([bytes(900_000)])

    with cluster.broker.connect() as consumer, cluster.broker.connect() as idle:
        for _ in range(50):  # more than the sockets hold
            consumer.send("Fetch", 11, **fetch_request(topic.name))
        assert idle.stays_silent(2 * TIMEOUT_SECONDS)

        assert "stalled" not in cluster.broker.output()
        assert produce_to(cluster.broker, topic, b"served").error_code == Error.NONE


@pytest.mark.odradek_only
def test_neither_a_long_sync_nor_a_paused_process_is_a_stall(make_cluster, start):
    cluster = make_cluster(1, SETTINGS | {"zookeeper.session.timeout.ms": 30_000}, start=False)
    broker = cluster.broker
    disk = start(cluster, broker)
    topic = cluster.create_topic(config={"flush.messages": 1})

    disk.stall(broker.partition_directory(topic.name), only_syncs=True)
    with hanging_write(disk, topic) as connection:
        assert connection.stays_silent(2 * TIMEOUT_SECONDS)
    disk.mend()
    topic.write([b"flushed"])

    disk.stall(broker.data)
    with hanging_write(disk, topic) as connection:
        broker.pause()
        assert connection.stays_silent(2 * TIMEOUT_SECONDS)
    disk.mend()
    broker.resume()

    assert topic.write([b"last"]) == 3
    assert "stalled" not in broker.output()


@pytest.mark.full
@pytest.mark.odradek_only
@pytest.mark.parametrize("protocol", ["2.1", "3.9"])
def test_a_java_controller_takes_the_partitions_and_gives_them_back(make_cluster, start, kafka, subject, protocol):
    cluster = make_cluster([kafka, subject], SETTINGS | {"inter.broker.protocol.version": protocol}, start=False)
    other, victim = cluster.brokers
    disk = start(cluster, victim)
    topic = cluster.create_topic(assignment=[[1, 0]])

    disk.stall(victim.data)
    with hanging_write(disk, topic):
        wait_until_it_accepts(other, topic, b"during")
    disk.mend()

    topic.wait_for_isr(cluster.brokers)
    assert control.elect(topic, 0) == Error.NONE
    wait_until_it_accepts(victim, topic, b"after")
    assert topic.values() == [b"during", b"after"]
