"""A stretch of network on loopback that a test can hold up."""

from __future__ import annotations

import contextlib
import socket
import threading

from rig.server import Server
from rig.wire import APIS


class Link:
    """Leads from `address` to a server. Whatever is held arrives, in order, once it is released."""

    def __init__(self, server: Server) -> None:
        self._port = server.port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.has_answered = False  # on a connection that was held
        self._held_clients: set[socket.socket] = set()
        self._held_key = b""
        self._open = threading.Event()
        self._open.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def hold(self, api: str | None = None) -> None:
        """Everything in both directions, or else the requests of one kind and what follows on their connections."""
        self._held_key = APIS[api].key.to_bytes(2, "big") if api else b""
        self._open.clear()

    def has_held(self) -> bool:
        return bool(self._held_clients)

    def release(self) -> None:
        self._open.set()

    def close(self) -> None:
        self.release()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with contextlib.suppress(OSError), client, socket.create_connection(("127.0.0.1", self._port)) as server:
            answers = threading.Thread(target=self._carry, args=(server, client, False), daemon=True)
            answers.start()
            self._carry(client, server, True)
            answers.join()

    def _carry(self, source: socket.socket, sink: socket.socket, are_requests: bool) -> None:
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                self.has_answered |= sink in self._held_clients
                if are_requests and data[4:].startswith(self._held_key) and not self._open.is_set():
                    self._held_clients.add(source)
                if source in self._held_clients or not self._held_key:
                    self._open.wait()
                sink.sendall(data)
        if not self._held_key:
            self._open.wait()
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)
