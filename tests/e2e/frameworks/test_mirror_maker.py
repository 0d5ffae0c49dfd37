"""MirrorMaker 2, from Apache Kafka to the broker under test."""

from dataclasses import replace

import pytest

from e2e.frameworks.reading import overrides
from rig.errors import Error
from rig.groups import Group
from rig.records import Record
from rig.server import write_properties
from rig.topic import LATEST

pytestmark = pytest.mark.full

DELETED, KEPT = 10, 40


def contents(topic, partition):
    return [replace(record, offset=None) for record in topic.read_all(partition)]


def test_records_topic_settings_and_group_offsets_are_mirrored(cluster, make_cluster, kafka, make_program):
    old = make_cluster([kafka], {"offsets.topic.num.partitions": 1})
    settings = {"retention.ms": "86400000", "max.message.bytes": "2000000"}
    original, copy = old.create_topic("orders", 2, config=settings), cluster.topic("old.orders")
    for partition in (0, 1):
        records = [
            Record(b"order-%d" % n, b"key", headers=[(b"from", b"%d" % partition)]) for n in range(DELETED + KEPT)
        ]
        original.write(records[:DELETED], partition)
        original.write(records[DELETED:], partition)
    # Now the copy's offsets differ from the original's, so a group's must be translated.
    doomed = [{"name": "orders", "partitions": [{"partition_index": 0, "offset": DELETED}]}]
    assert (
        old.broker.call("DeleteRecords", topics=doomed, timeout_ms=30_000).topics[0].partitions[0].error_code
        == Error.NONE
    )
    Group(old, "shipping").commit({("orders", 0): DELETED + KEPT, ("orders", 1): DELETED + KEPT})

    mirror = make_program("connect", "org.apache.kafka.connect.mirror.MirrorMaker")
    frequent = ("sync.topic.configs", "sync.group.offsets", "emit.checkpoints", "refresh.topics", "refresh.groups")
    properties = {
        "clusters": "old, new",
        "old.bootstrap.servers": old.bootstrap,
        "new.bootstrap.servers": cluster.bootstrap,
        "old->new.enabled": "true",
        "new->old.emit.heartbeats.enabled": "false",
        "offset-syncs.topic.replication.factor": 1,
        "offset.lag.max": 0,
        "sync.group.offsets.enabled": "true",
        **{f"{task}.interval.seconds": 2 for task in frequent},
        "new.offset.flush.interval.ms": 1000,
    }
    write_properties(mirror.home / "mirror.properties", properties)
    mirror.start("mirror.properties")

    group = Group(cluster, "shipping")
    translated = {("old.orders", 0): KEPT, ("old.orders", 1): DELETED + KEPT}
    mirror.wait_until(lambda: group.offsets() == translated, "to translate the group's offsets")
    assert overrides(copy) == settings

    original.write([Record(None, b"late")], 1)
    settings["retention.ms"] = "172800000"
    old.set_topic_config("orders", settings)
    mirror.wait_until(lambda: overrides(copy) == settings, "to copy the changed setting")
    mirror.wait_until(lambda: copy.offset_at(LATEST, 1) > DELETED + KEPT, "to copy the late record")
    for partition in (0, 1):
        assert contents(copy, partition) == contents(original, partition)
