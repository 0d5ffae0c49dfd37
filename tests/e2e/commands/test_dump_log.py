"""kafka-dump-log.sh, on files written here byte by byte, and beside Kafka's own."""

import json
import random
import struct

import confluent_kafka
import pytest
from crc32c import crc32c

from rig.commands import launch
from rig.distributions import odradek, run
from rig.groups import QUICK_GROUPS
from rig.internal_records import TIME, offsets_records, transaction_records
from rig.records import CONTROL, LOG_APPEND_TIME, TRANSACTIONAL, Record, batch, record_set

TOOLS = odradek()
BASE = 100
STEM = f"{BASE:020}"
DELETE_HORIZON = 0x40


def dump(*paths, flags=(), check=True, tools=TOOLS):
    arguments = ["--files", ",".join(map(str, paths)), *flags]
    utf8 = {**tools.environment, "LC_ALL": "C.UTF-8"}
    return run(tools.script("kafka-dump-log"), *arguments, check=check, environment=utf8)


def assert_same_as_kafkas(kafka, *paths, flags=()):
    ours, theirs = (dump(*paths, flags=flags, tools=tools) for tools in (TOOLS, kafka))
    # Kafka has a stray brace after the checksum of an old message.
    brace_free = [
        line.replace("}", "", 1) if " isValid: " in line else line for line in theirs.stdout.splitlines(keepends=True)
    ]
    assert ours.stdout.splitlines(keepends=True) == brace_free
    return ours.stdout


def write(folder, suffix, content):
    path = folder / f"{STEM}.{suffix}"
    path.write_bytes(content)
    return path


def marker(offset, kind):
    record = Record(struct.pack(">hi", 0, 5), struct.pack(">hh", 0, kind), TIME)
    return batch([record], base_offset=offset, attributes=TRANSACTIONAL | CONTROL, producer_id=7, producer_epoch=1)


def every_kind_of_entry():
    pair = [Record("één".encode(), b"k", TIME), Record(None, None, TIME + 1)]
    old = [record_set(magic, pair, codec) for magic in (0, 1) for codec in ("none", "gzip", "snappy", "lz4")]
    odd = Record(b"nul\0 bad\xff", b"", TIME, [(b"a", b"1"), (b"b", None)])
    producer = {"producer_id": 7, "producer_epoch": 1, "base_sequence": 2**31 - 1}
    return b"".join(
        [
            *old,
            *(batch([*pair, odd], codec, base_offset=BASE) for codec in ("none", "gzip", "snappy", "lz4", "zstd")),
            batch(pair, base_offset=103, attributes=TRANSACTIONAL, **producer),
            marker(105, 0),
            marker(106, 1),
            batch(pair, base_offset=107, attributes=LOG_APPEND_TIME | DELETE_HORIZON, max_timestamp=TIME + 9),
            batch([], base_offset=109, last_offset_delta=4, **producer),
        ]
    )


def snapshot():
    entries = [(7, 1, 0, 104, 1, TIME, 5, 103), (8, 0, -1, -1, 0, TIME, 2, -1)]
    body = struct.pack(">i", len(entries)) + b"".join(struct.pack(">qhiqiqiq", *entry) for entry in entries)
    return struct.pack(">hI", 1, crc32c(body)) + body


def offset_index(*entries):
    return b"".join(struct.pack(">ii", *entry) for entry in entries)


def time_index(*entries):
    return b"".join(struct.pack(">qi", *entry) for entry in entries)


BATCHES = [batch([Record(b"v%d" % n, b"k", TIME + n)], base_offset=BASE + n) for n in range(3)]
SIZE = len(BATCHES[0])


@pytest.fixture
def segment(tmp_path):
    contents = {
        "log": b"".join(BATCHES),
        "index": offset_index((1, SIZE), (2, 2 * SIZE)),
        "timeindex": time_index((TIME + 1, 1), (TIME + 2, 2)),
        "txnindex": struct.pack(">hqqqq", 0, 7, 103, 105, 106),
        "snapshot": snapshot(),
    }
    return {suffix: write(tmp_path, suffix, content) for suffix, content in contents.items()}


@pytest.fixture
def mixed_log(tmp_path):
    (tmp_path / "mixed").mkdir()
    return write(tmp_path / "mixed", "log", every_kind_of_entry() + BATCHES[0][:30])


@pytest.mark.parametrize(
    "flags",
    [
        "--print-data-log",
        pytest.param("--verify-index-only", marks=pytest.mark.full),
        pytest.param("--deep-iteration --index-sanity-check --max-bytes 700", marks=pytest.mark.full),
        pytest.param("--print-data-log --skip-record-metadata", marks=pytest.mark.full),
    ],
)
def test_every_kind_of_file_and_entry_is_shown_as_kafka_shows_it(kafka, segment, mixed_log, flags):
    assert_same_as_kafkas(kafka, *segment.values(), mixed_log, flags=flags.split())


def log_of(folder, pairs):
    return write(folder, "log", batch([Record(value, key, TIME) for key, value in pairs], base_offset=BASE))


@pytest.mark.full
@pytest.mark.parametrize(
    ("flags", "pairs"),
    [
        (["--offsets-decoder"], offsets_records()),
        (["--transaction-log-decoder"], transaction_records()),
        (
            [
                f"--{part}-decoder-class=org.apache.kafka.tools.api.{name}Decoder"
                for part, name in [("key", "Integer"), ("value", "Long")]
            ],
            [(struct.pack(">i", -2), struct.pack(">q", 2**40))],
        ),
    ],
    ids=["offsets", "transactions", "numbers"],
)
def test_decoders_print_what_kafkas_print(kafka, tmp_path, flags, pairs):
    assert_same_as_kafkas(kafka, log_of(tmp_path, pairs), flags=flags)


@pytest.mark.full
def test_the_files_that_a_kafka_broker_wrote_are_shown_as_kafka_shows_them(make_cluster, kafka):
    cluster = make_cluster([kafka], QUICK_GROUPS)
    topic = cluster.create_topic(config={"index.interval.bytes": 1, "segment.bytes": 400})
    producer = confluent_kafka.Producer({"bootstrap.servers": cluster.bootstrap, "transactional.id": "payments"})
    producer.init_transactions(60)
    for end in (producer.abort_transaction, producer.commit_transaction) * 2:
        producer.begin_transaction()
        producer.produce(topic.name, "value", headers={"trace": "1"})
        producer.flush(60)
        end(60)
    flags = ["--broker-list", cluster.bootstrap, "--topic", topic.name, "--messages", 4, "--timeout", 60_000]
    TOOLS.run("kafka-consumer-perf-test", *flags)
    cluster.broker.stop()

    logs = cluster.broker.partition_directory(topic.name).parent
    for pattern, flag in {
        f"{topic.name}-0/0*": "--print-data-log",
        "__consumer_offsets-*/*.log": "--offsets-decoder",
        "__transaction_state-*/*.log": "--transaction-log-decoder",
    }.items():
        assert " payload: " in assert_same_as_kafkas(kafka, *sorted(logs.glob(pattern)), flags=[flag])


def test_a_record_that_does_not_decode_is_named_and_the_next_is_shown(tmp_path):
    key, value = offsets_records()[3]
    log = log_of(tmp_path, [(key, value[:5]), (None, value), (key, value)])
    lines = dump(log, flags=["--offsets-decoder", "--skip-record-metadata"]).stdout.splitlines()[3:]
    assert lines[0].startswith("| key: Error at offset 100, skipping. In its value, offset ")
    assert lines[1] == "| key: Error at offset 101, skipping. Its key is missing"
    assert lines[2].endswith(f'"data":{{"offset":5,"leaderEpoch":-1,"metadata":"m\\n","commitTimestamp":{TIME}}}}}')


def test_a_transactions_state_is_decoded(tmp_path):
    printed = dump(log_of(tmp_path, transaction_records()), flags=["--transaction-log-decoder"]).stdout
    assert "transactionalId=payments payload: producerId:7,producerEpoch:0,state=Ongoing,partitions=[t-3]," in printed


def test_json_holds_the_same_rows(segment):
    rows = json.loads(dump(*segment.values(), flags=["--json", "--print-data-log"]).stdout)
    of_type = {kind: [row for row in rows if row["type"] == kind] for kind in {row["type"] for row in rows}}
    assert [row["path"] for row in of_type["file"]] == [str(path) for path in segment.values()]
    assert [(row["position"], row["is_valid"]) for row in of_type["batch"]] == [(n * SIZE, True) for n in range(3)]
    assert [(row["offset"], row["timestamp"], row["payload"]) for row in of_type["record"]] == [
        (BASE + n, TIME + n, f"v{n}") for n in range(3)
    ]
    assert [row["current_txn_first_offset"] for row in of_type["producer"]] == [103, None]


def test_the_zeros_that_pad_an_active_index_are_no_entries(segment):
    segment["index"].write_bytes(bytes(800))
    segment["timeindex"].write_bytes(time_index((TIME + 1, 1)) + bytes(1200))
    result = dump(segment["index"], segment["timeindex"])
    assert result.stdout.splitlines()[1::2] == [f"{segment['index']} is empty.", f"timestamp: {TIME + 1} offset: 101"]
    assert result.stderr == ""
    assert "passed sanity check" in dump(segment["timeindex"], flags=["--index-sanity-check"]).stdout


@pytest.mark.parametrize(
    ("suffix", "content", "flag", "status", "message"),
    [
        ("log", BATCHES[0] + bytes(99), "", 1, f"has no batch at position {SIZE}"),
        ("log", BATCHES[0] + batch([b"x"], "gzip", payload=b"junk"), "--deep-iteration", 1, f"position {SIZE}"),
        ("log", BATCHES[0] + BATCHES[2], "--deep-iteration", 0, "100 is followed by 102"),
        ("index", offset_index((1, 2 * SIZE)), "", 0, "Index offset: 101, log offset: 102"),
        ("index", offset_index((1, 9999)), "", 1, "no batch at position 9999"),
        ("index", offset_index((2, SIZE), (1, SIZE)), "--index-sanity-check", 1, "entry at byte 8 is out of order"),
        ("index", bytes(5), "--index-sanity-check", 1, "5 bytes are not a multiple of 8"),
        ("timeindex", time_index((5, 1)), "", 0, f"Index timestamp: 5, log timestamp: {TIME + 1}"),
        ("timeindex", time_index((5, 9)), "", 0, "Indexed offset: 109, found log offset: -1"),
        ("timeindex", time_index((TIME + 2, 2), (TIME + 1, 1)), "", 0, "Found out of order timestamp"),
        ("txnindex", bytes(34) + b"\0\7" + bytes(32), "", 1, "entry at byte 34 has the unknown version 7"),
        ("txnindex", bytes(40), "", 0, "6 bytes follow byte 34"),
        ("snapshot", snapshot()[:-1] + b"?", "", 0, "checksum is wrong"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named_with_its_file_and_place(segment, suffix, content, flag, status, message):
    segment[suffix].write_bytes(content)
    result = dump(segment[suffix], flags=flag.split(), check=False)
    assert result.returncode == status
    assert message in result.stderr
    assert str(segment[suffix]) in result.stderr


def test_a_wrong_checksum_marks_only_its_batch(segment):
    segment["log"].write_bytes(BATCHES[0] + BATCHES[1].replace(b"v1", b"V1") + BATCHES[2])
    assert [line.split()[-1] for line in dump(segment["log"]).stdout.splitlines()[2:]] == ["true", "false", "true"]


def test_a_dump_that_does_not_fit_its_disk_fails(segment, cleanup):
    with open("/dev/full", "wb") as full:
        process = launch(cleanup, "kafka-dump-log", "--files", segment["log"], stdout=full)
    assert b"did not take all of the output" in process.communicate(timeout=60)[1]
    assert process.returncode == 1


def test_files_that_cannot_be_used_do_not_hide_the_rest(segment, tmp_path):
    renamed = tmp_path / "copy.log"
    renamed.write_bytes(BATCHES[0])
    result = dump(tmp_path / "7.log", renamed, tmp_path, tmp_path / "notes", segment["index"], check=False)
    assert result.returncode == 1
    for cause in ("7.log: No such file", "does not start with its base offset", "is a folder", "Ignoring unknown file"):
        assert cause in result.stderr
    assert result.stdout.endswith(f"offset: 102 position: {2 * SIZE}\n")


@pytest.mark.parametrize(
    ("flag", "message"), [("--cluster-metadata-decoder", "KRaft"), ("--value-decoder-class=my.Avro", "my.Avro")]
)
def test_a_decoder_that_needs_java_is_refused(segment, flag, message):
    result = dump(segment["log"], flags=[flag], check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr


@pytest.mark.parametrize("flag", ["--print-data-log", "--offsets-decoder", "--transaction-log-decoder"])
def test_no_damage_keeps_a_file_from_being_reported(segment, tmp_path, flag):
    chance = random.Random(flag)
    internal = log_of(tmp_path, offsets_records() + transaction_records()).read_bytes()
    sound = {suffix: path.read_bytes() for suffix, path in segment.items()} | {"log": internal + every_kind_of_entry()}
    paths = []
    for number in range(40):
        (tmp_path / str(number)).mkdir()
        for suffix, content in sound.items():
            damaged = bytearray(content)
            for _ in range(1 + len(content) // 300):
                damaged[chance.randrange(len(damaged))] = chance.choice([0, 0x7F, 0x80, 0xFF, chance.randrange(256)])
            paths.append(write(tmp_path / str(number), suffix, damaged))
    rows = json.loads(dump(*paths, flags=[flag, "--json"], check=False).stdout)
    assert sum(row["type"] == "file" for row in rows) == len(paths)
