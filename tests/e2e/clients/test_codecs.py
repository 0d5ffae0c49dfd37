"""Real clients write and read with every codec they have."""

import functools
import random

import pytest

from e2e.clients.drivers import CLIENTS, PARTITIONS, stored
from rig.topic import LATEST
from rig.waiting import wait_until

QUICK = ("kcat", "confluent-kafka", "kafka-python", "java-3.9", "java-0.10.2")


def clients_and_codecs(quick=()):
    return [
        pytest.param(name, codec, marks=() if name in quick else pytest.mark.full)
        for name, client in CLIENTS.items()
        for codec in client.codecs
    ]


def sample_records(writer):
    """Each value compresses, or some clients would send it plain. One spans several blocks of snappy and of lz4."""
    noise = random.Random(writer).randbytes
    return [(f"{writer}-{number}".encode(), noise(256) * (600 if number == 20 else 4)) for number in range(40)]


def wait_until_stored(topic, count):
    """Some producers ask for no acknowledgement."""
    wait_until(lambda: sum(topic.offset_at(LATEST, partition) for partition in PARTITIONS) >= count, f"{count} records")
    return stored(topic)


@pytest.mark.parametrize(("name", "codec"), clients_and_codecs(QUICK))
def test_a_client_reads_back_the_bytes_it_wrote_and_they_are_stored_in_its_codec(
    cluster, drivers, consume, name, codec
):
    topic = cluster.create_topic(partitions=2)
    records = sample_records(name)

    drivers(name).produce(topic, codec, records)

    entries = wait_until_stored(topic, len(records))
    assert sorted((entry.key, entry.value) for entry in entries) == sorted(records)
    for partition in PARTITIONS:
        places = [records.index((entry.key, entry.value)) for entry in entries if entry.partition == partition]
        assert places == sorted(places)
        assert {batch.codec for batch in topic.batches_on(cluster.broker, partition)} == {codec}

    consumer = consume(name, topic)
    consumer.wait_for(len(records))
    assert consumer.finish() == entries


@pytest.fixture(scope="module")
def written_by_all(shared_subject_cluster, drivers):
    """A topic for each codec, written on first use by every client that has the codec."""

    @functools.cache
    def written_by_all(codec):
        topic = shared_subject_cluster.create_topic(partitions=2)
        sent = []
        for name, client in CLIENTS.items():
            if codec in client.codecs:
                drivers(name).produce(topic, codec, sample_records(name))
                sent += sample_records(name)
        entries = wait_until_stored(topic, len(sent))
        assert sorted((entry.key, entry.value) for entry in entries) == sorted(sent)
        return topic, entries

    return written_by_all


@pytest.mark.usefixtures("cluster")
@pytest.mark.parametrize(("name", "codec"), clients_and_codecs())
def test_a_client_reads_what_all_the_others_wrote(written_by_all, consume, name, codec):
    topic, entries = written_by_all(codec)

    consumer = consume(name, topic)
    consumer.wait_for(len(entries))

    assert consumer.finish() == entries
