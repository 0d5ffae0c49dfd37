"""The endpoint's routes in each phase of a broker's life, and its limits."""

import socket

import pytest

from rig.disks import StallingDisk
from rig.errors import Error
from rig.groups import Group
from rig.monitoring import Endpoint
from rig.records import batch
from rig.topic import produce_request
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only


def connect(cleanup, endpoint, receive_buffer=None):
    visitor = cleanup.enter_context(socket.socket())
    if receive_buffer:
        visitor.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
    visitor.settimeout(60)
    visitor.connect(("127.0.0.1", endpoint.port))
    return visitor


def test_it_is_off_unless_asked_for_and_a_bad_address_stops_the_start(make_cluster, cleanup):
    broker = make_cluster().broker
    assert "status page" not in broker.output()
    broker.stop()
    taken = cleanup.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
    for address, cause in {
        "9404": "Write it as host:port",
        "http://127.0.0.1:9404": "Write it as host:port",
        "127.0.0.1:99999": "Write it as host:port",
        f"127.0.0.1:{taken}": "choose another in odradek.http.address",
    }.items():
        broker.settings["odradek.http.address"] = address
        assert cause in broker.start_and_fail()


def test_a_broker_is_alive_before_it_is_ready(make_cluster, make_zookeeper):
    zookeeper = make_zookeeper()
    cluster = make_cluster(1, {"zookeeper.connection.timeout.ms": 120_000}, start=False, zookeeper=zookeeper)
    cluster.start()
    cluster.broker.stop()
    endpoint = Endpoint(cluster.broker)
    (node,) = zookeeper.nodes
    node.pause()
    cluster.broker.launch()
    endpoint.wait_for("/healthz", 200)
    assert endpoint.get("/readyz") == endpoint.get("/") == (503, "The broker is starting.\n")
    assert endpoint.value("kafka_server_kafkaserver_brokerstate") == 1
    node.resume()
    endpoint.wait_for("/readyz", 200)
    assert endpoint.value("kafka_server_kafkaserver_brokerstate") == 3


def test_a_stalled_disk_makes_it_unready_and_does_not_hang_the_metrics(make_cluster, cleanup):
    cluster = make_cluster(1, {"odradek.disk.stall.timeout.ms": 1000}, start=False)
    endpoint, disk = Endpoint(cluster.broker), StallingDisk(cluster.broker)
    cleanup.callback(disk.mend)
    disk.start_broker()
    topic = cluster.create_topic()
    disk.stall(cluster.broker.data)
    cleanup.enter_context(cluster.broker.connect()).send("Produce", **produce_request(topic.name, batch([b"x"])))
    disk.wait_until_a_call_hangs()
    endpoint.metrics()  # which meets the append's lock before the stall is known
    endpoint.wait_for("/readyz", 503, "A disk has stalled")
    assert endpoint.value("odradek_log_directory_stalled", directory=cluster.broker.data) == 1
    assert endpoint.get("/healthz")[0] == 200
    (stalled,) = cluster.broker.call("DescribeLogDirs", topics=None).results
    assert (stalled.error_code, stalled.topics) == (Error.REQUEST_TIMED_OUT, [])
    disk.mend()
    endpoint.wait_for("/readyz", 200)
    (mended,) = cluster.broker.call("DescribeLogDirs", topics=None).results
    assert mended.topics[0].partitions[0].partition_size > 0


@pytest.mark.threads
def test_bad_requests_are_refused_with_their_cause(make_monitored, cleanup):
    _, (endpoint,) = make_monitored()
    trickler = connect(cleanup, endpoint)
    trickler.sendall(b"GET / HT")
    assert endpoint.get("/../etc/passwd")[0] == 404
    assert endpoint.get("/metrics", "POST")[0] == 405
    assert endpoint.get("/metrics", "HEAD") == (200, "")
    assert endpoint.get("/?find=%ff")[0] == endpoint.get("/?find=%")[0] == 400
    assert endpoint.get("/?find=" + "x" * 9000)[0] == 431
    for request in (b"\x16\x03\x01\x02\x00", b"GET /\r\n\r\n", b"\0\0\0\x0a\0\x12\0\0\0\0\0\0\0\0"):
        visitor = connect(cleanup, endpoint)
        visitor.sendall(request)
        assert visitor.recv(12) == b"HTTP/1.1 400"
    assert trickler.recv(12) == b"HTTP/1.1 408"


@pytest.mark.threads
def test_silent_visitors_do_not_keep_a_health_check_out_or_delay_the_stop(make_monitored, cleanup):
    cluster, (endpoint,) = make_monitored()
    visitors = [connect(cleanup, endpoint) for _ in range(100)]
    assert endpoint.get("/healthz") == (200, "alive\n")
    # It was hung up on to make room, where one that ran out of time would have been told so.
    assert visitors[0].recv(12) == b""
    cluster.broker.stop()


def test_scrapers_that_do_not_read_hold_up_no_producer_and_no_health_check(make_monitored, cleanup):
    cluster, (endpoint,) = make_monitored()
    topic = cluster.create_topic("t" * 249, 100)
    for number in range(60):
        Group(cluster, f"{number:0250}").commit({(topic.name, partition): 0 for partition in range(100)})
    wait_until(lambda: len(endpoint.metrics()) > 6_000_000, "more than the sockets take")

    def is_crowded():
        scraper = connect(cleanup, endpoint, receive_buffer=1024)
        scraper.sendall(b"GET /metrics HTTP/1.1\r\n\r\n")
        return scraper.recv(12) == b"HTTP/1.1 503"

    wait_until(is_crowded, "four readers to be stuck")
    assert topic.produce(batch([b"x"])).error_code == Error.NONE
    Group(cluster, f"{0:0250}").commit({(topic.name, 0): 1})
    assert endpoint.get("/readyz")[0] == 200
