"""Each problem that `odradek doctor` knows is staged, and found. A healthy cluster has none."""

import json
import re
import shutil
import socket

import pytest

from rig.disks import SmallDisk, StallingDisk
from rig.distributions import CHECKOUT, odradek, run
from rig.errors import Error
from rig.groups import Group
from rig.log_dirs import start_with_two_directories
from rig.records import batch
from rig.takeover import settings_in_force
from rig.tls import secure
from rig.transactions import Transactor
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only

# How full this machine's own disk is must not matter.
ANY_ROOM = ("--min-free-percent", 0)


def doctor(*arguments):
    return run(CHECKOUT / "bin/odradek", "doctor", *arguments, check=False, environment=odradek().environment)


def problems(*arguments, room=ANY_ROOM):
    """The text of each, by kind."""
    result = doctor(*arguments, *room, "--json")
    found = json.loads(result.stdout)["problems"]
    assert result.returncode == bool(found)
    assert all(each["remedy"] for each in found)
    return {each["kind"]: f"{each['problem']} {each['remedy']}" for each in found}


def through_zookeeper(cluster):
    return "--zookeeper", cluster.zookeeper_connect


def reassign(cluster, topic, replicas):
    wanted = [{"name": topic.name, "partitions": [{"partition_index": 0, "replicas": replicas}]}]
    answer = cluster.controller().call("AlterPartitionReassignments", topics=wanted)
    assert answer.responses[0].partitions[0].error_code == Error.NONE


def begin_slow_move(cluster, name, target, bytes_per_second=1):
    topic = cluster.create_topic(name, assignment=[[0]], config={"follower.replication.throttled.replicas": "*"})
    rate = "follower.replication.throttled.rate"
    cluster.set_config(f"brokers/{target}", {rate: bytes_per_second})
    wait_until(lambda: rate in settings_in_force(cluster.brokers[target]), "the throttle")
    for _ in range(5):
        topic.write([bytes(5000)])
    reassign(cluster, topic, [target])
    wait_until(lambda: topic.batches_on(cluster.brokers[target]), "the first batch to be copied")
    return topic


def test_a_healthy_cluster_at_work_has_no_problem(make_cluster):
    cluster = make_cluster(3, {"offsets.topic.num.partitions": 3}, start=False)
    secure(cluster)
    cluster.start()
    topic = cluster.create_topic("orders", 6, 3)
    Transactor(cluster).init().write(topic, b"open, and known to its coordinator")
    Group(cluster).commit({("orders", 0): 0})
    result = doctor(cluster.broker.properties, *ANY_ROOM, "--stuck-after", 0)
    assert (result.returncode, result.stdout) == (0, "Brokers: 3. Topics: 3. Partitions: 12. Problems: 0.\n")

    without_keys = doctor(*through_zookeeper(cluster), *ANY_ROOM)
    assert without_keys.returncode == 0
    assert without_keys.stdout.count("Give --command-config") == 3


def test_a_broker_that_is_down_and_all_that_waits_for_it(make_cluster):
    cluster = make_cluster(3, {"replica.fetch.max.bytes": 1000})
    cluster.create_topic("lone", assignment=[[2]])
    cluster.create_topic("strict", assignment=[[0, 2]], config={"min.insync.replicas": 2})
    cluster.create_topic("lenient", assignment=[[0, 2]])
    cluster.create_topic("unwanted", assignment=[[1, 2]])
    moving = begin_slow_move(cluster, "moving", 2)
    cluster.brokers[2].stop()
    wait_until(lambda: moving.leader() and not cluster.read_znode("/brokers/ids/2"), "the broker to leave")
    cluster.write_znode("/admin/delete_topics/unwanted", b"")

    found = problems(*through_zookeeper(cluster))
    expected = {
        "broker-down": "Broker 2 is not registered",
        "offline-partitions": ": lone-0.",
        "under-min-isr": ": strict-0.",
        "under-replicated": ": lenient-0.",
        "stuck-deletion": "unwanted waits for the replicas of broker 2",
        "stuck-reassignment": "moving-0 waits for broker 2",
    }
    assert found.keys() == expected.keys()
    assert all(words in found[kind] for kind, words in expected.items()), found


def test_addresses_that_lead_nowhere(make_cluster, dead_address, cleanup):
    cluster = make_cluster(1, start=False)
    broker = cluster.broker
    broker.add_listener("OUTSIDE", "PLAINTEXT")
    broker.settings["advertised.listeners"] = f"PLAINTEXT://{broker.address},OUTSIDE://{dead_address}"
    cluster.start()
    impostor = cleanup.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
    # Connecting to the wildcard reaches this machine too, but it is no loopback address.
    registration = {
        "version": 4,
        "endpoints": [f"PLAINTEXT://0.0.0.0:{impostor}"],
        "listener_security_protocol_map": {"PLAINTEXT": "PLAINTEXT"},
    }
    cluster.write_znode("/brokers/ids/7", registration)
    found = problems(*through_zookeeper(cluster))
    cluster.znodes.delete("/brokers/ids/7")
    assert found.keys() == {"unreachable-address", "silent-broker", "loopback-address"}
    assert (
        f"OUTSIDE://{dead_address}, which cannot be reached from here: Connection refused"
        in found["unreachable-address"]
    )
    assert "Broker 7" in found["silent-broker"]


def test_unbalanced_leaders_and_throttles(make_cluster):
    cluster = make_cluster(2, {"auto.leader.rebalance.enable": "false"})
    topic = cluster.create_topic("orders", assignment=[[1, 0]] * 24)
    cluster.brokers[1].restart()
    for partition in range(24):
        topic.wait_for_isr(cluster.brokers, partition)
    cluster.set_topic_config("orders", {"follower.replication.throttled.replicas": "0:1"})
    found = problems(*through_zookeeper(cluster))
    assert found.keys() == {"unbalanced-leaders", "unbalanced-assignment", "forgotten-throttle"}
    assert (
        "24 of the 24 partitions that prefer it: orders-0, orders-1, orders-2 and 21 more"
        in found["unbalanced-leaders"]
    )


def test_a_reassignment_that_copies_nothing_and_a_deletion_behind_it(make_cluster):
    cluster = make_cluster(2, {"replica.fetch.max.bytes": 1000})
    begin_slow_move(cluster, "orders", 1)
    cluster.write_znode("/admin/delete_topics/orders", b"")
    found = problems(*through_zookeeper(cluster), "--stuck-after", 0)
    assert found.keys() == {"stuck-reassignment", "stuck-deletion"}
    assert "Broker 1 has copied nothing of orders-0" in found["stuck-reassignment"]
    assert "waits for a reassignment" in found["stuck-deletion"]


def test_a_throttled_reassignment_that_pauses_between_fetches_is_not_stuck(make_cluster):
    cluster = make_cluster(2, {"replica.fetch.max.bytes": 1000})
    begin_slow_move(cluster, "orders", 1, bytes_per_second=800)
    assert problems(*through_zookeeper(cluster)) == {}


def test_a_hanging_transaction_whose_remedy_works(make_cluster, subject):
    cluster = make_cluster(1, {"transaction.partition.verification.enable": "false"})
    assert Transactor(cluster).init().try_write(cluster.create_topic("orders"), b"stray") == Error.NONE
    assert problems(*through_zookeeper(cluster), "--stuck-after", 3600) == {}
    found = problems(*through_zookeeper(cluster), "--stuck-after", 0)
    assert found.keys() == {"hanging-transaction"}
    remedy = found["hanging-transaction"].split("kafka-transactions.sh")[1]
    subject.run("kafka-transactions", *remedy.replace("HOST:PORT", cluster.bootstrap).split())
    assert problems(*through_zookeeper(cluster), "--stuck-after", 0) == {}


def test_znodes_that_are_wrong(make_cluster):
    cluster = make_cluster(2, start=False)
    cluster.brokers[1].settings["odradek.controller.eligible"] = "false"
    cluster.start()
    cluster.create_topic("orders", assignment=[[0, 1]])
    path = "/brokers/topics/orders/partitions/0/state"
    cluster.write_znode(path, cluster.read_znode(path) | {"leader": 1})
    cluster.write_znode("/brokers/topics/garbled", b"\x1b[2J{")
    cluster.write_znode("/admin/reassign_partitions", b"{")
    text = doctor(*through_zookeeper(cluster), *ANY_ROOM).stdout
    kinds = {"stale-metadata", "unbalanced-leaders", "unreadable-znode", "stuck-reassignment"}
    assert set(re.findall(r"^\[(.*)]\n  .*\n  Remedy: ", text, re.MULTILINE)) == kinds
    assert "\x1b" not in text

    cluster.broker.stop()
    assert "no-controller" in problems(*through_zookeeper(cluster))


def test_a_disk_that_is_filling_up(make_cluster, cleanup):
    cluster = make_cluster(1, start=False)
    disk = SmallDisk(cluster.broker, "size=20m")
    cleanup.callback(disk.close)
    cleanup.callback(cluster.broker.stop)
    disk.start_broker()
    assert problems(*through_zookeeper(cluster), room=()) == {}
    (disk.path / "hog").write_bytes(bytes(shutil.disk_usage(disk.path).free - 1_000_000))
    found = problems(*through_zookeeper(cluster), room=())
    assert found.keys() == {"disk-filling"}
    assert f"{cluster.broker.data} of broker 0 has" in found["disk-filling"]


def test_a_directory_that_has_failed(make_cluster):
    cluster = start_with_two_directories(make_cluster(1, start=False))
    topic = cluster.create_topic("orders", config={"segment.bytes": 100})
    topic.write([b"first"])
    shutil.rmtree(cluster.broker.partition_directory("orders"))
    assert topic.produce(batch([b"second"])).error_code == Error.KAFKA_STORAGE_ERROR
    assert {"failed-directory", "missing-replicas"} <= problems(cluster.broker.properties).keys()


def test_a_directory_that_has_stalled(make_cluster, cleanup):
    cluster = make_cluster(1, {"odradek.disk.stall.timeout.ms": 1000}, start=False)
    disk = StallingDisk(cluster.broker)
    cleanup.callback(disk.mend)
    disk.start_broker()
    disk.stall_in_a_write(cluster.create_topic())
    assert (
        f"{cluster.broker.data} of broker 0 has stalled." in problems(*through_zookeeper(cluster))["failed-directory"]
    )


def test_this_machines_limits_and_directories(make_cluster):
    cluster = make_cluster(1, start=False)
    broker = cluster.broker
    broker.launch(prefix=("prlimit", "--nofile=1024"))
    broker.wait_ready()
    (broker.data / "forgotten-3").mkdir()
    found = problems(broker.properties)
    assert found.keys() == {"low-limit", "stray-replicas"}
    assert "LimitNOFILE) is 1024" in found["low-limit"]
    assert f"{broker.data}/forgotten-3" in found["stray-replicas"]

    broker.stop()
    identity = broker.data / "meta.properties"
    identity.write_text(re.sub(r"cluster.id=.*", "cluster.id=another", identity.read_text()))
    (broker.data / "recovery-point-offset-checkpoint").write_text("9\n0\n")
    assert problems(broker.properties).keys() == {"no-controller", "foreign-directory", "cannot-start"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--json"], "Name one broker's server.properties"),
        (["a.properties", "b.properties"], "Name one broker's server.properties"),
        (["/no/such.properties"], "No such file"),
        (["/dev/null"], "does not set zookeeper.connect"),
        (["/dev/null", "--min-free-percent", "101"], "min-free-percent"),
    ],
)
def test_a_mistake_is_named(arguments, cause):
    result = doctor(*arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr
