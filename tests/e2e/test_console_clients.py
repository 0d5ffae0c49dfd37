"""kafka-console-producer.sh and kafka-console-consumer.sh, against the broker under test."""

import signal
import struct

import pytest

from rig.cluster import unique_name
from rig.commands import launch, next_line
from rig.distributions import assert_no_crash_report, odradek
from rig.records import Record
from rig.waiting import wait_until

TOOLS = odradek()
LONG = "org.apache.kafka.common.serialization.LongDeserializer"


def properties(*pairs):
    return [word for pair in pairs for word in ("--property", pair)]


def addressed(topic):
    return ["--bootstrap-server", topic.cluster.bootstrap, "--topic", topic.name]


def produce(topic, text, *flags, check=True, tools=TOOLS):
    return tools.run("kafka-console-producer", *addressed(topic), *flags, feed=text, check=check)


def consume(topic, count, *flags, check=True, tools=TOOLS):
    return tools.run("kafka-console-consumer", *addressed(topic), "--max-messages", count, *flags, check=check)


def test_every_byte_of_a_line_comes_back_from_a_new_topic(cluster, cleanup):
    topic = cluster.topic(unique_name())
    text = b"plain\n\nwindows\r\n\xff\x00\xfe\n" + b"long" * 100_000 + b"\nunfinished"
    producer = launch(cleanup, "kafka-console-producer", *addressed(topic))
    assert_no_crash_report(producer.communicate(text, 60)[1].decode(), "the producer")
    assert producer.returncode == 0

    consumer = launch(cleanup, "kafka-console-consumer", *addressed(topic), "--from-beginning", "--max-messages", "6")
    assert consumer.communicate(timeout=60) == (text + b"\n", b"Processed a total of 6 messages\n")


@pytest.mark.parametrize("codec", ["", "snappy", "lz4", "zstd"])
def test_the_producer_compresses_and_is_idempotent(cluster, codec):
    topic = cluster.create_topic()
    produce(topic, "again " * 100 + "\n", "--compression-codec", *codec.split())
    (stored,) = topic.batches_on(cluster.broker)
    assert stored.codec == (codec or "gzip")
    assert stored.producer_id >= 0


def test_the_flags_of_the_old_producer_are_accepted(cluster):
    topic, encoder = cluster.create_topic(), "kafka.serializer.StringEncoder"
    flags = ["--queue-size", 9, "--queue-enqueuetimeout-ms", 9, "--key-serializer", encoder]
    produce(topic, "a\n", *flags, "--value-serializer", encoder)
    assert topic.values() == [b"a"]


def test_fewer_acknowledgements_switch_idempotence_off(cluster):
    topic = cluster.create_topic()
    produce(topic, "a\nb\n", "--request-required-acks", 1, "--sync")
    assert [batch.producer_id for batch in topic.batches_on(cluster.broker)] == [-1, -1]


@pytest.mark.full
def test_keys_headers_and_partitions_are_those_of_kafkas_commands(cluster, kafka):
    lines = "".join(f"h:{n},empty:,none:NULL\tkey{n}=value={n}\n" for n in range(20)) + "NULL\t=NULL\n"
    reading = properties("parse.key=true", "key.separator==", "parse.headers=true", "null.marker=NULL")
    printing = properties("print.key=true", "print.headers=true", "print.partition=true", "print.offset=true")
    printed = []
    for tools in (TOOLS, kafka):
        topic = cluster.create_topic(partitions=5)
        produce(topic, lines, *reading, tools=tools)
        printed.append(sorted(consume(topic, 21, "--from-beginning", *printing).stdout.splitlines()))
    assert printed[0] == printed[1]

    flags = ["--partition", 1, "--offset", 1, *printing, *properties("print.timestamp=true", "null.literal=-")]
    assert consume(topic, 2, *flags).stdout == consume(topic, 2, *flags, tools=kafka).stdout


def test_keys_headers_and_nulls_come_back_as_they_were_written(cluster):
    topic = cluster.create_topic()
    reading = properties("parse.key=true", "key.separator==", "parse.headers=true", "null.marker=NULL")
    produce(topic, "h:1,empty:,none:NULL\tkey=value=1\nNULL\t=NULL\n", *reading)
    printing = properties("print.key=true", "print.headers=true", "print.offset=true", "key.separator=|")
    assert consume(topic, 2, "--from-beginning", *printing).stdout.splitlines() == [
        "Offset:0|h:1,empty:,none:null|key|value=1",
        "Offset:1|NO_HEADERS||null",
    ]


@pytest.mark.parametrize(
    ("config", "largest"),
    [({}, range(100_000, 600_000)), ({"max.message.bytes": 20_000}, range(20_000))],
    ids=["roomy", "narrow"],
)
def test_a_long_input_gets_larger_batches_if_the_topic_allows(cluster, config, largest):
    topic = cluster.create_topic(config=config)
    lines = [f"{number:01000}" for number in range(3000)]
    produce(topic, "\n".join(lines), "--timeout", 200)
    assert topic.values() == [line.encode() for line in lines]
    assert max(len(batch.records) for batch in topic.batches_on(cluster.broker)) * 1000 in largest


def test_a_line_without_its_key_stops_the_producer_after_the_earlier_ones(cluster):
    topic = cluster.create_topic()
    result = produce(topic, "k\tfirst\nsecond\nk\tthird\n", *properties("parse.key=true"), check=False)
    assert result.returncode == 1
    assert "No key separator found on line number 2: 'second'" in result.stderr
    assert topic.values() == [b"first"]


@pytest.mark.parametrize(("size", "complaint"), [(50_000, "too large"), (3_000_000, "Line 1 is not sent")])
def test_a_lost_line_fails_the_producer_but_not_the_other_lines(cluster, size, complaint):
    topic = cluster.create_topic(config={"max.message.bytes": 1000})
    result = produce(topic, "x" * size + "\nsmall\n", check=False)
    assert result.returncode == 1
    assert complaint in result.stderr
    assert "1 of the 2 lines" in result.stderr
    assert topic.values() == [b"small"]


def test_lines_flow_as_they_are_typed_until_an_interrupt(cluster, cleanup):
    name = unique_name()
    consumer = launch(
        cleanup, "kafka-console-consumer", "--bootstrap-server", cluster.bootstrap, "--include", f"{name}-."
    )
    assert b"Waiting" in next_line(consumer.stderr)
    cluster.create_topic(f"{name}-other").write([b"not matched"])
    producer = launch(cleanup, "kafka-console-producer", *addressed(cluster.topic(f"{name}-1")))
    for line in (b"one\n", b"two\n"):
        producer.stdin.write(line)
        assert next_line(consumer.stdout) == line

    for process in (producer, consumer):
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert consumer.stderr.read().endswith(b"Processed a total of 2 messages\n")


def test_the_consumer_waits_for_its_topic(cluster, cleanup):
    topic = cluster.topic(unique_name())
    flags = ["--max-messages", "1", "--consumer-property", "allow.auto.create.topics=false"]
    consumer = launch(cleanup, "kafka-console-consumer", *addressed(topic), *flags)
    assert b"does not exist yet" in next_line(consumer.stderr)
    cluster.create_topic(topic.name, partitions=3).write([b"at last"], partition=2)
    assert consumer.communicate(timeout=60)[0] == b"at last\n"


def test_the_consumer_starts_at_the_end_and_can_time_out(cluster):
    topic = cluster.create_topic()
    topic.write([b"old"])
    result = consume(topic, 1, "--timeout-ms", 1500)
    assert result.stdout == ""
    assert result.stderr.endswith("Processed a total of 0 messages\n")


def test_numbers_are_deserialized_or_refused(cluster):
    topic = cluster.create_topic()
    topic.write([(-5).to_bytes(8, "big", signed=True), b"short", Record(None)])
    flags = ["--from-beginning", "--value-deserializer", LONG]
    assert consume(topic, 3, *flags, "--skip-message-on-error").stdout == "-5\nnull\n"
    refused = consume(topic, 3, *flags, check=False)
    assert (refused.returncode, refused.stdout) == (1, "-5\n")


def test_a_full_disk_fails_the_consumer_and_a_closed_pipe_does_not(cluster, cleanup):
    topic = cluster.create_topic()
    topic.write([b"record"])
    with open("/dev/full", "wb") as full:
        assert (
            launch(cleanup, "kafka-console-consumer", *addressed(topic), "--from-beginning", stdout=full).wait(60) == 1
        )
    consumer = launch(cleanup, "kafka-console-consumer", *addressed(topic), "--from-beginning")
    consumer.stdout.close()
    topic.write([b"another"])
    wait_until(lambda: consumer.poll() is not None, "the consumer to end")
    assert consumer.returncode == 0


@pytest.mark.parametrize(("name", "limit"), [("producer", "--max-block-ms"), ("consumer", "--timeout-ms")])
def test_an_unreachable_broker_is_named(dead_address, name, limit):
    flags = ["--bootstrap-server", dead_address, "--topic", "t", limit, 500]
    result = TOOLS.run(f"kafka-console-{name}", *flags, feed="line\n", check=False)
    assert result.returncode == 1
    assert f"No broker answers at {dead_address}" in result.stderr


def test_real_numbers_are_printed_as_java_prints_them(cluster):
    texts = [
        "0.0",
        "-0.0",
        "1.0",
        "0.1",
        "0.001",
        "1.0E-4",
        "100.0",
        "1234567.5",
        "1.0E7",
        "-1.25E30",
        "Infinity",
        "NaN",
    ]
    topic = cluster.create_topic()
    topic.write([Record(key=struct.pack(">f", float(text)), value=struct.pack(">d", float(text))) for text in texts])
    kinds = [
        f"key.deserializer={LONG.replace('Long', 'Float')}",
        f"value.deserializer={LONG.replace('Long', 'Double')}",
    ]
    printed = consume(topic, len(texts), "--from-beginning", *properties("print.key=true", *kinds)).stdout
    assert printed.splitlines() == [f"{text}\t{text}" for text in texts]


def test_an_illegal_topic_name_is_refused_without_waiting(cluster):
    topic = cluster.topic("no spaces")
    for result in (produce(topic, "line\n", check=False), consume(topic, 1, check=False)):
        assert result.returncode == 1
        assert 'The topic "no spaces" cannot be used' in result.stderr


@pytest.mark.parametrize(
    ("name", "flags", "complaint"),
    [
        ("consumer", "--from-begining", "from-begining is not a recognized option. Did you mean --from-beginning?"),
        ("consumer", "--group g --partition 0", "group and partition cannot be specified together"),
        ("consumer", "--group g --consumer-property group.id=h", "do not match: 'g', 'h'"),
        ("consumer", "--offset 3", "The partition is required when offset is specified"),
        ("consumer", "--partition 0 --offset soon", "The provided offset value 'soon' is incorrect."),
        ("consumer", "--max-messages many", "Cannot parse argument 'many' of option max-messages"),
        ("consumer", "--formatter my.Formatter", "loads no Java classes"),
        ("consumer", "--consumer.config /no/such/file", "/no/such/file"),
        ("producer", "--topic again", "Found multiple arguments for option topic"),
        ("producer", "stray", '"stray" belongs to no option'),
        ("producer", "--compression-codec rar", "compression.type"),
        ("producer", "--property parse.key", "Write name=value."),
        ("producer", "--timeout", "--timeout"),
    ],
)
def test_a_bad_command_line_is_explained(dead_address, name, flags, complaint):
    result = TOOLS.run(
        f"kafka-console-{name}", "--bootstrap-server", dead_address, "--topic", "t", *flags.split(), check=False
    )
    assert (result.returncode, result.stdout) == (1, "")
    assert complaint in result.stderr
