"""Kafka Streams."""

import shutil
from collections import Counter

import pytest

from e2e.frameworks.reading import committed, overrides, written
from rig.topic import EARLIEST

pytestmark = pytest.mark.full

LINES = [f"spool thread-{number % 7} star-{number % 3}" for number in range(100)]


def running_counts(lines):
    totals = Counter(word for line in lines for word in line.split())
    return sorted(f"{word} {count}" for word, total in totals.items() for count in range(1, total + 1))


def test_counts_are_exact_after_a_kill_in_a_transaction_and_the_loss_of_the_state_store(cluster, make_program):
    lines, counts = cluster.create_topic("lines", 2, 3), cluster.create_topic("counts", 2, 3)
    streams = make_program("streams", "WordCount")
    sent = []

    def send(more, partition):
        lines.write([line.encode() for line in more], partition)
        sent.extend(more)

    def assert_all_counted():
        streams.wait_until(lambda: len(committed(counts)) >= len(running_counts(sent)), "to count every word")
        assert sorted(committed(counts)) == running_counts(sent)

    send(LINES, 0)
    send(LINES, 1)
    streams.start(cluster.bootstrap, "hang")
    assert_all_counted()

    send([*LINES, "hang"], 0)
    streams.wait_until(lambda: "hang 1" in written(counts), "to hang in a transaction")
    streams.kill()
    shutil.rmtree(streams.home / "state")
    send(LINES, 1)
    streams.start(cluster.bootstrap)

    assert_all_counted()
    assert written(counts).count("hang 1") > 1
    assert overrides(cluster.topic("word-count-totals-changelog"))["cleanup.policy"] == "compact"
    repartition = cluster.topic("word-count-words-repartition")
    streams.wait_until(lambda: repartition.offset_at(EARLIEST) > 0, "to delete the records that it has counted")
