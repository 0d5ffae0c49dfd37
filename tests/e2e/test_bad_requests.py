"""Bad frames, batches and names are refused with their cause, and harm nothing."""

import contextlib
import random
import re
import struct
import uuid

import pytest

from rig.cluster import unique_name
from rig.compression import CODECS, compress, raw_snappy
from rig.connection import framed
from rig.errors import Error
from rig.records import Record, batch, encode_record, message, record_set
from rig.topic import LATEST
from rig.wire import APIS, NUMBERS, Codec, unsigned_varint

pytestmark = pytest.mark.odradek_only

MIB = 1 << 20
HUGE = 2**31 - 1
LOG_LINES_IN_A_WINDOW = 20
ILLEGAL_NAMES = ["", ".", "..", "../escaped", "a/b", "a b", "a\0b", "a\nERROR forged", "ü", "x" * 250]


def request(key, version, body=b""):
    return framed(struct.pack(">hhih", key, version, 1, -1) + body)


MALFORMED = {
    struct.pack(">i", -1): "a frame claims -1 bytes",
    struct.pack(">i", 100 * MIB + 1): "claims 104857601 bytes, but socket.request.max.bytes is 104857600",
    b"GET / HTTP/1.1\r\n\r\n": "socket.request.max.bytes",
    b"\x16\x03\x01\x02\x00\x01": "seems to speak TLS",
    framed(b""): "the header runs past the end of the frame",
    framed(struct.pack(">hhih", 3, 0, 1, 500)): "the header runs past the end of the frame",
    request(999, 0): "key 999",
    request(-1, 0): "key -1",
    request(3, 99, b"\0"): "Metadata is served at versions 0 to 12, not 99",
    request(3, -1): "not -1",
    request(3, 1): "(Metadata v1) is malformed: topics runs past the end",
    request(3, 0, struct.pack(">i", -1)): "topics is null",
    request(3, 1, struct.pack(">i", HUGE)): "topics counts more items than the frame can hold",
    request(3, 9, b"\0" + unsigned_varint(HUGE)): "topics counts more items than the frame can hold",
    request(3, 9, b"\0" + b"\xff" * 9): "varint of more than five bytes",
    request(3, 1, struct.pack(">ih", 1, 30_000)): "name runs past the end",
    request(0, 2, struct.pack(">hiihiii", 1, 0, 1, 0, 1, 0, HUGE)): "records runs past the end",
    request(3, 1, struct.pack(">i", 3_000_000) + bytes(6_000_000)): "64 MiB once decoded",
}


def is_refused(broker, data):
    """Returns the address that the broker saw."""
    with broker.connect() as connection:
        connection.socket.sendall(data)
        assert connection.is_closed_by_broker(), data[:60]
        return "{}:{}".format(*connection.socket.getsockname())


def test_a_malformed_frame_closes_its_connection_with_one_line_that_names_peer_and_cause(make_cluster):
    broker = make_cluster().broker
    with broker.connect() as bystander:
        for data, cause in MALFORMED.items():
            peer = is_refused(broker, data)
            (line,) = (line for line in broker.output().splitlines() if peer in line)
            assert cause in line
        assert bystander.call("Metadata").brokers


def test_a_flood_of_malformed_frames_does_not_flood_the_log(make_cluster):
    broker = make_cluster().broker
    for _ in range(300):
        is_refused(broker, request(999, 0))
    assert LOG_LINES_IN_A_WINDOW <= broker.output().count("key 999") <= 5 * LOG_LINES_IN_A_WINDOW


def test_requests_before_a_malformed_one_are_answered(cluster):
    with cluster.broker.connect() as connection:
        connection.socket.sendall(connection.encode("Metadata", 1) + request(3, 1))
        assert connection.receive().brokers
        assert connection.is_closed_by_broker()


def test_a_frame_may_be_as_large_as_the_limit_and_no_larger(make_cluster):
    limit = 300_000
    broker = make_cluster(1, {"socket.request.max.bytes": limit}).broker
    with broker.connect() as connection:
        payload = connection.encode("Metadata", 1)[4:]
        connection.socket.sendall(framed(payload.ljust(limit, b"\0")))
        assert connection.receive().brokers
    is_refused(broker, struct.pack(">i", limit + 1))


def test_a_length_reserves_no_memory_for_bytes_that_have_not_come(make_cluster, cleanup):
    broker = make_cluster().broker
    connections = [cleanup.enter_context(broker.connect()) for _ in range(20)]
    for connection in connections:
        connection.call("ApiVersions", 0)
    before = broker.memory_mib("VmSize")
    for connection in connections:
        connection.socket.sendall(connection.encode("ApiVersions", 0) + struct.pack(">i", 100 * MIB) + bytes(1000))
        connection.receive()
    assert connections[-1].stays_silent(0.2)
    assert broker.memory_mib("VmSize") - before < 50


def test_every_request_cut_short_is_refused(cluster):
    for key, newest in cluster.broker.connect().newest_versions.items():
        (api,) = (api for api in APIS.values() if api.key == key)
        for version in range(newest + 1):
            is_refused(cluster.broker, framed(Codec(api, version).encode_request({})[:-1]))


class Extremes(Codec):
    """Well-formed requests about a real topic, whose values are at the edges of their types."""

    def __init__(self, api, version, topic):
        super().__init__(APIS[api], version)
        self.random = random.Random(f"{api} {version}")
        self.choices = {
            "bool": [False, True],
            "string": [topic.name] * 12 + ["retention.ms", "0", "x" * 32_767, b"\xff\xfe", *ILLEGAL_NAMES[:4]],
            "uuid": [topic.id(), topic.id(), uuid.UUID(int=0), uuid.UUID(int=1)],
            "records": [b"", b"noise" * 20, *(record_set(magic, [b"value"], "gzip") for magic in range(3))],
        }

    def item(self, type_name):
        if type_name in self.choices:
            return self.random.choice(self.choices[type_name])
        if type_name in NUMBERS:
            limit = 1 << 8 * struct.calcsize(NUMBERS[type_name]) - 1
            return self.random.choice([0, 0, 0, 0, 1, 1, -1, -1, -2, 2, limit - 1, -limit])
        return {field.name: self.value(field) for field in self.fields(type_name)}

    def value(self, field):
        if field.name in ("timeout_ms", "max_wait_ms"):
            return self.random.choice([-HUGE, 0, 1])
        if self.version in field.nullable and self.random.random() < 0.3:
            return None
        if field.is_array:
            return [self.item(field.type) for _ in range(self.random.choice([0, 1, 1, 2, 3]))]
        return self.item(field.type)


def test_extreme_values_in_requests_harm_nothing(make_cluster):
    cluster = make_cluster()
    topic = cluster.create_topic("target", partitions=2)
    topic.write([b"kept"])
    apis = ["Produce", "Fetch", "ListOffsets", "OffsetForLeaderEpoch", "Metadata", "InitProducerId", "CreateTopics"]
    apis += ["CreatePartitions", "DescribeConfigs", "DescribeCluster", "ElectLeaders", "AlterPartition"]
    apis += ["AlterPartitionReassignments", "ListPartitionReassignments", "AllocateProducerIds"]
    for api in apis:
        for version in APIS[api].versions:
            extremes = Extremes(api, version, topic)
            with cluster.broker.connect() as connection:
                for _ in range(25):
                    body = extremes.item(f"{api}Request")
                    if body.get("acks") != 0:
                        connection.socket.sendall(framed(extremes.encode_request(body)))
                        assert connection.receive_frame()
    assert topic.values()[0] == b"kept"


def test_a_corrupt_batch_is_refused_and_nothing_is_written(cluster):
    topic = cluster.create_topic()
    good = batch([b"one", b"two"])
    first_checked_byte = 17
    for position in range(first_checked_byte, len(good)):
        damaged = bytearray(good)
        damaged[position] ^= 0x40
        assert topic.produce(bytes(damaged)).error_code == Error.CORRUPT_MESSAGE, position
    assert topic.batches_on(cluster.broker) == []
    assert topic.produce(good).base_offset == 0


def bomb(codec):
    """Pieces of a MiB each, since no codec minds being joined."""
    piece = compress(codec, bytes(MIB))
    if codec == "snappy":
        return piece + piece[16:] * 128
    return compress(codec, bytes(129 * MIB)) if codec == "lz4" else piece * 129


@pytest.mark.parametrize("codec", CODECS[1:])
def test_a_decompression_bomb_is_refused_with_the_limit(cluster, codec):
    topic = cluster.create_topic(config={"max.message.bytes": 10 * MIB})
    payloads = [bomb(codec)]
    if codec == "snappy":
        payloads.append(unsigned_varint(HUGE) + raw_snappy(b"a lie about its size")[1:])
    answers = [topic.produce(batch([b"value"], codec, payload=payload)) for payload in payloads]
    assert answers[0].error_code == Error.MESSAGE_TOO_LARGE
    assert "128 MiB" in answers[0].error_message
    assert answers[-1].error_code != Error.NONE
    if codec != "zstd":
        wrapper = message(1, Record(payloads[0]), CODECS.index(codec))
        assert topic.produce(wrapper, version=2).error_code == Error.MESSAGE_TOO_LARGE
    assert topic.batches_on(cluster.broker) == []
    assert topic.write([b"value"], codec=codec) == 0


def produce_repeatedly(topic, records, times):
    """In one request."""
    topic_data = [{"name": topic.name, "partition_data": [{"index": 0, "records": records}] * times}]
    (answer,) = topic.leader().call("Produce", acks=1, topic_data=topic_data).responses
    return answer.partition_responses


def test_a_small_request_cannot_have_countless_faulty_records_explained(cluster):
    topic = cluster.create_topic(config={"cleanup.policy": "compact"})
    count = 6000
    payload = compress("zstd", encode_record(Record(b"no key")) * count)
    keyless = batch([b"no key"], "zstd", payload=payload, count=count, last_offset_delta=count - 1)
    answers = produce_repeatedly(topic, keyless, 4)
    assert [answer.error_code for answer in answers] == [Error.INVALID_RECORD] * 4
    assert [len(answer.record_errors) for answer in answers] == [count, count, 0, 0]


def test_batches_that_grow_when_stored_do_not_pile_up_in_memory(make_cluster):
    cluster = make_cluster()
    topic = cluster.create_topic(config={"compression.type": "uncompressed"})
    before = cluster.broker.memory_mib("VmHWM")
    answers = produce_repeatedly(topic, batch([bytes(900_000)], "zstd"), 100)
    assert [answer.base_offset for answer in answers] == list(range(100))
    assert cluster.broker.memory_mib("VmHWM") - before < 40


def test_a_small_request_cannot_have_countless_segments_listed(cluster):
    topic = cluster.create_topic(config={"segment.bytes": 100})
    produce_repeatedly(topic, batch([b"value"]), 99)
    wanted = {"partition_index": 0, "timestamp": LATEST, "max_num_offsets": HUGE}
    request = {"replica_id": -1, "topics": [{"name": topic.name, "partitions": [wanted] * 10_001}]}
    *_, last_listed, refused = cluster.broker.call("ListOffsets", 0, **request).topics[0].partitions
    assert last_listed.old_style_offsets == list(range(99, -1, -1))
    assert (refused.error_code, refused.old_style_offsets) == (Error.INVALID_REQUEST, [])


def test_a_gap_in_a_producers_sequence_is_named_in_the_log(make_cluster):
    cluster = make_cluster()
    topic = cluster.create_topic()
    codes = [
        topic.produce(batch([b"value"], producer_id=7, producer_epoch=0, base_sequence=sequence)).error_code
        for sequence in (0, 5)
    ]
    assert codes == [Error.NONE, Error.OUT_OF_ORDER_SEQUENCE_NUMBER]
    assert re.search(f"producer 7 .*{topic.name}-0: 5 ", cluster.broker.output())


@contextlib.contextmanager
def nothing_written(cluster):
    def everything():
        folders = [path for path in cluster.home.rglob("*") if path.is_dir()]
        return sorted(folders), [
            sorted(cluster.znodes.get_children(f"/{each}/topics")) for each in ("brokers", "config")
        ]

    before = everything()
    yield
    assert everything() == before
    assert not re.search("^ERROR forged", cluster.broker.output(), re.MULTILINE)


def test_an_illegal_topic_name_from_a_client_writes_nothing(make_cluster):
    cluster = make_cluster()
    with nothing_written(cluster):
        for name in [*ILLEGAL_NAMES, "x" * 32_767]:
            wanted = {"name": name, "num_partitions": 1, "replication_factor": 1}
            for api, topic in [("CreateTopics", wanted), ("Metadata", {"name": name})]:
                assert cluster.broker.call(api, topics=[topic]).topics[0].error_code == Error.INVALID_TOPIC_EXCEPTION


def test_an_illegal_partition_from_a_controller_writes_nothing(make_cluster):
    cluster = make_cluster()
    kept = cluster.create_topic()
    kept.write([b"kept"])
    epoch = cluster.read_znode("/controller_epoch")
    with nothing_written(cluster):
        for name, index in [*((name, 0) for name in [*ILLEGAL_NAMES, f"../data/{kept.name}"]), ("legal", -1)]:
            state = {"topic_name": name, "partition_index": index, "isr": [0], "replicas": [0]}
            order = {"controller_epoch": epoch, "ungrouped_partition_states": [state]}
            (result,) = cluster.broker.call("LeaderAndIsr", 1, **order).partition_errors
            assert result.error_code == Error.INVALID_TOPIC_EXCEPTION, name
            cluster.broker.call("UpdateMetadata", 0, **order, live_brokers=[{"v0_host": "127.0.0.1"}])
            doomed = [{"topic_name": name, "partition_index": index}]
            cluster.broker.call(
                "StopReplica", 0, controller_epoch=epoch, delete_partitions=True, ungrouped_partitions=doomed
            )
    assert [each.name for each in cluster.broker.call("Metadata", 1, topics=None).topics] == [kept.name]
    assert kept.values() == [b"kept"]


def test_an_illegal_topic_in_zookeeper_is_named_in_the_log_and_left_alone(make_cluster):
    cluster = make_cluster()
    znodes = {name: {"0": [0]} for name in ("a b", "ü", "x" * 250)} | {"absurd": {str(HUGE): [0]}, "minus": {"-1": [0]}}
    for name, partitions in znodes.items():
        cluster.write_znode(f"/brokers/topics/{name}", {"version": 1, "partitions": partitions})
    for _ in ("as they appear", "as a new controller finds them"):
        for name in znodes:
            cluster.broker.wait_for_output(name[:200])
        assert cluster.create_topic().offset_at(LATEST) == 0
        assert [path.name for path in cluster.broker.data.glob("*/") if not path.name.startswith("topic-")] == []
        cluster.broker.restart()


def test_an_absurd_partition_count_is_refused(make_cluster):
    cluster = make_cluster()
    topic = cluster.create_topic()
    with nothing_written(cluster):
        for count in (100_001, HUGE):
            wanted = {"name": unique_name(), "num_partitions": count, "replication_factor": 1}
            (created,) = cluster.broker.call("CreateTopics", topics=[wanted]).topics
            growth = {"name": topic.name, "count": count, "assignments": None}
            (grown,) = cluster.broker.call("CreatePartitions", topics=[growth]).results
            for answer in (created, grown):
                assert answer.error_code == Error.INVALID_PARTITIONS
                assert "at most 100000" in answer.error_message
