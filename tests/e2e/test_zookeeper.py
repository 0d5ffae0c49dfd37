"""What a broker keeps in ZooKeeper, and what it makes of the znodes that others write."""

import json
import re

import pytest

from rig.cluster import unique_name
from rig.idempotent import new_producer_id
from rig.records import batch
from rig.topic import EARLIEST, produce_request
from rig.waiting import wait_until

NOTICES = "/config/changes/config_change_"
SHORT_SESSION = {"zookeeper.session.timeout.ms": 3000, "zookeeper.connection.timeout.ms": 60_000}
EAGER_RETENTION = {"log.initial.task.delay.ms": 0, "log.retention.check.interval.ms": 20}


def announce(cluster, entity_path):
    cluster.znodes.create(NOTICES, json.dumps({"version": 2, "entity_path": entity_path}).encode(), sequence=True)


def refuses(topic, size):
    return topic.produce(batch([bytes(size)])).error_code != 0


def await_retention(cluster):
    """Retention has looked at every log by the time it has emptied one of them twice."""
    canary = cluster.create_topic(config={"retention.ms": 1, "cleanup.policy": "delete"})
    for _ in range(2):
        end = canary.write([b"doomed"]) + 1
        wait_until(lambda end=end: canary.offset_at(EARLIEST) == end, "retention to run")


def with_types_for(znode, *varying):
    return {name: type(value) if name in varying else value for name, value in znode.items()}


@pytest.mark.parametrize(
    ("path", "varying"),
    [
        ("/brokers/ids/0", ["timestamp", "port", "endpoints"]),
        ("/controller", ["timestamp"]),
        ("/cluster/id", ["id"]),
        ("/feature", []),
    ],
)
def test_znodes_have_the_content_and_lifetime_of_kafkas(cluster, kafka_cluster, path, varying):
    assert with_types_for(cluster.read_znode(path), *varying) == with_types_for(
        kafka_cluster.read_znode(path), *varying
    )
    assert bool(cluster.znodes.exists(path).ephemeralOwner) == bool(kafka_cluster.znodes.exists(path).ephemeralOwner)


@pytest.mark.parametrize("path", ["/", "/brokers", "/config", "/admin"])
def test_the_tree_has_the_branches_of_kafkas(cluster, kafka_cluster, path):
    our_own = {"odradek"} if path == "/" else set()
    assert set(cluster.znodes.get_children(path)) - our_own == set(kafka_cluster.znodes.get_children(path))


def test_a_new_cluster_gets_its_chroot_an_id_and_a_controller(make_cluster):
    cluster = make_cluster(start=False)
    broker = cluster.broker
    cluster.chroot += "/several/levels"
    broker.settings |= {"zookeeper.connect": cluster.zookeeper.address + cluster.chroot, "broker.rack": "east"}

    broker.start()

    cluster_id = cluster.read_znode("/cluster/id")["id"]
    assert re.fullmatch(r"[\w-]{22}", cluster_id)
    assert broker.call("DescribeCluster").cluster_id == cluster_id
    assert f"cluster.id={cluster_id}" in (broker.data / "meta.properties").read_text().splitlines()
    registration = cluster.read_znode("/brokers/ids/0")
    assert (registration["host"], registration["port"], registration["rack"]) == ("127.0.0.1", broker.port, "east")
    assert registration["endpoints"] == [f"PLAINTEXT://{broker.address}"]
    assert (cluster.read_znode("/controller")["brokerid"], cluster.read_znode("/controller_epoch")) == (0, 1)

    broker.stop()
    assert (cluster.read_znode("/controller"), cluster.read_znode("/brokers/ids/0")) == (None, None)

    broker.start()
    assert (cluster.read_znode("/cluster/id")["id"], cluster.read_znode("/controller_epoch")) == (cluster_id, 2)


def test_generated_broker_ids_are_distinct_and_kept(make_cluster):
    cluster = make_cluster(2, {"broker.id": None, "reserved.broker.max.id": 50}, start=False)
    for broker, generated in zip(cluster.brokers, [51, 52], strict=True):
        broker.id = generated
        broker.start()

    cluster.broker.restart()

    assert sorted(cluster.znodes.get_children("/brokers/ids")) == ["51", "52"]


def test_deleting_the_controller_znode_brings_a_new_election(make_cluster):
    cluster = make_cluster()

    cluster.znodes.delete("/controller")

    wait_until(lambda: cluster.read_znode("/controller_epoch") == 2, "the next controller epoch")
    assert cluster.create_topic().write([b"one"]) == 0


def test_a_topic_written_straight_into_zookeeper_comes_online_with_its_settings(cluster):
    topic = cluster.topic(unique_name())

    cluster.write_znode(f"/config/topics/{topic.name}", {"version": 1, "config": {"max.message.bytes": "500"}})
    cluster.write_znode(f"/brokers/topics/{topic.name}", {"version": 1, "partitions": {"1": [0], "0": [0]}})

    assert topic.write([b"one"], partition=1) == 0
    assert refuses(topic, 600)
    state = cluster.read_znode(f"/brokers/topics/{topic.name}/partitions/1/state")
    assert (state["leader"], state["isr"], state["leader_epoch"]) == (0, [0], 0)


def test_a_changed_topic_setting_applies_at_the_notice_in_either_format(cluster):
    topic = cluster.create_topic()

    cluster.set_topic_config(topic.name, {"max.message.bytes": 500})
    wait_until(lambda: refuses(topic, 600), "the lower limit")

    cluster.write_znode(f"/config/topics/{topic.name}", {"version": 1, "config": {}})
    old_notice = {"version": 1, "entity_type": "topics", "entity_name": topic.name}
    cluster.znodes.create(NOTICES, b"not a notice", sequence=True)
    cluster.znodes.create(NOTICES, json.dumps(old_notice).encode(), sequence=True)
    wait_until(lambda: not refuses(topic, 600), "the default limit")


def test_broker_settings_in_zookeeper_apply_at_the_notice_and_at_the_start(make_cluster):
    cluster = make_cluster()
    topic = cluster.create_topic()

    for entity, limit in [("<default>", 500), ("0", 200)]:
        cluster.write_znode(f"/config/brokers/{entity}", {"version": 1, "config": {"message.max.bytes": str(limit)}})
        announce(cluster, f"brokers/{entity}")
        wait_until(lambda limit=limit: refuses(topic, limit), f"the limit of {entity}")
    cluster.broker.restart()

    assert refuses(topic, 200)
    assert not refuses(topic, 100)


@pytest.mark.odradek_only
def test_malformed_topic_settings_never_fall_back_to_deleting_records(make_cluster):
    cluster = make_cluster(settings={"log.retention.ms": 1, **EAGER_RETENTION})
    damages = [
        b'{"version":1,"config":{"retention.ms":"-',
        {"version": 1, "config": {"retention.ms": -1}},
        {"version": 1, "config": {"retention.ms": "forever"}},
        {"version": 1, "config": {"cleanup.policy": "compacted"}},
    ]
    topics = [cluster.create_topic(config={"retention.ms": -1}) for _ in damages]
    for topic, damage in zip(topics, damages, strict=True):
        topic.write([b"precious"])
        cluster.write_znode(f"/config/topics/{topic.name}", damage)
        announce(cluster, f"topics/{topic.name}")
        cluster.broker.wait_for_output(f"settings of topics/{topic.name}")

    for _ in ["as it runs", "after a restart"]:
        await_retention(cluster)
        assert [topic.values() for topic in topics] == [[b"precious"]] * len(topics)
        assert all(re.search(f"WARN .*{topic.name}", cluster.broker.output()) for topic in topics)
        cluster.broker.restart()


@pytest.mark.odradek_only
def test_malformed_broker_settings_never_fall_back_to_deleting_records(make_cluster):
    cluster = make_cluster(settings={"log.retention.ms": 1, **EAGER_RETENTION})
    path = "/config/brokers/<default>"
    cluster.write_znode(path, {"version": 1, "config": {"log.retention.ms": "86400000"}})
    cluster.broker.restart()
    topic = cluster.create_topic()
    topic.write([b"precious"])

    cluster.broker.stop()
    cluster.write_znode(path, b'{"version":1,"config":{"log.retention.ms":"864')
    cluster.broker.start()
    await_retention(cluster)
    assert topic.values() == [b"precious"]
    assert path in cluster.broker.output()

    cluster.write_znode(path, {"version": 1, "config": {}})
    announce(cluster, "brokers/<default>")
    wait_until(lambda: topic.offset_at(EARLIEST) == 1, "the file's retention to apply again")


@pytest.mark.parametrize("version", ["3.9", "2.8"], ids=["from the controller", "from ZooKeeper"])
def test_no_producer_id_is_handed_out_twice(make_cluster, version):
    cluster = make_cluster(2, {"inter.broker.protocol.version": version})

    ids = [new_producer_id(broker) for broker in cluster.brokers for _ in range(2)]
    cluster.broker.restart()
    with cluster.broker.connect() as connection:
        ids.append(new_producer_id(cluster.broker))
        answers = [connection.call("InitProducerId", transactional_id=None) for _ in range(1001)]
    ids += [answer.producer_id for answer in answers if not answer.error_code]

    assert len(set(ids)) == len(ids)
    block = cluster.read_znode("/latest_producer_id_block")
    assert int(block["block_start"]) + 999 == int(block["block_end"]) >= max(ids)


@pytest.mark.threads
def test_a_broker_whose_session_expired_registers_leads_and_follows_settings_again(make_cluster):
    cluster = make_cluster(settings=SHORT_SESSION)
    broker, topic = cluster.broker, cluster.create_topic()
    topic.write([b"before"])

    broker.pause()
    wait_until(lambda: not cluster.znodes.exists("/brokers/ids/0"), "the session to expire")
    cluster.set_topic_config(topic.name, {"max.message.bytes": 500})
    broker.resume()

    wait_until(lambda: cluster.read_znode("/brokers/ids/0") and cluster.read_znode("/controller"), "a new session")
    assert cluster.create_topic().write([b"new"]) == 0
    assert topic.write([b"after"]) == 1
    wait_until(lambda: refuses(topic, 600), "the change that was made meanwhile")
    cluster.set_topic_config(topic.name, {})
    wait_until(lambda: not refuses(topic, 600), "a later change")
    assert new_producer_id(broker) == 0


@pytest.mark.odradek_only
def test_a_broker_whose_new_session_finds_another_cluster_stops(make_cluster):
    cluster = make_cluster(settings=SHORT_SESSION)
    cluster.broker.pause()
    wait_until(lambda: not cluster.znodes.exists("/brokers/ids/0"), "the session to expire")
    cluster.write_znode("/cluster/id", {"version": "1", "id": "another"})
    registrations = cluster.znodes.exists("/brokers/ids").cversion

    cluster.broker.resume()

    assert cluster.broker.wait_for_exit() == 1
    assert re.search("ERROR .*InconsistentClusterIdException.*another", cluster.broker.output())
    assert cluster.znodes.exists("/brokers/ids").cversion == registrations


@pytest.mark.odradek_only
def test_while_zookeeper_is_down_a_broker_serves_and_can_be_stopped(make_cluster, make_zookeeper):
    zookeeper = make_zookeeper()
    frozen, gone = make_cluster(zookeeper=zookeeper), make_cluster(zookeeper=zookeeper)
    topics = {cluster: cluster.create_topic() for cluster in (frozen, gone)}

    for cluster, break_zookeeper in [(frozen, zookeeper.nodes[0].pause), (gone, zookeeper.kill)]:
        break_zookeeper()
        answer = cluster.broker.call("Produce", **produce_request(topics[cluster].name, batch([b"one"])))
        assert answer.responses[0].partition_responses[0].base_offset == 0
        cluster.broker.stop()
        assert "ZooKeeper does not answer" in cluster.broker.output()
        assert (cluster.broker.data / ".kafka_cleanshutdown").exists()


@pytest.mark.full
@pytest.mark.odradek_only
def test_twenty_thousand_long_topic_names_come_through_a_zookeeper_restart(make_cluster, make_zookeeper):
    """Their watches are five times what ZooKeeper takes in the one packet of a reconnect."""
    zookeeper = make_zookeeper()
    cluster = make_cluster(zookeeper=zookeeper, settings={"zookeeper.session.timeout.ms": 60_000})
    names = [f"{number:0240}" for number in range(20_000)]
    absent_broker = json.dumps({"version": 1, "partitions": {"0": [7]}}).encode()
    cluster.broker.stop()
    for start in range(0, len(names), 1000):
        transaction = cluster.znodes.transaction()
        for name in names[start : start + 1000]:
            transaction.create(f"/brokers/topics/{name}", absent_broker)
        transaction.commit()
    cluster.broker.start()
    session = cluster.znodes.exists("/brokers/ids/0").ephemeralOwner

    zookeeper.kill()
    zookeeper.start()
    cluster.broker.wait_for_output("Connected to ZooKeeper again")
    wait_until(lambda: cluster.znodes.connected, "the test's own client to reconnect")

    for name in names[:: len(names) // 10]:
        cluster.write_znode(f"/brokers/topics/{name}", {"version": 1, "partitions": {"0": [7], "1": [0]}})
        assert cluster.topic(name).write([b"one"], partition=1) == 0
    assert cluster.znodes.exists("/brokers/ids/0").ephemeralOwner == session
