"""DeleteRecords, and what readers see after it."""

from rig.errors import Error
from rig.records import Record, batch
from rig.topic import EARLIEST, delete_records_request, fetch_request, list_offsets_request, produce_request
from rig.twins import PAST, every_version


def filled_topic(twins, config=None):
    """Partition 0 has three batches of three records, and partition 1 none."""
    name, _ = twins.create_topic(config, partitions=2)
    for first in (0, 3, 6):
        records = batch([Record(b"value", key=b"key", timestamp=PAST + first + number) for number in range(3)])
        twins.ask("Produce", 9, "filling", **produce_request(name, records))
    return name


def delete(twins, version, topic, offset, partition=0):
    request = delete_records_request(topic, offset, partition)
    return twins.ask("DeleteRecords", version, (offset, partition), **request).topics[0].partitions[0]


@every_version("DeleteRecords")
def test_the_start_moves_forward_only_and_readers_see_it(twins, version):
    topic = filled_topic(twins)
    for offset, start in [(0, 0), (4, 4), (2, 4), (10, -1), (-2, -1), (6, 6), (-1, 9), (9, 9)]:
        assert delete(twins, version, topic, offset).low_watermark == start
        for time in (EARLIEST, PAST, PAST + 5, -3):
            twins.ask("ListOffsets", 7, (offset, time), **list_offsets_request(topic, time))
        twins.ask("ListOffsets", 0, offset, **list_offsets_request(topic, EARLIEST))
        for position in (3, 4, 9):
            twins.ask("Fetch", 12, (offset, position), **fetch_request(topic, position))
    twins.ask("Produce", 9, "afterwards", **produce_request(topic, batch([Record(b"next", timestamp=PAST)])))
    for offset in (-1, 0, 1):
        delete(twins, version, topic, offset, partition=1)


@every_version("DeleteRecords")
def test_refusals_and_odd_requests(twins, version):
    topic = filled_topic(twins)
    for name, partition in [(topic, 2), (topic, -1), ("absent", 0), ("", 0), ("not/legal", 0)]:
        assert delete(twins, version, name, 0, partition).error_code == Error.UNKNOWN_TOPIC_OR_PARTITION
    for policy, error in [("compact", Error.POLICY_VIOLATION), ("compact,delete", Error.NONE)]:
        assert delete(twins, version, filled_topic(twins, {"cleanup.policy": policy}), 1).error_code == error

    def entry(*pairs, name=topic):
        return {"name": name, "partitions": [{"partition_index": index, "offset": offset} for index, offset in pairs]}

    for topics in (
        [],
        [entry()],
        [entry((0, 5), (0, 1))],
        [entry((0, 7), (1, 0)), entry((0, 0), name="absent"), entry((0, 2), (5, 0))],
    ):
        for timeout_ms in (-1, 0, 1000):
            twins.ask("DeleteRecords", version, topics, topics=topics, timeout_ms=timeout_ms)


def test_the_records_of_an_internal_topic_cannot_be_deleted(twins):
    for cluster in twins.clusters:
        cluster.broker.call("FindCoordinator", 0, key="any")
        cluster.topic("__consumer_offsets").leader()
    assert delete(twins, 2, "__consumer_offsets", 0).error_code == Error.INVALID_TOPIC_EXCEPTION
