"""Users who log in by PLAIN or SCRAM: the settings of brokers and clients for them, and the client's side of a login.

cluster = make_cluster(1, sasl.broker_settings())
cluster.broker.connect(user="alice")     # without a user, it is admin
"""

from __future__ import annotations

import base64
import hashlib
import hmac
import secrets
from collections.abc import Generator, Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rig.connection import Connection
    from rig.wire import Message

PLAIN_MODULE = "org.apache.kafka.common.security.plain.PlainLoginModule"
SCRAM_MODULE = "org.apache.kafka.common.security.scram.ScramLoginModule"
SCRAM_HASHES = {"SCRAM-SHA-256": "sha256", "SCRAM-SHA-512": "sha512"}
MECHANISMS = ["PLAIN", *SCRAM_HASHES]
ADMIN = "admin"
USERS = (ADMIN, "alice", "bob", "carol")

# Yields a token, and is sent the broker's reply.
Conversation = Generator[bytes, bytes]


class LoginRefusedError(ConnectionError):
    def __init__(self, answer: Message) -> None:
        super().__init__(f"the login was refused: {answer}")
        self.answer = answer


def password_of(user: str) -> str:
    return f"{user}-secret"


def jaas_entry(mechanism: str, user: str, password: str | None = None, known_users: Iterable[str] = ()) -> str:
    options = {"username": user, "password": password or password_of(user)}
    options |= {f"user_{each}": password_of(each) for each in known_users if mechanism == "PLAIN"}
    text = " ".join(f'{name}="{value}"' for name, value in options.items())
    return f"{PLAIN_MODULE if mechanism == 'PLAIN' else SCRAM_MODULE} required {text};"


def listener_settings(
    listener: str, mechanisms: Sequence[str] = ("PLAIN",), users: Iterable[str] = USERS
) -> dict[str, object]:
    """PLAIN knows `users`. Users of SCRAM are stored apart: see `stored_credentials`."""
    prefix = f"listener.name.{listener.lower()}"
    return {
        f"{prefix}.sasl.enabled.mechanisms": ",".join(mechanisms),
        **{f"{prefix}.{each.lower()}.sasl.jaas.config": jaas_entry(each, ADMIN, None, users) for each in mechanisms},
    }


def broker_settings(mechanisms: Sequence[str] = ("PLAIN",), users: Iterable[str] = USERS) -> dict[str, object]:
    """Makes the one listener of a rig's broker use SASL. Brokers log in to each other as admin, by the first one."""
    return {
        "security.inter.broker.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism.inter.broker.protocol": mechanisms[0],
        "sasl.enabled.mechanisms": ",".join(mechanisms),
        **listener_settings("SASL_PLAINTEXT", mechanisms, users),
    }


def client_settings(user: str, mechanism: str = "PLAIN", password: str | None = None) -> dict[str, object]:
    """For the Java client, and for the property files of commands."""
    return {
        "security.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism": mechanism,
        "sasl.jaas.config": jaas_entry(mechanism, user, password),
    }


def librdkafka_settings(user: str, mechanism: str = "PLAIN", password: str | None = None) -> dict[str, Any]:
    return {
        "security.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism": mechanism,
        "sasl.username": user,
        "sasl.password": password or password_of(user),
    }


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


class ScramKeys:
    def __init__(self, mechanism: str, password: str, salt: bytes = b"some salt", iterations: int = 4096) -> None:
        self.mechanism, self.salt, self.iterations = mechanism, salt, iterations
        self.salted_password = hashlib.pbkdf2_hmac(SCRAM_HASHES[mechanism], password.encode(), salt, iterations)
        self.client_key = self.sign(self.salted_password, "Client Key")
        self.server_key = self.sign(self.salted_password, "Server Key")
        self.stored_key = hashlib.new(SCRAM_HASHES[mechanism], self.client_key).digest()

    def sign(self, key: bytes, text: str) -> bytes:
        return hmac.digest(key, text.encode(), SCRAM_HASHES[self.mechanism])

    def as_stored(self) -> str:
        fields = {"salt": self.salt, "stored_key": self.stored_key, "server_key": self.server_key}
        return (
            "".join(f"{name}={to_base64(value)}," for name, value in fields.items()) + f"iterations={self.iterations}"
        )

    def as_upsertion(self, user: str) -> dict[str, object]:
        """For AlterUserScramCredentials."""
        return {
            "name": user,
            "mechanism": 1 + list(SCRAM_HASHES).index(self.mechanism),
            "iterations": self.iterations,
            "salt": self.salt,
            "salted_password": self.salted_password,
        }


def stored_credentials(user: str) -> dict[str, object]:
    """The content of /config/users/<user>, which brokers read when they start."""
    return {"version": 1, "config": {each: ScramKeys(each, password_of(user)).as_stored() for each in SCRAM_HASHES}}


def plain(user: str, password: str) -> Conversation:
    reply = yield f"\0{user}\0{password}".encode()
    assert reply == b""


def scram(mechanism: str, user: str, password: str, extensions: str = "", nonce_form: str = "{both}") -> Conversation:
    """`nonce_form` spells the last message's nonce, from {own} and {both}."""
    own = secrets.token_hex(12)
    first = f"n={user.replace('=', '=3D').replace(',', '=2C')},r={own}{extensions}"
    challenge = (yield f"n,,{first}".encode()).decode()
    fields = dict(field.split("=", 1) for field in challenge.split(","))
    assert fields["r"].startswith(own)
    keys = ScramKeys(mechanism, password, base64.b64decode(fields["s"]), int(fields["i"]))
    last = "c=biws,r=" + nonce_form.format(own=own, both=fields["r"])
    transcript = f"{first},{challenge},{last}"
    proof = bytes(a ^ b for a, b in zip(keys.client_key, keys.sign(keys.stored_key, transcript), strict=True))
    reply = yield f"{last},p={to_base64(proof)}".encode()
    assert reply.decode() == f"v={to_base64(keys.sign(keys.server_key, transcript))}"


def converse(connection: Connection, conversation: Conversation, version: int | None = 0) -> Message | None:
    """Sends the tokens in SaslAuthenticate of that version and returns its last answer. None sends them bare."""
    token, answer = next(conversation), None
    while True:
        if version is None:
            connection.socket.sendall(len(token).to_bytes(4, "big") + token)
            reply = connection.receive_frame()
        else:
            answer = connection.call("SaslAuthenticate", version, auth_bytes=token)
            if answer.error_code:
                raise LoginRefusedError(answer)
            reply = answer.auth_bytes
        try:
            token = conversation.send(reply)
        except StopIteration:
            return answer


def log_in(
    connection: Connection, user: str, mechanism: str = "PLAIN", password: str | None = None, version: int | None = 0
) -> Message | None:
    """With `version` None the handshake is v0, which every release knows."""
    answer = connection.call("SaslHandshake", 0 if version is None else 1, mechanism=mechanism)
    if answer.error_code:
        raise LoginRefusedError(answer)
    password = password or password_of(user)
    conversation = plain(user, password) if mechanism == "PLAIN" else scram(mechanism, user, password)
    return converse(connection, conversation, version)
