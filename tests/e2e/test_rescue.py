"""odradek rescue rebuilds a cluster whose ZooKeeper has lost its data."""

import json
import shutil

import pytest

from rig.distributions import CHECKOUT, odradek, run
from rig.groups import Group
from rig.server import write_properties
from rig.transactions import Transactor, committed_values
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only

REPLICATED = {
    "offsets.topic.num.partitions": 3,
    "offsets.topic.replication.factor": 3,
    "transaction.state.log.replication.factor": 3,
    "log.retention.check.interval.ms": 100,
    "log.initial.task.delay.ms": 0,
}


def rescue(*arguments, check=True):
    return run(CHECKOUT / "bin/odradek", "rescue", *arguments, check=check, environment=odradek().environment)


def refusal(*arguments):
    result = rescue(*arguments, check=False)
    assert result.returncode == 1, result.stdout
    return result.stderr


def scan(broker):
    path = broker.home / "scan.json"
    rescue("scan", broker.properties, "--output", path)
    return path


def lose_zookeepers_data(cluster):
    cluster.zookeeper.connect().delete(cluster.chroot, recursive=True)


def state_of(cluster, topic, partition=0):
    return cluster.read_znode(f"/brokers/topics/{topic}/partitions/{partition}/state")


@pytest.mark.parametrize("kind", ["odradek", pytest.param("kafka", marks=pytest.mark.full)])
def test_every_record_and_committed_offset_comes_back(make_cluster, subject, kafka, kind):
    cluster = make_cluster([kafka if kind == "kafka" else subject] * 3, REPLICATED)
    behind, ahead, also_ahead = cluster.brokers
    orders = cluster.create_topic(assignment=[[0, 1, 2], [1, 2, 0], [2, 0, 1]])
    unwritten, canary = cluster.create_topic(replicas=3), cluster.create_topic(replicas=3)
    group, clerk = Group(cluster), Transactor(cluster).init()
    for partition in range(3):
        orders.write([b"early"], partition)
    canary.write([b"doomed"])
    group.commit({(orders.name, 0): 1})
    behind.stop()
    for partition in range(3):
        orders.wait_for_isr([ahead, also_ahead], partition)
        orders.write([b"late"], partition)
    group.commit({(orders.name, 0): 2, (orders.name, 1): 1})
    clerk.write(orders, b"still open")
    cluster_id, topic_id = cluster.read_znode("/cluster/id")["id"], orders.id()
    epoch = state_of(cluster, orders.name)["leader_epoch"]
    ahead.kill()
    also_ahead.kill()
    lose_zookeepers_data(cluster)
    for broker in cluster.brokers:
        broker.settings["log.retention.ms"] = 1
    assert cluster_id in behind.start_and_fail()

    scans = [scan(broker) for broker in cluster.brokers]
    assert "Nothing was written" in rescue("restore", behind.properties, *scans).stdout
    assert cluster.read_znode(f"/brokers/topics/{orders.name}") is None
    rescue("restore", behind.properties, *scans, "--execute")
    behind.start()
    ahead.start()
    also_ahead.start()

    for partition in range(3):
        orders.wait_for_isr(cluster.brokers, partition)
    cluster.set_topic_config(canary.name, {})
    wait_until(lambda: canary.offset_at(-2) == 1, "retention to run where it is no longer held back")
    clerk.commit()
    wait_until(lambda: committed_values(orders) == [b"early", b"late", b"still open"], "the open transaction")
    assert [orders.values(partition) for partition in (1, 2)] == [[b"early", b"late"]] * 2
    assert group.offsets() == {(orders.name, 0): 2, (orders.name, 1): 1}
    assert (behind.call("Metadata").cluster_id, orders.id()) == (cluster_id, topic_id)
    assert state_of(cluster, orders.name)["leader_epoch"] > epoch
    assert cluster.new_producer_id() > clerk.producer_id + 1000
    assert unwritten.write([b"first"]) == 0


def test_a_scan_ends_where_recovery_would_and_leaves_the_files_alone(make_cluster, tmp_path):
    cluster = make_cluster(1)
    broker, orders = cluster.broker, cluster.create_topic()
    for value in (b"sound", b"damaged", b"after the damage"):
        orders.write([value])
    assert "is locked" in refusal("scan", broker.properties, "--output", tmp_path / "scan.json")
    broker.kill()
    segment = next(broker.partition_directory(orders.name).glob("*.log"))
    segment.write_bytes(segment.read_bytes().replace(b"damaged", b"DAMAGED"))
    files = {path: path.read_bytes() for path in broker.data.rglob("*") if path.is_file()}

    [replica] = json.loads(scan(broker).read_text())["replicas"]

    assert (replica["topic"], replica["end_offset"], replica["last_epoch"]) == (orders.name, 1, 0)
    assert files == {path: path.read_bytes() for path in broker.data.rglob("*") if path.is_file()}
    assert "Cannot write" in refusal("scan", broker.properties, "--output", tmp_path / "nowhere" / "scan.json")
    shutil.rmtree(broker.data)
    assert f"Cannot read the directory {broker.data}" in refusal("scan", broker.properties)
    broker.data.mkdir()
    assert "no broker has used them" in refusal("scan", broker.properties)


def test_a_stray_that_retention_has_touched_does_not_replace_its_successor(make_cluster):
    cluster = make_cluster(2, {"log.retention.check.interval.ms": 100, "log.initial.task.delay.ms": 0})
    live, away = cluster.brokers
    earlier = cluster.create_topic(assignment=[[away.id]])
    earlier.write([b"earlier"])
    away.stop()
    cluster.znodes.delete(f"/brokers/topics/{earlier.name}", recursive=True)
    live.restart()
    orders = cluster.create_topic(earlier.name, assignment=[[live.id]])
    orders.write([b"live"])
    topic_id = orders.id()
    away.settings["log.retention.ms"] = 1
    away.start()
    wait_until((away.partition_directory(orders.name) / f"{1:020}.log").exists, "retention to empty the stray")
    away.stop()
    live.stop()
    lose_zookeepers_data(cluster)

    plan = rescue("restore", live.properties, scan(live), scan(away), "--execute").stdout

    assert f"Left out: {orders.name}-0 on broker {away.id}" in plan
    live.start()
    assert (orders.id(), orders.values()) == (topic_id, [b"live"])


ID, EARLIER_ID = "AAAAAAAAAAAAAAAAAAAAAg", "AAAAAAAAAAAAAAAAAAAAAw"


def replica(topic="orders", partition=0, **fields):
    usual = {"topic_id": ID, "end_offset": 10, "last_epoch": 1, "high_watermark": 0, "created_ms": 5}
    return {"topic": topic, "partition": partition, "modified_ms": 5, "was_compacted": False} | usual | fields


@pytest.fixture
def lost(make_cluster):
    """A cluster with no znodes. `lost.scan()` makes up a scan, and `lost.restore` is the start of a command line."""
    cluster = make_cluster(1, start=False)
    write_properties(cluster.broker.properties, cluster.broker.settings)

    def make_scan(broker_id, *replicas, **fields):
        path = cluster.home / f"scan-{len(list(cluster.home.iterdir()))}.json"
        usual = {"cluster_id": "lost", "names_protocol": True, "highest_epoch": 1, "highest_producer_id": 7}
        content = {"scan_version": 1, "broker_id": broker_id, "replicas": replicas} | usual | fields
        path.write_text(json.dumps(content, indent=1))
        return path

    cluster.scan, cluster.restore = make_scan, ("restore", cluster.broker.properties)
    return cluster


def test_the_replica_with_the_latest_epoch_and_then_the_most_records_leads(lost):
    scans = [
        lost.scan(1001, replica(end_offset=99, high_watermark=30, was_compacted=True), highest_epoch=40),
        lost.scan(1002, replica(last_epoch=2, end_offset=19), highest_producer_id=2**61),
        lost.scan(1003, replica(last_epoch=2, end_offset=20, topic_id=None)),
        lost.scan(1004, replica(last_epoch=9, topic_id=EARLIER_ID, created_ms=4)),
    ]

    plan = rescue(*lost.restore, *scans, "--execute").stdout

    stored, state = lost.read_znode("/brokers/topics/orders"), state_of(lost, "orders")
    assert (stored["topic_id"], stored["partitions"]) == (ID, {"0": [1003, 1002, 1001]})
    assert (state["leader"], state["isr"], state["leader_epoch"]) == (1003, [1003], 1040)
    assert int(lost.read_znode("/latest_producer_id_block")["block_end"]) == 2**61
    assert lost.znodes.exists("/brokers/seqid").version == 4
    assert "Left out: orders-0 on broker 1004" in plan
    assert "orders-0 was committed up to 30 by what broker 1001 noted, but its leader's log ends at 20" in plan
    assert "orders has been compacted" in plan


def test_without_topic_ids_a_leader_that_may_be_from_an_earlier_topic_is_pointed_out(lost):
    def plan(live_modified_ms):
        stray, live = replica(topic_id=None, last_epoch=9), replica(topic_id=None, modified_ms=live_modified_ms)
        return rescue(*lost.restore, lost.scan(1, stray), lost.scan(2, live)).stdout

    assert "orders-0 was written to later on broker 2 than on broker 1" in plan(86_400_000)
    assert "Warning" not in plan(60_000)


def test_scans_that_seem_to_be_missing_are_named_and_stop_the_restore(lost):
    first, third = lost.scan(1, replica()), lost.scan(3, replica(), replica(partition=2))

    stopped = rescue(*lost.restore, first, third, "--execute", check=False)

    assert stopped.returncode == 1
    assert "The scan of broker 2 seems to be missing.\n  orders: 1 of its 3 partitions are in no scan" in stopped.stdout
    assert not lost.zookeeper.connect().exists(lost.chroot)
    assert "perhaps that of broker 2 or 4" in rescue(*lost.restore, third).stdout
    assert "missing" not in rescue(*lost.restore, lost.scan(10, replica()), lost.scan(20, replica())).stdout

    rescue(*lost.restore, first, third, "--execute", "--allow-missing")
    assert sorted(lost.read_znode("/brokers/topics/orders")["partitions"]["1"]) == [1, 3]
    assert state_of(lost, "orders", 1) is None


def test_scans_that_do_not_belong_together_or_are_not_scans_are_refused(lost):
    good = lost.scan(1, replica())
    assert "different clusters" in refusal(*lost.restore, good, lost.scan(2, cluster_id="other"))
    assert "both scans of broker 1" in refusal(*lost.restore, good, lost.scan(1))
    assert "not a scan of version 1" in refusal(*lost.restore, lost.scan(1, scan_version=2))
    assert "Line 5 of" in refusal(*lost.restore, lost.scan(1, replica(topic="../brokers")))
    assert "not a replica" in refusal(*lost.restore, lost.scan(1, replica(end_offset="ten")))
    assert "none is left" in refusal(*lost.restore, lost.scan(1, highest_epoch=2**31 - 1))
    assert "the scan of each broker" in refusal(*lost.restore)
    plan = rescue(*lost.restore, good).stdout.splitlines()
    good.write_bytes(b"\xef\xbb\xbf" + good.read_bytes().replace(b"\n", b"\r\n"))
    assert rescue(*lost.restore, good).stdout.splitlines()[2:] == plan[2:]


@pytest.mark.parametrize(
    ("path", "sign"),
    [
        ("/brokers/ids/1", "brokers are registered"),
        ("/brokers/topics/theirs", "it has topics"),
        ("/config/topics/theirs", "it has topics"),
        ("/controller_epoch", "a controller has been elected"),
    ],
)
def test_a_zookeeper_that_holds_a_cluster_is_refused(lost, path, sign):
    lost.zookeeper.connect().create(lost.chroot + path, b"1", makepath=True)
    assert f"still holds a cluster: {sign}" in refusal(*lost.restore, lost.scan(1, replica()), "--execute")
    assert lost.read_znode("/cluster/id") is None


def test_a_restore_that_failed_half_way_can_be_repeated(lost):
    wide = lost.scan(1, replica(), replica("x" * 249, 99_999))
    assert "/brokers/topics/xxx" in refusal(*lost.restore, wide, "--execute", "--allow-missing")
    assert lost.read_znode("/brokers/topics/orders")
    assert lost.read_znode("/cluster/id") is None

    rescue(*lost.restore, lost.scan(1, replica("payments")), "--execute")

    assert lost.znodes.get_children("/brokers/topics") == ["payments"]
    assert lost.read_znode("/cluster/id")["id"] == "lost"
