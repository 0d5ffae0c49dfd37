"""Bounds on system calls and allocations. Unlike times, they are the same on a busy machine."""

import contextlib
import re
import sys
import time

import pytest

from rig.cluster import Cluster
from rig.distributions import CHECKOUT, run
from rig.records import batch
from rig.topic import LATEST, fetch_request, produce_request
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only

REPEATS, TRIES = 100, 4
IDLE_SECONDS = 5
# Some machines read the clock by a call.
UNCOUNTED = "clock_gettime"


class Meter:
    def __init__(self, cluster):
        self.cluster, broker = cluster, cluster.broker
        self._trace, self._allocations, library = (broker.home / name for name in ("trace", "allocations", "count.so"))
        self._allocations.write_bytes(bytes(8))
        run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, CHECKOUT / "tests/rig/allocations.c")
        variables = [
            f"LD_PRELOAD={library}",
            f"ALLOCATIONS={self._allocations}",
            "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0",
        ]
        tracer = ["strace", "-D", "-f", "-qq", "-e", f"trace=!{UNCOUNTED}", "-o", str(self._trace)]
        broker.launch(prefix=(*tracer, "env", *variables))
        broker.wait_ready()

    def _allocation_count(self):
        return int.from_bytes(self._allocations.read_bytes(), sys.byteorder)

    def measure_once(self, action, repeats):
        start, allocated = self._trace.stat().st_size, self._allocation_count()
        for _ in range(repeats):
            action()
        calls = re.findall(rb"^\d+ +(\w+)\(", self._trace.read_bytes()[start:], re.MULTILINE)
        return len(calls) / repeats, (self._allocation_count() - allocated) / repeats

    def measure(self, action, repeats=REPEATS):
        """Calls and allocations for each. The least of some tries leaves out the pings and checkpoints between."""
        calls, allocations = zip(*(self.measure_once(action, repeats) for _ in range(TRIES)), strict=True)
        return min(calls), min(allocations)


@pytest.fixture(scope="module")
def meter(tmp_path_factory, zookeeper, subject):
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"), zookeeper, [subject])) as cluster:
        yield Meter(cluster)


@pytest.fixture
def connection(meter):
    with meter.cluster.broker.connect() as opened:
        yield opened


def test_a_produce_is_a_receive_a_write_and_a_send(meter, connection):
    request = produce_request(meter.cluster.create_topic().name, batch([b"x" * 100]))
    calls, allocations = meter.measure(lambda: connection.call("Produce", 9, **request))
    assert 2.9 < calls < 3.5
    assert allocations < 0.5


def test_produces_that_arrive_together_share_the_receive_and_the_send(meter, connection):
    topic = meter.cluster.create_topic()
    frames = connection.encode("Produce", 9, **produce_request(topic.name, batch([b"x"]))) * 5

    def send_five():
        connection.socket.sendall(frames)
        for _ in range(5):
            connection.receive_frame()

    calls, allocations = meter.measure(send_five)
    assert topic.offset_at(LATEST) == 5 * REPEATS * TRIES
    assert calls < 7.5
    assert allocations < 0.5


@pytest.mark.parametrize(("partitions", "most_allocations"), [(1, 8), (100, 25)])
def test_a_fetch_makes_no_call_for_partitions_without_records(meter, connection, partitions, most_allocations):
    topic = meter.cluster.create_topic(partitions=partitions)
    topic.write([b"x" * 100])
    request = fetch_request(topic.name)
    (first,) = request["topics"][0]["partitions"]
    request["topics"][0]["partitions"] = [first | {"partition": partition} for partition in range(partitions)]
    calls, allocations = meter.measure(lambda: connection.call("Fetch", 11, **request), repeats=30)
    assert 2.5 < calls < 3.5
    assert 0 < allocations < most_allocations


def test_idle_seconds_cost_little_more_than_the_fetch_that_waits_them_out(meter, connection):
    request = fetch_request(meter.cluster.create_topic().name, max_wait_ms=IDLE_SECONDS * 1000, min_bytes=1)

    def is_quiet():
        start = time.monotonic()
        calls, allocations = meter.measure_once(lambda: connection.call("Fetch", 11, **request), repeats=1)
        assert time.monotonic() - start > IDLE_SECONDS - 0.1
        return calls <= 8 * IDLE_SECONDS and allocations <= 10 * IDLE_SECONDS

    wait_until(is_quiet, "the checkpoints of the new topic to be over")
