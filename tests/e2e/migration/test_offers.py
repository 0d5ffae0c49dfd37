"""Clients are offered only what the protocol version can carry, and what every live broker offers."""

import pytest
from confluent_kafka import Producer

from rig.releases import RELEASES
from rig.rolling import offer_of
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only

LEADER_EPOCHS = {"Metadata": 8, "Fetch": 11}
STATIC_MEMBERS = {"JoinGroup": 4, "SyncGroup": 2, "Heartbeat": 2, "OffsetCommit": 6}
TRANSACTIONS = ["AddPartitionsToTxn", "AddOffsetsToTxn", "EndTxn", "WriteTxnMarkers", "TxnOffsetCommit"]


@pytest.mark.parametrize(
    ("version", "lowered", "withheld"),
    [
        (
            "0.10.2",
            {"Produce": 2, **STATIC_MEMBERS, **LEADER_EPOCHS},
            ["InitProducerId", *TRANSACTIONS, "DeleteRecords", "AlterReplicaLogDirs"],
        ),
        ("1.0", {"Produce": 6, **STATIC_MEMBERS, **LEADER_EPOCHS}, ["AlterReplicaLogDirs"]),
        ("2.1", STATIC_MEMBERS | LEADER_EPOCHS, []),
        ("2.3", LEADER_EPOCHS, []),
        ("2.4", {}, []),
    ],
)
def test_what_a_version_cannot_carry_is_not_offered(cluster, make_cluster, version, lowered, withheld):
    everything = offer_of(cluster.broker)
    offered = offer_of(make_cluster(1, {"inter.broker.protocol.version": version}).broker)
    assert offered == {api: newest for api, newest in (everything | lowered).items() if api not in withheld}


@pytest.mark.parametrize("version", ["0.10.2", "2.0"])
def test_a_producer_that_would_like_zstd_and_headers_makes_do_as_it_did_with_kafka(make_cluster, version):
    topic = make_cluster(1, {"inter.broker.protocol.version": version}).create_topic()
    producer = Producer({"bootstrap.servers": topic.cluster.bootstrap, "compression.type": "zstd"})
    producer.produce(topic.name, bytes(1000), headers={"trace": b"1"})
    assert producer.flush(30) == 0
    assert topic.values() == [bytes(1000)]


@pytest.mark.threads
def test_the_offer_follows_the_oldest_live_broker(make_cluster):
    cluster = make_cluster(2, {"inter.broker.protocol.version": "3.9"})
    stays, changes = cluster.brokers
    everything = offer_of(stays)

    for version, is_narrowed in (("0.10.2", True), ("3.9", False)):
        changes.stop()
        wait_until(lambda: offer_of(stays) == everything, "the offer to be whole")
        changes.settings["inter.broker.protocol.version"] = version
        changes.start()
        wait_until(lambda: offer_of(stays) == offer_of(changes), "both to offer the same")
        assert (offer_of(stays) != everything) == is_narrowed


def test_a_newcomer_is_modest_before_any_controller_has_spoken_to_it(make_cluster):
    cluster = make_cluster(2, {"odradek.controller.eligible": "false"}, start=False)
    for broker, version in zip(cluster.brokers, ("0.10.2", "3.9"), strict=True):
        broker.settings["inter.broker.protocol.version"] = version
        broker.launch()
        broker.wait_for_output("Registered broker")
    old, newcomer = cluster.brokers
    assert offer_of(newcomer) == offer_of(old)
    for broker in cluster.brokers:
        broker.kill()


@pytest.mark.full
def test_odradeks_own_commands_use_all_that_the_broker_they_ask_can_do(make_cluster, subject):
    cluster = make_cluster([subject, RELEASES["0.10.2"].distribution], {"inter.broker.protocol.version": "0.10.2"})
    topic = cluster.create_topic(config={"retention.ms": 12345})
    wait_until(lambda: "DescribeConfigs" not in offer_of(cluster.broker), "Kafka's offer to count")
    described = subject.run(
        "kafka-topics", "--bootstrap-server", cluster.broker.address, "--describe", "--topic", topic.name
    )
    assert "retention.ms=12345" in described.stdout
