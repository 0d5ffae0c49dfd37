"""Limits on connections. The clients come from addresses of their own on the loopback network."""

import contextlib
import time

import pytest

from rig.configs import ALL_BROKERS, BROKER, alter, try_to_alter
from rig.connection import Connection
from rig.quotas import DEFAULT, set_quotas
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only


def is_served(connection):
    with contextlib.suppress(ConnectionError):
        return bool(connection.call("ApiVersions", 0).api_keys)
    return False


@pytest.fixture
def connect(cleanup):
    return lambda port, source=None: cleanup.enter_context(Connection(port, source=source))


def with_a_listener_for_clients(make_cluster, settings):
    cluster = make_cluster(start=False)
    broker, port = cluster.broker, cluster.broker.reserve_port()
    broker.settings |= {
        "listeners": f"PLAINTEXT://{broker.address},OUTSIDE://127.0.0.1:{port}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,OUTSIDE:PLAINTEXT",
        **settings,
    }
    cluster.start()
    return broker, port


@pytest.mark.threads
def test_an_address_has_only_so_many_connections(make_cluster, connect):
    limits = {"max.connections.per.ip": 2, "max.connections.per.ip.overrides": "localhost : 100, 127.0.0.3:0,[::1]:5"}
    broker = make_cluster(settings=limits).broker
    held = [connect(broker.port, "127.0.0.2") for _ in range(3)]
    assert [is_served(each) for each in held] == [True, True, False]
    assert not is_served(connect(broker.port, "127.0.0.3"))
    assert all(is_served(connect(broker.port)) for _ in range(5))
    assert "Rejected connection from 127.0.0.2" in broker.output()

    held[0].close()
    wait_until(lambda: is_served(connect(broker.port, "127.0.0.2")), "the closed connection's place")

    changed = {"max.connections.per.ip": 1, "max.connections.per.ip.overrides": "127.0.0.1:100"}
    alter(broker, BROKER, ALL_BROKERS, changed)
    assert [is_served(connect(broker.port, "127.0.0.3")) for _ in range(2)] == [True, False]
    assert is_served(held[1])


def test_limits_that_are_malformed_or_shut_everybody_out_are_refused(cluster, make_cluster):
    for settings, cause in [
        ({"max.connections.per.ip.overrides": "127.0.0.1"}, '"127.0.0.1" is not of the form host:count'),
        ({"max.connections.per.ip.overrides": "10.0.0.0/8:5"}, '"10.0.0.0/8" is not a host name or an address'),
        ({"max.connections.per.ip": 0}, "nobody could connect"),
    ]:
        assert cause in try_to_alter(cluster.broker, BROKER, 0, settings).error_message
        assert cause in make_cluster(settings=settings, start=False).broker.start_and_fail()


def test_a_listener_at_its_limit_keeps_clients_waiting_and_the_others_serve(make_cluster, connect):
    broker, port = with_a_listener_for_clients(make_cluster, {"listener.name.outside.max.connections": 1})
    first, second, third = (connect(port) for _ in range(3))
    assert is_served(first)
    for waiting in (second, third):
        waiting.send("ApiVersions", 0)
    assert second.stays_silent(0.3)
    assert is_served(connect(broker.port))

    first.close()
    assert second.receive().api_keys
    assert third.stays_silent(0.1)
    alter(broker, BROKER, 0, {"listener.name.outside.max.connections": 2})
    assert third.receive().api_keys


@pytest.mark.parametrize("prefix", ["", "listener.name.outside."])
def test_connections_beyond_the_rate_wait_but_not_those_of_brokers(make_cluster, connect, prefix):
    broker, port = with_a_listener_for_clients(make_cluster, {"quota.window.num": 2})
    alter(broker, BROKER, 0, {f"{prefix}max.connection.creation.rate": 20})
    assert all(is_served(connect(broker.port)) for _ in range(40))
    assert "are held to" not in broker.output()

    began = time.monotonic()
    assert all(is_served(connect(port)) for _ in range(40))
    assert time.monotonic() - began >= 0.99


@pytest.mark.threads
def test_an_address_beyond_its_rate_is_dropped_after_a_while(make_cluster, connect):
    broker = make_cluster(settings={"quota.window.num": 2}).broker
    set_quotas(broker, {"ip": "127.0.0.1"}, connection_creation_rate=1_000_000)
    set_quotas(broker, {"ip": DEFAULT}, connection_creation_rate=0)
    set_quotas(broker, {"ip": "127.0.0.3"}, connection_creation_rate=3)

    began = time.monotonic()
    barred = connect(broker.port, "127.0.0.2")
    flood = [connect(broker.port, "127.0.0.3") for _ in range(40)]
    assert is_served(connect(broker.port))
    allowed = 3 + 3 * (time.monotonic() - began)
    assert 3 <= sum(is_served(each) for each in flood) <= allowed
    assert barred.is_closed_by_broker()
    assert time.monotonic() - began >= 0.99

    set_quotas(broker, {"ip": DEFAULT}, connection_creation_rate=None)
    assert is_served(connect(broker.port, "127.0.0.2"))
