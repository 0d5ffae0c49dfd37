"""One socket to a broker, for sending exactly the requests that a test spells out."""

from __future__ import annotations

import select
import socket
import ssl
import struct
from collections import deque
from typing import Any

from rig.wire import APIS, Codec, Message


def framed(payload: bytes) -> bytes:
    return struct.pack(">i", len(payload)) + payload


class Connection:
    """`connection.call("Metadata", 9, topics=None).brokers`. Once the broker hangs up, it raises ConnectionError."""

    client_id = "rig"

    def __init__(
        self,
        port: int,
        host: str = "127.0.0.1",
        timeout: float = 60,
        newest_versions: dict[int, int] | None = None,
        tls: ssl.SSLContext | None = None,
        source: str | None = None,
    ) -> None:
        """Connections to one process may share `newest_versions`, so that only the first has to ask."""
        self._newest_versions = {} if newest_versions is None else newest_versions
        self.socket = socket.create_connection((host, port), timeout, (source, 0) if source else None)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname=host)
        self._correlation_id = 0
        self._unanswered: deque[tuple[int, Codec]] = deque()

    def __enter__(self) -> Connection:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.socket.close()

    @property
    def newest_versions(self) -> dict[int, int]:
        if not self._newest_versions:
            self._newest_versions |= {api.api_key: api.max_version for api in self.call("ApiVersions", 0).api_keys}
        return self._newest_versions

    def encode(self, api: str, version: int | None = None, /, **body: Any) -> bytes:
        """The frame of a request whose answer `receive` will expect. With no version, the newest both ends know."""
        if version is None:
            version = min(APIS[api].versions[-1], self.newest_versions[APIS[api].key])
        codec = Codec(APIS[api], version)
        self._correlation_id += 1
        if body.get("acks") != 0:
            self._unanswered.append((self._correlation_id, codec))
        return framed(codec.encode_request(body, self._correlation_id, self.client_id))

    def send(self, api: str, version: int | None = None, /, **body: Any) -> None:
        self.socket.sendall(self.encode(api, version, **body))

    def receive(self) -> Message:
        expected_id, codec = self._unanswered.popleft()
        correlation_id, answer = codec.decode_response(self.receive_frame())
        assert correlation_id == expected_id, f"got the answer to request {correlation_id}, not to {expected_id}"
        return answer

    def call(self, api: str, version: int | None = None, /, **body: Any) -> Message:
        self.send(api, version, **body)
        return self.receive()

    def receive_frame(self) -> bytes:
        return self._receive_exactly(int.from_bytes(self._receive_exactly(4), "big"))

    def _receive_exactly(self, size: int) -> bytes:
        received = bytearray()
        while len(received) < size:
            piece = self.socket.recv(min(size - len(received), 1 << 20))
            if not piece:
                raise ConnectionError("the broker closed the connection")
            received += piece
        return bytes(received)

    def stays_silent(self, seconds: float) -> bool:
        return not select.select([self.socket], [], [], seconds)[0]

    def is_closed_by_broker(self) -> bool:
        """Waits for the broker's next move, and says whether it was to hang up."""
        try:
            return not self.socket.recv(1, 0 if isinstance(self.socket, ssl.SSLSocket) else socket.MSG_PEEK)
        except (ConnectionError, ssl.SSLError):
            return True
