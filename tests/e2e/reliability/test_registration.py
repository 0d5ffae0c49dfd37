"""A broker's registration in ZooKeeper outlives the broker, or ZooKeeper loses it."""

import contextlib
import os
import shutil

import pytest
from kazoo.client import KazooClient

from rig import control
from rig.certificates import certificates
from rig.errors import Error
from rig.replicas import produce_to
from rig.waiting import wait_until


def restart_with_data(cluster, zookeeper, backup=None):
    data = zookeeper.nodes[0].home / "version-2"
    cluster.znodes.stop()  # it would be kept out like the broker
    del cluster.znodes
    zookeeper.kill()
    shutil.rmtree(data)
    if backup:
        backup.rename(data)
    zookeeper.start()


def test_a_restart_straight_after_a_crash_waits_for_the_old_registration(make_cluster, subject, outcome):
    """A broker is killed, and started again at once."""
    cluster = make_cluster(1, {"zookeeper.session.timeout.ms": 2000 if subject.is_odradek else 60_000})
    broker, topic = cluster.broker, cluster.create_topic()
    topic.write([b"one"])

    broker.kill()
    broker.launch()

    wait_until(lambda: not broker.running() or "] started" in broker.output(), "the start to end", 120)
    if not broker.running():
        outcome(f"it exits with status {broker.wait_for_exit()}", is_good=False)
    outcome("it waits for its old registration to go, and serves", is_good=topic.values() == [b"one"])


@pytest.mark.full
@pytest.mark.odradek_only
def test_an_old_session_is_outwaited_even_if_it_is_longer_than_the_new_one(make_cluster):
    cluster = make_cluster(1, {"zookeeper.session.timeout.ms": 10_000})
    broker = cluster.broker
    broker.kill()

    broker.settings["zookeeper.session.timeout.ms"] = 2000
    broker.start()

    assert "still registered by another session" in broker.output()


@pytest.mark.odradek_only
def test_a_live_registration_is_not_taken_even_by_a_twin_with_the_same_address(make_cluster, subject):
    cluster = make_cluster()
    epoch = control.broker_epoch(cluster, cluster.broker)
    twin = cluster.add_broker(
        subject, {"broker.id": 0, "advertised.listeners": f"PLAINTEXT://{cluster.broker.address}"}
    )

    twin.launch()
    twin.wait_for_output("still registered by another session")
    twin.stop()

    assert control.broker_epoch(cluster, cluster.broker) == epoch
    assert cluster.create_topic().write([b"one"]) == 0


@pytest.mark.full
def test_a_broker_whose_zookeeper_came_back_empty_says_so(make_cluster, make_zookeeper, outcome):
    """ZooKeeper loses its data under a running broker, and comes back empty."""
    zookeeper = make_zookeeper()
    cluster = make_cluster(1, {"zookeeper.session.timeout.ms": 3000}, zookeeper=zookeeper)
    broker, topic = cluster.broker, cluster.create_topic()
    topic.write([b"one"])

    restart_with_data(cluster, zookeeper)

    with contextlib.suppress(TimeoutError):
        wait_until(lambda: "has lost its data" in broker.output(), "the broker to name the cause", 45)
    assert produce_to(broker, topic, b"two").error_code == Error.NONE
    names_cause = "has lost its data" in broker.output()
    outcome(f"it serves on, and {'names' if names_cause else 'does not name'} the cause", is_good=names_cause)
    assert not cluster.znodes.exists("/")


@pytest.mark.full
@pytest.mark.odradek_only
def test_a_broker_whose_zookeeper_was_restored_from_a_backup_says_so_and_registers_again(make_cluster, make_zookeeper):
    zookeeper = make_zookeeper()
    cluster = make_cluster(1, {"zookeeper.session.timeout.ms": 3000}, zookeeper=zookeeper)
    topic, data = cluster.create_topic(), zookeeper.nodes[0].home / "version-2"
    cluster.broker.stop()
    backup = shutil.copytree(data, data.with_name("backup"))
    for number in range(500):
        cluster.write_znode("/later", number)
    cluster.broker.start()

    restart_with_data(cluster, zookeeper, backup)

    cluster.broker.wait_for_output("restore from a backup")
    wait_until(lambda: control.broker_epoch(cluster, cluster.broker), "a new registration")
    assert topic.write([b"one"]) == 0


@pytest.mark.odradek_only
def test_a_start_that_loses_its_session_begins_afresh(make_cluster, zookeeper, link_to, cleanup, tmp_path):
    """Its trust store is a pipe, which keeps it waiting between two calls to ZooKeeper."""
    os.mkfifo(pipe := tmp_path / "trust")
    store = (certificates().home / "truststore.jks").read_bytes()
    settings = certificates().broker_settings() | {"ssl.truststore.location": pipe, "ssl.client.auth": "required"}
    cluster = make_cluster(1, settings | {"zookeeper.session.timeout.ms": 1000}, start=False)
    broker, links = cluster.broker, [link_to(zookeeper.nodes[0]) for _ in range(2)]
    broker.add_listener("SECURE", "SSL")
    broker.settings["zookeeper.connect"] = links[0].address + cluster.chroot
    broker.launch()
    with pipe.open("wb") as awaited:
        links[0].hold()
        pipe.unlink()
        pipe.write_bytes(store)
        awaited.write(store)

    # This session is last heard of later than the broker's, so it expires no sooner.
    witness = KazooClient(links[1].address + cluster.chroot, timeout=1)
    witness.start()
    cleanup.callback(witness.stop)
    witness.create("/witness", ephemeral=True)
    links[1].hold()
    wait_until(lambda: not cluster.znodes.exists("/witness"), "the sessions to expire")
    for link in links:
        link.release()

    broker.wait_ready()
    assert "Starting afresh" in broker.output()
    assert cluster.create_topic().write([b"served"]) == 0
