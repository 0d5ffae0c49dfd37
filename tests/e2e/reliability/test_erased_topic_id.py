"""A --zookeeper tool from before Kafka 2.8 rewrites a topic's znode, and leaves out the id that it does not know."""

import contextlib

import pytest

from rig.waiting import wait_until


def add_partition_as_old_tools_do(cluster, topic):
    """Returns the id that is erased."""
    path = f"/brokers/topics/{topic.name}"
    stored = cluster.read_znode(path)
    partitions = stored["partitions"] | {"1": stored["partitions"]["0"]}
    cluster.write_znode(path, {"version": 1, "partitions": partitions})
    return stored["topic_id"]


def stored_id(cluster, topic):
    return wait_until(lambda: cluster.read_znode(f"/brokers/topics/{topic.name}").get("topic_id"), "an id")


def test_an_erased_id_is_put_back(make_cluster, outcome):
    """An old tool adds a partition, and the controller is restarted"""
    cluster = make_cluster(2)
    orders = cluster.create_topic(replicas=2)
    orders.write([b"before"])
    original = add_partition_as_old_tools_do(cluster, orders)
    orders.leader(1)
    restarted = cluster.controller()
    restarted.restart()

    has_rejoined = False
    with contextlib.suppress(TimeoutError):
        has_rejoined = wait_until(lambda: len(orders.state().isr_nodes) == 2, "a whole ISR", seconds=30)
    is_good = has_rejoined and stored_id(cluster, orders) == original
    seen = "the topic keeps its id, and its replicas" if is_good else "it gets a new id, and the broker never rejoins"
    outcome(seen, is_good=is_good)
    assert orders.values() == [b"before"]


@pytest.mark.odradek_only
def test_a_new_controller_knows_the_id_that_its_predecessor_announced(make_cluster):
    cluster = make_cluster(2)
    old = cluster.controller()
    orders = cluster.create_topic(assignment=[[1 - old.id]])
    old.kill()
    original = add_partition_as_old_tools_do(cluster, orders)
    cluster.expire_registration(old)

    assert stored_id(cluster, orders) == original
    orders.write([b"after"], partition=1)


@pytest.mark.odradek_only
def test_an_id_that_was_erased_while_all_were_down_comes_from_the_disks(make_cluster):
    cluster = make_cluster(2)
    bystander, holder = cluster.brokers
    orders, replaced = (cluster.create_topic(assignment=[[holder.id]]) for _ in range(2))
    orders.write([b"before"])
    holder.stop()
    bystander.stop()
    original = add_partition_as_old_tools_do(cluster, orders)
    namesakes = stored_id(cluster, replaced)
    cluster.znodes.delete(f"/brokers/topics/{replaced.name}", recursive=True)
    cluster.write_znode(f"/brokers/topics/{replaced.name}", {"version": 1, "partitions": {"0": [holder.id]}})

    bystander.start()
    assert "topic_id" not in cluster.read_znode(f"/brokers/topics/{orders.name}")
    holder.start()

    assert stored_id(cluster, orders) == original
    assert orders.values() == [b"before"]
    assert stored_id(cluster, replaced) != namesakes
