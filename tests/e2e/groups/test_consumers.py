"""Real consumers in a group."""

import contextlib

import confluent_kafka
import pytest

from rig.waiting import wait_until


class Reader:
    def __init__(self, group, topic, settings):
        self.values = []
        self.revoked = []
        self.client = confluent_kafka.Consumer(
            {
                "bootstrap.servers": group.cluster.bootstrap,
                "group.id": group.id,
                "auto.offset.reset": "earliest",
                "heartbeat.interval.ms": 100,
                "fetch.wait.max.ms": 50,
                **settings,
            }
        )
        self.client.subscribe([topic.name], on_revoke=lambda _, lost: self.revoked.extend(p.partition for p in lost))

    def poll(self):
        for message in self.client.consume(100, 0.02):
            assert not message.error()
            self.values.append(message.value())

    def partitions(self):
        return {each.partition for each in self.client.assignment()}

    def close(self):
        self.client.close()


def poll_until(readers, holds, what):
    def polled():
        for reader in readers:
            reader.poll()
        return holds()

    wait_until(polled, what)


@pytest.fixture
def make_reader(cleanup, group):
    return lambda topic, settings: cleanup.enter_context(contextlib.closing(Reader(group, topic, settings)))


@pytest.mark.threads
@pytest.mark.parametrize(("strategy", "revoked_count"), [("range", 4), ("cooperative-sticky", 2)])
def test_two_consumers_share_a_topic_and_a_third_resumes_where_they_stopped(
    cluster, group, make_reader, strategy, revoked_count
):
    topic = cluster.create_topic(partitions=4)
    group.coordinator()
    settings = {"partition.assignment.strategy": strategy}
    first = make_reader(topic, settings)
    poll_until([first], lambda: len(first.partitions()) == 4, "the first consumer to have everything")
    second = make_reader(topic, settings)
    both = [first, second]
    poll_until(both, lambda: [len(each.partitions()) for each in both] == [2, 2], "an even split")
    assert len(first.revoked) == revoked_count

    for partition in range(4):
        topic.write([b"early %d" % partition], partition)
    poll_until(both, lambda: len(first.values + second.values) == 4, "the records")
    assert sorted(first.values) == [b"early %d" % partition for partition in sorted(first.partitions())]
    for reader in both:
        reader.client.commit(asynchronous=False)
    for reader in both:
        reader.close()
    group.wait_for("Empty")
    assert group.offsets() == {(topic.name, partition): 1 for partition in range(4)}

    for partition in range(4):
        topic.write([b"late"], partition)
    third = make_reader(topic, settings)
    poll_until([third], lambda: len(third.values) >= 4, "the later records")
    assert third.values == [b"late"] * 4
