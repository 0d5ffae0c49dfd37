"""One connection's requests are served in order, and no client can hold up another."""

import contextlib
import signal
import socket
import struct
from pathlib import Path

import pytest

from rig.connection import Connection, framed
from rig.errors import Error
from rig.records import batch, read_records
from rig.topic import LATEST, fetch_request, list_offsets_request, produce_request
from rig.waiting import wait_until
from rig.wire import APIS, Codec

LONG_POLL = {"max_wait_ms": 600_000, "min_bytes": 1}


def written(answer):
    result = answer.responses[0].partition_responses[0]
    return result.error_code, result.base_offset


def fetched(answer):
    return [record.value for record in read_records(answer.responses[0].partitions[0].records)]


def test_a_client_from_the_future_is_told_which_versions_to_try(cluster):
    api = APIS["ApiVersions"]
    with cluster.broker.connect() as connection:
        connection.socket.sendall(framed(struct.pack(">hhih", api.key, 99, 5, -1) + b"\0fields not yet invented"))
        correlation_id, answer = Codec(api, 0).decode_response(connection.receive_frame())
        assert (correlation_id, answer.error_code) == (5, Error.UNSUPPORTED_VERSION)
        assert answer.api_keys == [{"api_key": api.key, "min_version": 0, "max_version": api.versions[-1]}]
        assert connection.call("ApiVersions", 0).error_code == Error.NONE


def test_a_client_that_probes_with_two_requests_at_once_gets_both_answers(cluster):
    with cluster.broker.connect() as connection:
        connection.socket.sendall(connection.encode("ApiVersions", 0) + connection.encode("Metadata", 0))
        assert {api.min_version for api in connection.receive().api_keys} == {0}
        assert connection.receive().brokers[0].port == cluster.broker.port


def test_the_signal_of_a_broken_connection_does_not_end_the_broker(cluster):
    cluster.broker.signal(signal.SIGPIPE)

    assert cluster.broker.call("ApiVersions", 0).error_code == Error.NONE


def test_a_request_may_arrive_a_byte_at_a_time(cluster):
    topic = cluster.create_topic()
    with cluster.broker.connect() as connection:
        for byte in connection.encode("Produce", 9, **produce_request(topic.name, batch([b"patience"]))):
            connection.socket.sendall(bytes([byte]))
        assert written(connection.receive()) == (Error.NONE, 0)


@pytest.mark.threads
def test_pipelined_requests_are_applied_and_answered_in_order(cluster):
    topic = cluster.create_topic()
    values = [b"%d" % number * (40_000 if number % 50 == 7 else 1) for number in range(300)]
    acks = [(-1, 1, 0)[number % 3] for number in range(300)]
    with cluster.broker.connect() as connection:
        frames = [
            connection.encode("Produce", 9, **produce_request(topic.name, batch([value]), acks=wanted))
            for value, wanted in zip(values, acks, strict=True)
        ]
        frames.append(connection.encode("ListOffsets", 5, **list_offsets_request(topic.name, LATEST)))
        connection.socket.sendall(b"".join(frames))
        for offset in range(300):
            assert acks[offset] == 0 or written(connection.receive()) == (Error.NONE, offset)
        assert connection.receive().topics[0].partitions[0].offset == 300
    assert topic.values() == values


@pytest.mark.threads
@pytest.mark.odradek_only
def test_writes_go_on_while_earlier_ones_wait_for_a_follower_and_are_answered_in_order(make_cluster):
    cluster = make_cluster(2, {"zookeeper.session.timeout.ms": 60_000})
    leader = cluster.controller()
    follower = cluster.brokers[1 - leader.id]
    replicated = cluster.create_topic(assignment=[[leader.id, follower.id]])
    local = cluster.create_topic(assignment=[[leader.id]])
    replicated.write([b"first"])
    follower.pause()
    with leader.connect() as connection:
        for _ in range(10):
            for topic in (replicated, local):
                connection.send("Produce", 9, **produce_request(topic.name, batch([b"value"])))
        connection.send("ListOffsets", 5, **list_offsets_request(replicated.name, LATEST))
        wait_until(lambda: local.offset_at(LATEST) == 10, "the last write to be appended")
        assert connection.stays_silent(0)

        follower.resume()
        for offset in range(10):
            assert [written(connection.receive()) for _ in range(2)] == [(0, offset + 1), (0, offset)]
        assert connection.receive().topics[0].partitions[0].offset == 11


def test_nothing_is_taken_up_behind_a_waiting_write_to_very_many_partitions(make_cluster):
    cluster = make_cluster(2, {"zookeeper.session.timeout.ms": 60_000})
    leader = cluster.controller()
    follower = cluster.brokers[1 - leader.id]
    stamped = {"message.timestamp.type": "LogAppendTime"}
    topic = cluster.create_topic(assignment=[[leader.id, follower.id]], config=stamped)
    topic.write([b"first"])
    follower.pause()
    large = produce_request(topic.name, batch([b"value"]), timeout_ms=500)
    large["topic_data"][0]["partition_data"] += [{"index": 1, "records": b""}] * 20_000
    with leader.connect() as connection:
        small = produce_request(topic.name, batch([b"value"]), acks=1)
        connection.socket.sendall(connection.encode("Produce", 9, **large) + connection.encode("Produce", 9, **small))
        assert written(connection.receive())[0] == Error.REQUEST_TIMED_OUT
        assert written(connection.receive()) == (0, 2)
    follower.resume()
    wait_until(lambda: topic.offset_at(LATEST) == 3, "both writes to be replicated")
    _, waited, held_back = topic.batches_on(leader)
    assert held_back.max_timestamp - waited.max_timestamp >= large["timeout_ms"] - 1


@pytest.mark.threads
def test_one_write_ends_every_long_poll(cluster, cleanup):
    topic = cluster.create_topic()
    readers = [cleanup.enter_context(cluster.broker.connect()) for _ in range(20)]
    for offset in range(5):
        for reader in readers:
            reader.send("Fetch", 11, **fetch_request(topic.name, offset, **LONG_POLL))
        assert readers[0].stays_silent(0.02)
        topic.write([b"%d" % offset])
        assert [fetched(reader.receive()) for reader in readers] == [[b"%d" % offset]] * len(readers)


def test_deleting_the_topic_ends_a_long_poll(cluster):
    topic = cluster.create_topic()
    with cluster.broker.connect() as reader:
        reader.send("Fetch", 11, **fetch_request(topic.name, **LONG_POLL))
        assert reader.stays_silent(0.05)
        topic.delete()
        error = reader.receive().responses[0].partitions[0].error_code
        assert error in (Error.NOT_LEADER_OR_FOLLOWER, Error.UNKNOWN_TOPIC_OR_PARTITION)


@pytest.mark.threads
@pytest.mark.odradek_only
@pytest.mark.parametrize("ending", ["close", "reset", "close with a request unread"])
def test_a_hang_up_ends_a_long_poll_and_frees_its_thread(cluster, ending):
    def threads():
        return {task.name for task in Path(f"/proc/{cluster.broker.process.pid}/task").iterdir()}

    topic = cluster.create_topic()
    before = threads()
    with contextlib.ExitStack() as readers:
        for _ in range(10):
            reader = readers.enter_context(cluster.broker.connect())
            reader.call("ApiVersions", 0)
            reader.send("Fetch", 11, **fetch_request(topic.name, session_epoch=0, **LONG_POLL))
            if ending == "reset":
                reader.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            if ending == "close with a request unread":
                reader.send("Fetch", 11, **fetch_request(topic.name, **LONG_POLL))
        assert reader.stays_silent(0.05)
        serving = threads() - before
        assert len(serving) >= 10
    wait_until(lambda: not serving & threads(), "the connections' threads to end")
    assert topic.write([b"nobody is waiting"]) == 0


@pytest.mark.threads
def test_clients_that_stop_reading_or_writing_stall_nobody_else(make_cluster, cleanup):
    cluster = make_cluster(1, {"log.segment.delete.delay.ms": 0})
    topic = cluster.create_topic()
    values = [bytes([number]) * 900_000 for number in range(16)]
    for value in values:
        topic.write([value])
    everything = fetch_request(topic.name)
    everything["topics"][0]["partitions"][0]["partition_max_bytes"] = 1 << 30

    readers = [cleanup.enter_context(cluster.broker.connect()) for _ in range(4)]
    for reader, version in zip(readers, (11, 11, 3, 3), strict=True):
        reader.send("Fetch", version, **everything)
        assert not reader.stays_silent(60)
    writer = cleanup.enter_context(cluster.broker.connect())
    writer.socket.sendall(writer.encode("Produce", 9, **produce_request(topic.name, batch(values[:1])))[:-1])

    assert topic.write([b"more"]) == len(values)
    assert topic.values() == [*values, b"more"]
    topic.delete()
    assert cluster.create_topic(topic.name).write([b"anew"]) == 0
    if cluster.broker.distribution.is_odradek:
        assert fetched(readers[0].receive()) == values, "an answer under way outlives its files"
    cluster.broker.stop()


def test_each_listener_is_told_its_own_addresses(make_cluster):
    cluster = make_cluster(start=False)
    broker = cluster.broker
    other_port = broker.reserve_port()
    broker.settings |= {
        "listeners": f"PLAINTEXT://{broker.address},OUTSIDE://127.0.0.1:{other_port}",
        "advertised.listeners": f"PLAINTEXT://{broker.address},OUTSIDE://localhost:{other_port}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,OUTSIDE:PLAINTEXT",
    }
    cluster.start()
    for host, port in [("127.0.0.1", broker.port), ("localhost", other_port)]:
        with Connection(port) as connection:
            for api in ("Metadata", "DescribeCluster"):
                assert [(each.host, each.port) for each in connection.call(api).brokers] == [(host, port)]
