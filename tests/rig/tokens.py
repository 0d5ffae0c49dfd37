"""Delegation tokens. Since a token names its owner, asking for one also shows whom a broker takes a client for."""

from __future__ import annotations

from pathlib import Path

from rig import sasl
from rig.connection import Connection
from rig.distributions import Distribution
from rig.errors import Error
from rig.server import Settings, write_properties
from rig.wire import Message

SECRET_KEY = "token-secret"
SECRET_SETTINGS = {"delegation.token.secret.key": SECRET_KEY}


def principals(*users: str) -> list[dict[str, str]]:
    return [{"principal_type": "User", "principal_name": user} for user in users]


def create(connection: Connection, lifetime_ms: int = -1, renewers: tuple[str, ...] = ()) -> Message:
    token = connection.call("CreateDelegationToken", max_lifetime_ms=lifetime_ms, renewers=principals(*renewers))
    assert token.error_code == Error.NONE, token
    return token


def log_in(connection: Connection, token: Message, mechanism: str = "SCRAM-SHA-256") -> Message | None:
    assert connection.call("SaslHandshake", 1, mechanism=mechanism).error_code == Error.NONE
    conversation = sasl.scram(mechanism, token.token_id, sasl.to_base64(token.hmac), ",tokenauth=true")
    return sasl.converse(connection, conversation, 1)


def client_settings(token_id: str, hmac: str, mechanism: str = "SCRAM-SHA-256") -> dict[str, object]:
    """`hmac` is in base64."""
    entry = sasl.jaas_entry(mechanism, token_id, hmac).removesuffix(";") + ' tokenauth="true";'
    return sasl.client_settings(token_id, mechanism) | {"sasl.jaas.config": entry}


def user_of(connection: Connection) -> str:
    """Even a refusal names the would-be owner."""
    return str(connection.call("CreateDelegationToken", 0, max_lifetime_ms=1).principal_name)


def run_command(commands: Distribution, port: int, settings: Settings, folder: Path, *flags: object) -> str:
    write_properties(folder / "client.properties", settings)
    way = ["--bootstrap-server", f"localhost:{port}", "--command-config", folder / "client.properties"]
    return commands.run("kafka-delegation-tokens", *way, *flags).stdout


def user_of_command(commands: Distribution, port: int, settings: Settings, folder: Path) -> str:
    printed = run_command(commands, port, settings, folder, "--create", "--max-life-time-period", -1)
    return printed.splitlines()[-1].split()[2]
