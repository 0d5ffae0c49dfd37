"""An issuer of OAuth tokens on loopback, the settings that lead to it, and the client's side of OAUTHBEARER."""

from __future__ import annotations

import base64
import functools
import json
import ssl
import threading
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from rig import sasl
from rig.connection import Connection
from rig.wire import Message

PACKAGE = "org.apache.kafka.common.security.oauthbearer"
LOGIN_MODULE = f"{PACKAGE}.OAuthBearerLoginModule"
VALIDATOR_CLASS = f"{PACKAGE}.OAuthBearerValidatorCallbackHandler"
LOGIN_CLASS = f"{PACKAGE}.OAuthBearerLoginCallbackHandler"
ISSUER, AUDIENCE = "https://issuer.test", "kafka"
CURVES = {"ES256": ec.SECP256R1(), "ES384": ec.SECP384R1(), "ES512": ec.SECP521R1()}


def jaas_entry(**options: object) -> str:
    return " ".join([LOGIN_MODULE, "required", *(f'{name}="{value}"' for name, value in options.items())]) + ";"


@functools.cache
def private_key(name: str) -> Any:
    """One key for each name. It is RSA unless the name is an algorithm of a curve."""
    return ec.generate_private_key(CURVES[name]) if name in CURVES else rsa.generate_private_key(65537, 2048)


def published_key(name: str, **members: object) -> dict[str, object]:
    kind = jwt.get_algorithm_by_name(name if name in CURVES else "RS256")
    return {**kind.to_jwk(private_key(name).public_key(), as_dict=True), "kid": name, **members}


def claims_of(user: str, lifetime: int = 3600, **changes: object) -> dict[str, object]:
    """A change to None leaves that claim out."""
    now = int(time.time())
    claims = {"sub": user, "iss": ISSUER, "aud": AUDIENCE, "iat": now, "exp": now + lifetime, **changes}
    return {name: value for name, value in claims.items() if value is not None}


def signed(claims: dict[str, object], key: str = "first", algorithm: str = "RS256", **header: object) -> str:
    fields = {name: value for name, value in {"kid": key, **header}.items() if value is not None}
    return jwt.api_jws.encode(json.dumps(claims).encode(), private_key(key), algorithm, fields)


def unsigned(claims: dict[str, object], **header: object) -> str:
    parts = ({"alg": "none", **header}, claims)
    return "".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)


class Issuer(ThreadingHTTPServer):
    """Serves /keys, and at /token gives a token to any client whose secret is `sasl.password_of` its id."""

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://localhost:{self.server_port}"
        self.keys = [published_key("first")]
        self.lifetime = 3600
        self.outage: HTTPStatus | None = None
        self.requests: list[str] = []
        self.forms: list[dict[str, str]] = []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def listener_settings(self, listener: str, **jaas_options: object) -> dict[str, object]:
        """Brokers log in to each other as admin."""
        prefix = f"listener.name.{listener.lower()}.oauthbearer"
        entry = jaas_entry(clientId=sasl.ADMIN, clientSecret=sasl.password_of(sasl.ADMIN), **jaas_options)
        return {
            f"listener.name.{listener.lower()}.sasl.enabled.mechanisms": "OAUTHBEARER",
            f"{prefix}.sasl.jaas.config": entry,
            f"{prefix}.sasl.server.callback.handler.class": VALIDATOR_CLASS,
            f"{prefix}.sasl.login.callback.handler.class": LOGIN_CLASS,
            "sasl.oauthbearer.jwks.endpoint.url": f"{self.url}/keys",
            "sasl.oauthbearer.token.endpoint.url": f"{self.url}/token",
            "sasl.oauthbearer.expected.issuer": ISSUER,
            "sasl.oauthbearer.expected.audience": f"other,{AUDIENCE}",
        }

    def client_settings(self, user: str, secret: str | None = None, **jaas_options: object) -> dict[str, object]:
        return {
            "security.protocol": "SASL_PLAINTEXT",
            "sasl.mechanism": "OAUTHBEARER",
            "sasl.jaas.config": jaas_entry(
                clientId=user, clientSecret=secret or sasl.password_of(user), **jaas_options
            ),
            "sasl.login.callback.handler.class": LOGIN_CLASS,
            "sasl.oauthbearer.token.endpoint.url": f"{self.url}/token",
        }


class _Handler(BaseHTTPRequestHandler):
    server: Issuer

    def do_GET(self) -> None:
        self._answer(HTTPStatus.OK if self.path == "/keys" else HTTPStatus.NOT_FOUND, {"keys": self.server.keys})

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.server.forms.append(form)
        user, _, secret = base64.b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode().partition(":")
        if secret == sasl.password_of(user) and form["grant_type"] == "client_credentials":
            self._answer(HTTPStatus.OK, {"access_token": signed(claims_of(user, self.server.lifetime))})
        else:
            self._answer(HTTPStatus.UNAUTHORIZED, {"error": "invalid_client"})

    def _answer(self, status: HTTPStatus, document: object) -> None:
        self.server.requests.append(self.path)
        body = json.dumps(document).encode()
        self.send_response(self.server.outage or status)
        self.send_header("Content-Type", "application/json")
        # Some servers announce the length, and others just hang up.
        if self.command == "POST":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def conversation(token: str, acts_as: str = "", extensions: str = "") -> sasl.Conversation:
    reply = yield f"n,{acts_as and 'a=' + acts_as},\1auth=Bearer {token}\1{extensions}\1".encode()
    if reply:
        yield b"\1"
        raise AssertionError(f"the broker let in a client that it had told {reply!r}")


def log_in(connection: Connection, token: str, acts_as: str = "", extensions: str = "") -> Message | None:
    assert connection.call("SaslHandshake", 1, mechanism="OAUTHBEARER").error_code == 0
    return sasl.converse(connection, conversation(token, acts_as, extensions), 1)
