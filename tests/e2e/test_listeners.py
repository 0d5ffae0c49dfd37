"""Where a broker listens, what it tells clients, and how many it keeps."""

import select
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig.connection import Connection
from rig.errors import Error
from rig.topic import produce_request
from rig.waiting import wait_until


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


def advertised_at(port, host="127.0.0.1"):
    """Waits for a broker that is starting."""

    def ask():
        try:
            with Connection(port, host) as connection:
                return [(each.host, each.port) for each in connection.call("Metadata").brokers]
        except ConnectionError:
            return None

    return wait_until(ask, f"a broker at {host}:{port}")


def test_each_listener_tells_its_clients_its_own_advertised_address(make_cluster):
    cluster = make_cluster(start=False)
    broker = cluster.broker
    outside, control = broker.reserve_port(), broker.reserve_port()
    inner = f"INSIDE://{broker.address},CONTROL://127.0.0.1:{control}"
    broker.settings |= {
        "listeners": f"{inner},OUTSIDE://127.0.0.1:{outside}",
        "advertised.listeners": f"OUTSIDE://kafka.invalid:9092,{inner}",
        "listener.security.protocol.map": "INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROL:PLAINTEXT",
        "inter.broker.listener.name": "INSIDE",
        "control.plane.listener.name": "CONTROL",
    }

    broker.start()

    assert advertised_at(broker.port) == [("127.0.0.1", broker.port)]
    assert advertised_at(outside) == [("kafka.invalid", 9092)]
    assert "OUTSIDE://kafka.invalid:9092" in broker.output()
    registration = cluster.read_znode("/brokers/ids/0")
    assert registration["endpoints"] == broker.settings["advertised.listeners"].split(",")
    assert (registration["host"], registration["port"]) == ("kafka.invalid", 9092)
    assert cluster.create_topic().write([b"one"]) == 0


@pytest.mark.skipif(not has_ipv6(), reason="this machine has no IPv6 loopback")
def test_ipv6_and_ipv4_listeners_share_a_port(make_cluster):
    cluster = make_cluster(start=False)
    broker = cluster.broker
    broker.settings |= {
        "listeners": f"SIX://[::1]:{broker.port},FOUR://{broker.address}",
        "listener.security.protocol.map": "SIX:PLAINTEXT,FOUR:PLAINTEXT",
        "inter.broker.listener.name": "SIX",
    }

    broker.start()

    assert advertised_at(broker.port, "::1") == [("::1", broker.port)]
    assert advertised_at(broker.port) == [("127.0.0.1", broker.port)]
    assert f"SIX://[::1]:{broker.port}" in cluster.read_znode("/brokers/ids/0")["endpoints"]
    assert cluster.create_topic().write([b"one"]) == 0


@pytest.mark.odradek_only
def test_port_and_host_name_from_old_files_still_work(make_cluster):
    broker = make_cluster(start=False).broker
    broker.settings |= {
        "listeners": None,
        "host.name": "127.0.0.1",
        "port": broker.port,
        "advertised.host.name": "localhost",
    }

    broker.start()

    assert advertised_at(broker.port) == [("localhost", broker.port)]


def test_port_zero_advertises_the_port_that_was_bound(make_cluster):
    cluster = make_cluster(settings={"listeners": "PLAINTEXT://127.0.0.1:0"}, start=False)

    cluster.broker.launch()
    cluster.broker.wait_for_output("[KafkaServer id=0] started")

    port = cluster.read_znode("/brokers/ids/0")["port"]
    assert advertised_at(port) == [("127.0.0.1", port)]


@pytest.mark.odradek_only
def test_a_broker_that_advertises_a_dead_address_says_where_to_look(make_cluster):
    broker = make_cluster(start=False).broker
    broker.settings["advertised.listeners"] = f"PLAINTEXT://127.0.0.1:{broker.reserve_port()}"

    broker.launch()

    broker.wait_for_output("can connect to the address in advertised.listeners")


def test_a_silent_connection_is_closed_and_the_controllers_recovers(make_cluster):
    cluster = make_cluster(settings={"connections.max.idle.ms": 1000})

    with cluster.broker.connect() as silent:
        silent.call("ApiVersions", 0)
        assert silent.is_closed_by_broker()

    assert cluster.create_topic().write([b"one"]) == 0


def test_past_max_connections_a_client_waits_for_room_but_brokers_do_not(make_cluster, cleanup):
    broker = make_cluster(start=False).broker
    clients = broker.reserve_port()
    broker.settings |= {
        "listeners": f"INSIDE://{broker.address},CLIENTS://127.0.0.1:{clients}",
        "listener.security.protocol.map": "INSIDE:PLAINTEXT,CLIENTS:PLAINTEXT",
        "inter.broker.listener.name": "INSIDE",
        "max.connections": 4,
    }
    broker.start()

    connections = [cleanup.enter_context(Connection(clients)) for _ in range(5)]
    for connection in connections:
        connection.send("ApiVersions", 0)
    connections[0].receive()
    assert connections[-1].stays_silent(0.3)
    assert broker.call("ApiVersions", 0).error_code == 0

    for connection in connections[:-1]:
        connection.close()
    assert connections[-1].receive().error_code == 0


@pytest.mark.odradek_only
def test_large_requests_are_read_only_as_far_as_queued_max_request_bytes_allows(make_cluster, cleanup):
    size = 8 << 20
    broker = make_cluster(settings={"queued.max.request.bytes": size}).broker
    connections = [cleanup.enter_context(broker.connect()) for _ in range(8)]
    request = produce_request("absent", bytes(size))
    unsent = {each.socket: memoryview(each.encode("Produce", 3, **request)) for each in connections}

    for each in unsent:
        each.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 16)
    while writable := select.select([], [each for each, rest in unsent.items() if len(rest) > 1], [], 0.3)[1]:
        for each in writable:
            unsent[each] = unsent[each][each.send(unsent[each][:-1]) :]
    assert sum(size - len(rest) for rest in unsent.values()) < 3 * size

    def finish(connection):
        connection.socket.sendall(unsent[connection.socket])
        return connection.receive().responses[0].partition_responses[0].error_code

    with ThreadPoolExecutor(len(connections)) as pool:
        assert set(pool.map(finish, connections)) == {Error.UNKNOWN_TOPIC_OR_PARTITION}
