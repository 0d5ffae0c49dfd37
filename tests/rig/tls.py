"""Brokers with TLS listeners."""

from __future__ import annotations

import ssl
from collections.abc import Mapping

from rig.broker import Broker
from rig.certificates import certificates
from rig.cluster import Cluster
from rig.connection import Connection
from rig.server import Settings


def for_listener(name: str, settings: Settings) -> dict[str, object]:
    return {f"listener.name.{name.lower()}.{key}": value for key, value in settings.items()}


def secure(cluster: Cluster, settings: Settings | None = None) -> Cluster:
    """Gives each broker, before its start, one listener that needs a certificate, also between brokers."""
    stores = certificates()
    for broker in cluster.brokers:
        own = {**stores.broker_settings(), "ssl.client.auth": "required", **(settings or {})}
        broker.use_tls(own, stores.context("alice"))
    return cluster


def add_listeners(broker: Broker, listeners: Mapping[str, Settings]) -> dict[str, int]:
    """Adds SSL listeners, each with settings of its own, before the start. Returns their ports."""
    ports = {name: broker.add_listener(name, "SSL", "127.0.0.1") for name in listeners}
    for name, settings in listeners.items():
        broker.settings |= for_listener(name, settings)
    return ports


def greet(port: int, context: ssl.SSLContext) -> Connection:
    """With TLS 1.3, only an answer shows that the broker has accepted the client's certificate."""
    connection = Connection(port, tls=context)
    try:
        connection.call("ApiVersions", 0)
    except OSError:
        connection.close()
        raise
    return connection


def session_of(connection: Connection) -> ssl.SSLSocket:
    assert isinstance(connection.socket, ssl.SSLSocket)
    return connection.socket


def is_shown(holder: str, connection: Connection) -> bool:
    """Whether the broker has presented that holder's certificate."""
    text = (certificates().home / f"{holder}.crt").read_text()
    return session_of(connection).getpeercert(binary_form=True) == ssl.PEM_cert_to_DER_cert(text)
