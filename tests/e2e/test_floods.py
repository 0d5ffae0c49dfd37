"""Clients that stall, never read or send bombs, in any number, exhaust nothing and starve nobody."""

import contextlib
import os
import resource
import socket
import struct
import time
from pathlib import Path

import pytest

from rig.compression import compress
from rig.errors import Error
from rig.records import batch
from rig.topic import Topic, fetch_request, produce_request
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only

KIB, MIB = 1 << 10, 1 << 20
STALLED = "it has stalled with memory that others need (queued.max.request.bytes)"
BATCH_OF_1_MB = [bytes(1_000_000)]


def bomb():
    return batch([b"value"], "zstd", payload=compress("zstd", bytes(MIB)) * 129)


def start_of_frame(size, sent):
    return struct.pack(">i", size) + bytes(sent)


def fetch_of_everything(topic, partitions=1):
    request = fetch_request(topic.name)
    (asked,) = request["topics"][0]["partitions"]
    request["topics"][0]["partitions"] = [
        {**asked, "partition": number, "partition_max_bytes": 8 * MIB} for number in range(partitions)
    ]
    return request


class Crowd:
    """Connections that each send what the kernel will take of some bytes, and read nothing."""

    def __init__(self, broker, cleanup):
        self._broker, self._cleanup = broker, cleanup
        self._unsent = {}

    def join(self, count, data=b""):
        for _ in range(count):
            member = self._cleanup.enter_context(socket.socket())
            for option in (socket.SO_RCVBUF, socket.SO_SNDBUF):
                member.setsockopt(socket.SOL_SOCKET, option, 32 * KIB)
            member.connect(("127.0.0.1", self._broker.port))
            member.setblocking(False)
            self._unsent[member] = memoryview(data)

    def push(self):
        """Returns whether any had more to send, and could."""
        has_moved = False
        for member, rest in self._unsent.items():
            with contextlib.suppress(BlockingIOError, ConnectionError):
                if rest:
                    self._unsent[member] = rest[member.send(rest) :]
                    has_moved = True
        return has_moved

    def push_all(self):
        while self.push():
            pass


def encoded(broker, api, version, **body):
    with broker.connect() as connection:
        return connection.encode(api, version, **body)


def thread_names(broker):
    names = []
    for task in Path(f"/proc/{broker.process.pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            names.append((task / "comm").read_text().strip())
    return names


def produce(connection, topic, records, partition=0):
    answer = connection.call("Produce", 9, **produce_request(topic.name, records, partition, acks=-1))
    return answer.responses[0].partition_responses[0].error_code


# ThreadSanitizer cannot hold 10,000 threads.
@pytest.mark.parametrize(
    "scale",
    [pytest.param(1, marks=pytest.mark.threads, id="200"), pytest.param(50, marks=pytest.mark.full, id="10000")],
)
def test_an_honest_client_and_replication_are_served_through_every_flood_at_once(make_cluster, cleanup, scale):
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    settings = {"socket.listen.backlog.size": 4096, "zookeeper.session.timeout.ms": 60_000}
    cluster = make_cluster(2, settings | ({"queued.max.request.bytes": 16 * MIB} if scale == 1 else {}))
    broker = cluster.brokers[0]
    honest = cluster.create_topic(assignment=[[0, 1]], config={"min.insync.replicas": 2})
    honest.wait_for_isr(cluster.brokers)
    deep = cluster.create_topic(assignment=[[0]])
    wide = cluster.create_topic(assignment=[[0]] * 50)
    for _ in range(4):
        deep.write(BATCH_OF_1_MB)
    for partition in range(50):
        wide.write([bytes(8000)], partition)

    crowd = Crowd(broker, cleanup)
    crowd.join(73 * scale)
    crowd.join(1, start_of_frame(100 * MIB, 100 * MIB - 1))
    crowd.push_all()
    crowd.join(30 * scale, start_of_frame(100 * MIB, 4))
    crowd.join(30 * scale, start_of_frame(100 * MIB, 3 * MIB))
    crowd.join(15 * scale, start_of_frame(120 * KIB, 120 * KIB - 1))
    crowd.join(30 * scale, start_of_frame(MIB, MIB - 1))
    crowd.join(2 * scale, encoded(broker, "Produce", 9, **produce_request(deep.name, bomb())))
    crowd.join(5 * scale, encoded(broker, "Fetch", 11, **fetch_of_everything(deep)) * 4)
    crowd.join(5 * scale, encoded(broker, "Fetch", 3, **fetch_of_everything(deep)) * 4)
    crowd.join(10 * scale, encoded(broker, "Fetch", 11, **fetch_of_everything(wide, 50)) * 4)
    wait_until(lambda: thread_names(broker).count("connection") > 200 * scale, "every connection to be accepted")

    written, slowest = [], 0
    for turn in range(2 * scale):
        crowd.push_all()
        for values, codec in [([b"small"], "none"), (BATCH_OF_1_MB, "none"), (BATCH_OF_1_MB, "zstd")]:
            start = time.monotonic()
            with broker.connect() as connection:
                connection.call("ApiVersions", 0)
                assert produce(connection, honest, batch(values, codec)) == Error.NONE
            slowest = max(slowest, time.monotonic() - start)
            written += values
        if turn == scale - 1:
            broker.wait_for_output(STALLED)
    assert honest.values() == written
    assert honest.batches_on(cluster.brokers[1]) == honest.batches_on(broker)

    peak = broker.memory_mib("VmHWM")
    print(f"Peak RSS {peak} MiB; the slowest of {len(written)} honest writes took {slowest:.1f} s")
    if not broker.is_sanitized():
        assert peak * MIB < 512_000_000
    broker.stop()


def test_a_client_that_trickles_a_large_frame_loses_its_memory_to_one_that_waits(make_cluster, cleanup):
    cluster = make_cluster(1, {"queued.max.request.bytes": 1})
    topic = cluster.create_topic()
    trickler, honest = (cleanup.enter_context(cluster.broker.connect()) for _ in range(2))
    trickler.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 32 * KIB)
    trickler.socket.sendall(start_of_frame(10 * MIB, MIB))
    honest.send("Produce", 9, **produce_request(topic.name, batch([bytes(140_000)])))

    trickle_until_closed(trickler)
    assert honest.receive().responses[0].partition_responses[0].error_code == Error.NONE
    assert STALLED in cluster.broker.output()


def trickle_until_closed(connection):
    for _ in range(1200):
        if not connection.stays_silent(0.05):
            break
        with contextlib.suppress(ConnectionError):
            connection.socket.sendall(b"\0")
    assert not connection.stays_silent(0)
    assert connection.is_closed_by_broker()


@pytest.mark.full
def test_a_trickled_frame_is_given_up_even_if_nobody_waits(make_cluster):
    broker = make_cluster().broker
    with broker.connect() as trickler:
        trickler.socket.sendall(start_of_frame(10 * MIB, MIB))
        trickle_until_closed(trickler)
    assert "its frame has fallen 30 s behind" in broker.output()


def test_an_unread_answer_is_kept_until_its_memory_is_needed(make_cluster, cleanup):
    cluster = make_cluster(1, {"queued.max.request.bytes": 4 * MIB})
    topic = cluster.create_topic()
    for _ in range(2):
        topic.write(BATCH_OF_1_MB)
    slow, eager = (cleanup.enter_context(cluster.broker.connect()) for _ in range(2))
    slow.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 32 * KIB)
    slow.send("Fetch", 3, **fetch_of_everything(topic))
    assert not slow.stays_silent(60)
    assert eager.stays_silent(3)
    assert STALLED not in cluster.broker.output()

    assert len(eager.call("Fetch", 3, **fetch_of_everything(topic)).responses[0].partitions[0].records) > 2_000_000
    assert STALLED in cluster.broker.output()


def test_bombs_stop_going_off_when_their_request_runs_out_of_time_or_the_broker_stops(make_cluster):
    cluster = make_cluster(1, {"request.timeout.ms": 1000})
    topic = cluster.create_topic()
    topic_data = [{"name": topic.name, "partition_data": [{"index": 0, "records": bomb()}] * 2000}]
    first, *_, last = cluster.broker.call("Produce", acks=1, topic_data=topic_data).responses[0].partition_responses
    assert (first.error_code, last.error_code) == (Error.MESSAGE_TOO_LARGE, Error.REQUEST_TIMED_OUT)
    assert "request.timeout.ms" in last.error_message

    cluster.broker.settings["request.timeout.ms"] = 3_600_000
    cluster.broker.restart()
    topic.leader()
    topic_data[0]["partition_data"].append({"index": 0, "records": batch([b"after the bombs"])})
    with cluster.broker.connect() as connection:
        connection.send("Produce", acks=1, topic_data=topic_data)
        assert connection.stays_silent(0.3)
        cluster.broker.stop()
    assert topic.batches_on(cluster.broker) == []


def with_few_threads():
    """The kernel counts threads by user, and lets root have any number."""
    if os.getuid() != 0:
        return ("unshare", "--map-current-user", "prlimit", "--nproc=160")
    rights = ("--inh-caps=+dac_override", "--ambient-caps=+dac_override")
    return ("setpriv", f"--reuid={1_000_000 + os.getpid()}", *rights, "prlimit", "--nproc=160")


@pytest.mark.parametrize(
    ("prefix", "complaint"),
    [(("prlimit", "--nofile=256"), "Too many open files"), (with_few_threads(), "Cannot start a thread for")],
    ids=["descriptors", "threads"],
)
def test_running_out_refuses_new_connections_and_harms_nothing_else(make_cluster, cleanup, prefix, complaint):
    cluster = make_cluster(3, {"socket.listen.backlog.size": 1000}, start=False)
    other, short, newcomer = cluster.brokers
    other.start()
    short.launch(prefix=prefix)
    short.wait_ready()
    newcomer.start()
    topic = cluster.create_topic(assignment=[[short.id, other.id]], config={"segment.bytes": 100})
    topic.write([b"before"])
    established = cleanup.enter_context(short.connect())
    established.call("ApiVersions", 0)

    with contextlib.ExitStack() as flood:
        crowd = Crowd(short, flood)
        idle = fetch_request(topic.name, 1, max_wait_ms=600_000, min_bytes=MIB)
        crowd.join(100, encoded(short, "Fetch", 11, **idle))
        crowd.join(140)
        crowd.push_all()
        short.wait_for_output(complaint)

        # These take new files, a wait for the follower, a fetcher's thread and a connection to its leader.
        assert [produce(established, topic, batch([b"during"])) for _ in range(40)] == [Error.NONE] * 40
        assignments = [{"partition_index": 0, "broker_ids": [newcomer.id, short.id]}]
        wanted = {"name": "followed", "num_partitions": -1, "replication_factor": -1, "assignments": assignments}
        assert other.call("CreateTopics", topics=[wanted], timeout_ms=30_000).topics[0].error_code == Error.NONE
        followed = Topic(cluster, "followed")
        with newcomer.connect() as connection:
            wait_until(lambda: produce(connection, followed, batch([b"during"])) == Error.NONE, "a replicated write")
        assert followed.batches_on(short)

    def accepts():
        with contextlib.suppress(ConnectionError):
            return short.call("ApiVersions", 0)

    wait_until(accepts, "connections to be accepted again")
    assert topic.values() == [b"before", *[b"during"] * 40]
