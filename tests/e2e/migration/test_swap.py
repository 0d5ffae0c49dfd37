"""Three brokers of each release are replaced one at a time, under load, and then brought back."""

import itertools

import pytest

from rig.groups import OFFSETS_TOPIC, Group
from rig.java_errors import java_errors
from rig.records import CONTROL
from rig.releases import RELEASES
from rig.replicas import wait_until_identical
from rig.rolling import bring_back, offer_of, partitions, restore_preferred_leaders, take_down, turns
from rig.steady_consumer import SteadyConsumer
from rig.steady_producer import SteadyProducer
from rig.tenants import PARTITIONS, ROTATIONS, Bookmarks, Housekeeping, Overrides, Table, Transactions
from rig.waiting import wait_until


def shape_of(value):
    return {key: type(member) for key, member in value.items()}


def assert_odradek_blends_in(cluster):
    """It registers as the Java brokers do, and offers clients nothing that they do not."""
    ours = [broker for broker in cluster.brokers if broker.distribution.is_odradek]
    for broker, java in itertools.product(ours, set(cluster.brokers) - set(ours)):
        registration, theirs = (cluster.read_znode(f"/brokers/ids/{each.id}") for each in (broker, java))
        assert (registration["version"], shape_of(registration)) == (theirs["version"], shape_of(theirs))
        wait_until(
            lambda broker=broker, java=java: offer_of(broker).items() <= offer_of(java).items(), "a modest offer"
        )


def assert_one_format_throughout(cluster, topic):
    """The Java brokers wrote first, so whatever Odradek wrote otherwise would make a second."""
    formats = set()
    for index in PARTITIONS:
        for batch in topic.batches_on(cluster.broker, index):
            formats.add(("batch", batch.magic))
            if topic.name.startswith("__") and not batch.attributes & CONTROL:
                formats |= {(record.key[:2], record.value[:2]) for record in batch.records if record.value}
    assert len(formats) == len(dict(formats)), (topic.name, formats)


def errors_of(cluster):
    return [error for broker in cluster.brokers for error in java_errors(broker)]


def swap_there_and_back(cluster, release, subject, by_force):
    stream = cluster.create_topic("stream", assignment=ROTATIONS)
    has_transactions = not release.is_before("0.11")
    tenants = [Bookmarks(stream), Table(cluster), Overrides(cluster), Housekeeping(cluster)]
    if has_transactions:
        tenants.append(Transactions(cluster))

    with (
        SteadyConsumer(stream, Group(cluster)) as consumer,
        SteadyProducer(stream, idempotent=has_transactions, is_gentle=True) as producer,
    ):

        def check():
            assert_odradek_blends_in(cluster)
            for tenant in tenants:
                tenant.check()
            producer.wait_for_more_acks()
            consumer.wait_until_committed(producer.ends())

        restore_preferred_leaders(cluster)
        check()
        errors_among_themselves = errors_of(cluster)
        for distribution in (subject, release.distribution):
            for broker in turns(cluster):
                print(f"The swap of {broker} for {distribution.home.name}, under {cluster.controller()}")
                take_down(cluster, broker, by_force)
                bring_back(cluster, broker, distribution)
                check()

    producer.assert_all_is_stored()
    for acknowledged, read in zip(producer.acknowledged, consumer.read, strict=True):
        assert all(read.get(offset, value) == value for offset, value in acknowledged)
    for topic, index, replicas in partitions(cluster):
        if topic.name != "table":
            wait_until_identical([cluster.brokers[number] for number in replicas], topic, index)
    for name in ["stream", OFFSETS_TOPIC] + ["__transaction_state"] * has_transactions:
        assert_one_format_throughout(cluster, cluster.topic(name))
    assert errors_of(cluster) == errors_among_themselves


@pytest.mark.full
@pytest.mark.parametrize("release", RELEASES.values(), ids=str)
def test_stopped_brokers_with_the_version_set(make_java_cluster, release, subject):
    cluster = make_java_cluster(
        release, {"inter.broker.protocol.version": release, "log.message.format.version": release}
    )
    swap_there_and_back(cluster, release, subject, by_force=False)


@pytest.mark.parametrize(
    "release",
    [pytest.param(release, marks=() if name == "2.8" else pytest.mark.full) for name, release in RELEASES.items()],
    ids=str,
)
def test_killed_brokers_with_the_version_unset(make_java_cluster, release, subject):
    swap_there_and_back(make_java_cluster(release), release, subject, by_force=True)
