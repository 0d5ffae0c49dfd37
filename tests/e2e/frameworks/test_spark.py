"""Spark Structured Streaming."""

import confluent_kafka
import pytest

from e2e.frameworks.reading import committed
from rig.waiting import wait_until

pytestmark = pytest.mark.full

# What spark-submit would pass.
OPEN_PACKAGES = ("java.lang", "java.lang.invoke", "java.net", "java.nio", "java.util", "sun.nio.ch")
FLAGS = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPEN_PACKAGES]


def test_a_query_resumes_at_its_checkpoint_and_skips_aborted_records(cluster, make_program):
    words, totals = cluster.create_topic("words", 2, 3), cluster.create_topic("totals", 2, 3)
    spark = make_program("spark", "Totals", FLAGS)
    words.write([b"spool"] * 30 + [b"star"] * 5, 0)
    words.write([b"spool"] * 20 + [b"thread"], 1)

    def run_query():
        spark.start(cluster.bootstrap, SPARK_LOCAL_IP="127.0.0.1")
        spark.assert_exits_with(0)

    run_query()
    first = ["spool 50", "star 5", "thread 1"]
    assert sorted(committed(totals)) == first

    producer = confluent_kafka.Producer({"bootstrap.servers": cluster.bootstrap, "transactional.id": "words"})
    producer.init_transactions(60)
    for word, end in (("spool", producer.abort_transaction), ("star", producer.commit_transaction)):
        producer.begin_transaction()
        for partition in (0, 1):
            producer.produce(words.name, word, partition=partition)
        assert producer.flush(60) == 0
        end(60)
    wait_until(lambda: committed(words).count("star") == 7, "the markers")

    run_query()
    assert sorted(committed(totals)) == sorted([*first, "star 7"])
