"""The three performance commands: what they send and read, and the form of their figures. Nothing here is timed."""

import re
import signal

import pytest

from rig.cluster import unique_name
from rig.commands import launch
from rig.distributions import CHECKOUT, odradek
from rig.groups import QUICK_GROUPS, Group
from rig.records import CONTROL, TRANSACTIONAL, Record
from rig.waiting import wait_until

TOOLS = odradek()
TOTAL = (
    r"(\d+) records sent, ([\d.]+) records/sec \(\d+\.\d\d MB/sec\), \d+\.\d\d ms avg latency, "
    r"(\d+\.\d\d) ms max latency, (\d+) ms 50th, (\d+) ms 95th, (\d+) ms 99th, (\d+) ms 99.9th\.\n"
)
JAVA_SETTINGS = """\
key.serializer=org.apache.kafka.common.serialization.StringSerializer
value.deserializer=org.apache.kafka.common.serialization.StringDeserializer
client.dns.lookup=use_all_dns_ips
interceptor.classes=
connections.max.idle.ms=-1
metadata.max.age.ms=86400000
retry.backoff.ms=0
send.buffer.bytes=-1
"""


def producer_words(topic, count, *flags):
    servers = f"bootstrap.servers={topic.cluster.bootstrap}"
    rate = [] if "--throughput" in flags else ["--throughput", -1]
    return [
        "kafka-producer-perf-test",
        "--topic",
        topic.name,
        "--num-records",
        count,
        *rate,
        "--producer-props",
        servers,
        *flags,
    ]


def produce(topic, count, *flags, check=True, tools=TOOLS):
    return tools.run(*producer_words(topic, count, *flags), check=check)


def consume(topic, count, *flags, check=True, tools=TOOLS):
    servers = [] if "--zookeeper" in flags else ["--broker-list", topic.cluster.bootstrap]
    return tools.run(
        "kafka-consumer-perf-test", *servers, "--topic", topic.name, "--messages", count, *flags, check=check
    )


def last_row(printed):
    header, *_, row = printed.splitlines()
    return dict(zip(header.split(", "), row.split(", "), strict=True))


def test_the_producer_sends_what_it_counts_in_batches_that_the_topic_takes(cluster):
    topic = cluster.create_topic(config={"max.message.bytes": 20_000})
    printed = produce(topic, 3000, "--record-size", 101).stdout
    count, _, slowest, *percentiles = map(float, re.search(TOTAL, printed).groups())
    assert count == 3000
    assert [*percentiles, slowest] == sorted([*percentiles, slowest])
    values = topic.values()
    assert len(set(values)) == 3000
    assert all(re.fullmatch(rb"[A-Z]{101}", value) for value in values)


def test_the_producer_never_passes_its_throughput_and_counts_up(cluster):
    topic = cluster.topic(unique_name())
    printed = produce(topic, 21, "acks=1", "--payload-monotonic", "--throughput", 100.5, "--print-metrics").stdout
    assert float(re.search(TOTAL, printed)[2]) <= 100.5 * 21 / 20
    assert re.search(r"\nproducer-metrics:record-send-total:\{client-id=perf-producer-client\} +: 21\.000\n", printed)
    assert topic.values() == [b"%d" % number for number in range(21)]


def test_payloads_and_java_settings_come_from_files_saved_on_windows(cluster, tmp_path):
    topic = cluster.create_topic()
    payloads, settings = tmp_path / "payloads", tmp_path / "settings"
    payloads.write_text("\ufeffone\r\ntwo\r\n\r\n")
    own = "compression.type=gzip\ncompression.gzip.level=9\ncompression.zstd.level=22\npartitioner.ignore.keys=true\n"
    settings.write_text("\ufeff" + (JAVA_SETTINGS + own).replace("\n", " \r\n"))
    result = produce(topic, 500, "linger.ms=50", "--payload-file", payloads, "--producer.config", settings)
    assert result.stdout.startswith(f"Reading payloads from: {payloads}\nNumber of messages read: 2\n")
    assert result.stderr == ""
    assert set(topic.values()) == {b"one", b"two"}
    assert "gzip" in {each.codec for each in topic.batches_on(cluster.broker)}


def test_the_producer_commits_every_record_in_transactions(cluster):
    topic = cluster.create_topic()
    produce(topic, 30, "--payload-monotonic", "--throughput", 100, "--transaction-duration-ms", 5)

    def finished():
        batches = topic.batches_on(cluster.broker)
        return batches if batches[-1].attributes & CONTROL else None

    batches = wait_until(finished, "the last marker")
    assert all(each.attributes & TRANSACTIONAL for each in batches)
    assert {each.records[0].key for each in batches if each.attributes & CONTROL} == {b"\0\0\0\1"}
    assert sum(len(each.records) for each in batches if not each.attributes & CONTROL) == 30


def test_ctrl_c_ends_the_producer_with_its_figures(cluster, cleanup):
    topic = cluster.create_topic()
    process = launch(cleanup, *producer_words(topic, 10**6, "--record-size", 1, "--throughput", 50))
    wait_until(topic.values, "a record")
    process.send_signal(signal.SIGINT)
    printed = process.communicate(timeout=60)[0].decode()
    assert int(re.search(TOTAL, printed)[1]) == len(topic.values())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "Exactly one of --record-size"),
        ("--record-size 2000000", "max.request.size"),
        ("buffer.memory=2048 --record-size 9000", "Raise buffer.memory"),
        ("acks=most --record-size 1", "The setting acks cannot be used"),
        ("transactional.id=x --record-size 1", "--transaction-duration-ms"),
        ("--record-size 1 --throughput fast", "'fast' of option throughput"),
        ("--payload-file /dev/null", "holds no payload"),
    ],
)
def test_the_producer_names_what_keeps_it_from_sending(cluster, flags, message):
    result = produce(cluster.topic("perf-refusals"), 5, *flags.split(), check=False)
    assert result.returncode == 1
    assert message in result.stderr


def test_the_consumer_counts_keys_and_values_and_commits(make_cluster, tmp_path):
    cluster = make_cluster(1, QUICK_GROUPS)
    topic, group = cluster.create_topic(partitions=2), Group(cluster)
    for partition in range(2):
        topic.write([Record(bytes(1000), bytes(24))] * 512, partition)
    assignors = ", ".join(
        f"org.apache.kafka.clients.consumer.{name}Assignor" for name in ("Range", "CooperativeSticky")
    )
    (tmp_path / "java").write_text(f"{JAVA_SETTINGS}partition.assignment.strategy={assignors}\nfetch.max.bytes=50000\n")
    flags = ["--group", group.id, "--consumer.config", tmp_path / "java", "--timeout", 60_000]
    result = consume(topic, 1024, *flags)
    row = last_row(result.stdout)
    assert (row["data.consumed.in.MB"], row["data.consumed.in.nMsg"], result.stderr) == ("1.0000", "1024", "")
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d:\d{3}", row["start.time"])
    assert group.offsets() == {(topic.name, 0): 512, (topic.name, 1): 512}

    flags = ["--zookeeper", cluster.zookeeper_connect, "--consumer.config", CHECKOUT / "etc/consumer.properties"]
    flags += ["--show-detailed-stats", "--date-format", "'at' yy''MMM", "--timeout", 60_000]
    row = last_row(consume(topic, 10, *flags).stdout)
    assert (row["threadId"], row["data.consumed.in.nMsg"]) == ("0", "10")
    assert re.fullmatch(r"at \d\d'[A-Z][a-z]{2}", row["time"])


def test_the_consumer_warns_when_too_few_come_and_refuses_a_bad_date_format(cluster):
    topic = cluster.create_topic()
    old_flags = ["--zookeeper", cluster.zookeeper_connect, "--broker-list", cluster.bootstrap]
    old_flags += ["--batch-size", 200, "--message-size", 100, "--compression-codec", 0]
    warning, row = consume(topic, 1, "--timeout", 300, "--hide-header", *old_flags).stdout.splitlines()
    assert warning.startswith("WARNING: Exiting before consuming the expected number of messages: timeout (300 ms)")
    assert row.split(", ")[4] == "0"
    assert "unknown letter q" in consume(topic, 1, "--date-format", "yq", check=False).stderr


def test_latency_is_measured_on_a_new_topic_and_on_an_old_one(cluster):
    new, old = cluster.topic(unique_name()), cluster.create_topic(partitions=3)
    old.write([b"earlier"])
    figures = r"0\t[\d.]+\nAvg latency: \d+\.\d{4} ms\nPercentiles: 50th = \d+, 99th = \d+, 99.9th = \d+\n"
    printed = TOOLS.run("kafka-e2e-latency", cluster.bootstrap, new.name, 20, "all", 7).stdout
    assert re.fullmatch(f'Topic "{new.name}" does not exist. .*\n{figures}', printed)
    assert [len(value) for value in new.values()] == [7] * 20
    assert re.fullmatch(figures, TOOLS.run("kafka-e2e-latency", cluster.bootstrap, old.name, 20, 1, 0).stdout)


@pytest.mark.parametrize(
    ("words", "message"),
    [("t 5", "USAGE"), ("t 5 0 1", "use 1 or all"), ("t many 1 1", '"many"'), ("a/b 1 1 1", "a/b failed")],
)
def test_the_latency_test_explains_bad_words(cluster, words, message):
    result = TOOLS.run("kafka-e2e-latency", cluster.bootstrap, *words.split(), check=False)
    assert result.returncode == 1
    assert message in result.stderr


@pytest.mark.full
def test_each_names_an_address_where_nobody_listens(cleanup, dead_address):
    lines = [
        f"kafka-producer-perf-test --bootstrap-server {dead_address} --topic t --num-records 1 --throughput 1"
        " --record-size 1",
        f"kafka-consumer-perf-test --bootstrap-server {dead_address} --topic t --messages 1",
        f"kafka-e2e-latency {dead_address} t 1 1 1",
    ]
    for process in [launch(cleanup, *line.split()) for line in lines]:
        assert f"No broker answers at {dead_address}" in process.communicate(timeout=100)[1].decode()
        assert process.returncode == 1


@pytest.mark.full
def test_their_output_has_the_form_of_kafkas_on_a_kafka_broker(make_cluster, kafka):
    cluster = make_cluster([kafka], QUICK_GROUPS)

    def forms(tools):
        topic = cluster.topic(unique_name())
        latency = tools.run("kafka-e2e-latency", cluster.bootstrap, topic.name, 3, "all", 10).stdout
        sent = produce(topic, 50, "--record-size", 10, "--transaction-duration-ms", 100, tools=tools).stdout
        read = consume(topic, 53, "--threads", 1, "--timeout", 60_000, tools=tools).stdout
        assert ", 53, " in read
        latency = re.sub(r"\t[\d.]+|WARNING: The 'kafka.tools' package.*\n", "", latency.replace(topic.name, ""))
        without_windows = sent.splitlines(keepends=True)[-1]
        return re.sub(r"\d", "0", re.sub(r"(?<![.\d])\d+", "0", latency + without_windows + read))

    assert forms(TOOLS) == forms(kafka)
