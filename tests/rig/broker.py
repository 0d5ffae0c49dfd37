"""A broker of either kind. It may be stopped and started again as the other kind, on the same files."""

from __future__ import annotations

import signal
import ssl
from pathlib import Path
from typing import Any

from rig import sasl
from rig.connection import Connection
from rig.distributions import Distribution, assert_no_crash_report
from rig.server import LOOPBACK, Host, Server, Settings, write_properties
from rig.wire import Message


class Broker(Server):
    """Changes to `settings` take effect at the next start. Every exit of Odradek is checked for crash reports."""

    def __init__(
        self, home: Path, broker_id: int, distribution: Distribution, settings: Settings, host: Host = LOOPBACK
    ) -> None:
        super().__init__(home, host)
        self.id = broker_id
        self.distribution = distribution
        self._newest_versions: dict[int, int] = {}
        self._earlier_kafka_output = ""
        self._ran_as_kafka = False
        self.tls: ssl.SSLContext | None = None  # for the rig's own connections to `port`
        self.data = home / "data"
        self.properties = home / "server.properties"
        self.settings = {
            "broker.id": broker_id,
            "listeners": f"{settings.get('security.inter.broker.protocol', 'PLAINTEXT')}://{self.address}",
            "log.dirs": self.data,
            **settings,
        }

    def __repr__(self) -> str:
        return f"<broker {self.id}>"

    def use_tls(self, settings: Settings, context: ssl.SSLContext) -> None:
        """Makes its one listener an SSL one, from the next start on."""
        self.tls = context
        self.settings |= {"listeners": f"SSL://{self.address}", "security.inter.broker.protocol": "SSL", **settings}

    def add_listener(self, name: str, protocol: str, host: str = "localhost") -> int:
        """From the next start on. Returns its port."""
        port = self.reserve_port()
        protocols = self.settings.get("listener.security.protocol.map", "PLAINTEXT:PLAINTEXT,SSL:SSL")
        self.settings |= {
            "listeners": f"{self.settings['listeners']},{name}://{host}:{port}",
            "listener.security.protocol.map": f"{protocols},{name}:{protocol}",
        }
        return port

    def launch(self, *arguments: str, prefix: tuple[str, ...] = ()) -> None:
        """Starts it without waiting. `prefix` is a command, such as prlimit, that ends by running the broker."""
        self._newest_versions = {}
        self._earlier_kafka_output, self._ran_as_kafka = self.kafka_output(), not self.distribution.is_odradek
        write_properties(self.properties, self.settings)
        command: list[str | Path] = [
            *prefix,
            self.distribution.script("kafka-server-start"),
            self.properties,
            *arguments,
        ]
        self.spawn(command, {**self.distribution.environment, "LOG_DIR": str(self.home / "logs")})

    def kafka_output(self) -> str:
        """Of all its lives as Apache Kafka."""
        return self._earlier_kafka_output + (self.output() if self._ran_as_kafka else "")

    def start(self) -> None:
        self.launch()
        self.wait_ready()

    def wait_ready(self) -> None:
        """Ready means that it lists itself in Metadata, so the controller has spoken to it."""
        self.wait_until(self._lists_itself, "to be ready")

    def _lists_itself(self) -> bool:
        try:
            return self.id in [broker.node_id for broker in self.call("Metadata", 1, topics=[]).brokers]
        except OSError:
            return False

    def start_and_fail(self) -> str:
        """Returns the output of a start that must be refused."""
        self.launch()
        status = self.wait_for_exit()
        assert status == 1, f"exited with {status}:\n{self.output()[-4000:]}"
        return self.output()

    def wait_for_exit(self) -> int:
        status = super().wait_for_exit()
        self._check_output()
        return status

    def stop(self) -> None:
        self.check_health()
        if self.process:
            self.signal(signal.SIGTERM)
            self.resume()
            status = self.wait_for_exit()
            assert status == 0 or not self.distribution.is_odradek, f"broker {self.id} exited with {status}"

    def kill(self) -> None:
        self.check_health()
        super().kill()

    def restart(self) -> None:
        self.stop()
        self.start()

    def swap(self, distribution: Distribution) -> None:
        """Stops it if it runs, and starts the other distribution in its place."""
        self.stop()
        self.distribution = distribution
        self.start()

    def check_health(self) -> None:
        if self.process:
            self._check_output()
            self.assert_running()

    def _check_output(self) -> None:
        if self.distribution.is_odradek:
            assert_no_crash_report(self.output(), f"broker {self.id}")

    def connect(self, user: str = sasl.ADMIN) -> Connection:
        """If the broker's one listener uses SASL, it logs in as that user, by the mechanism that brokers use."""
        connection = Connection(self.port, self.host.ip, newest_versions=self._newest_versions, tls=self.tls)
        if str(self.settings.get("security.inter.broker.protocol")).startswith("SASL"):
            try:
                sasl.log_in(connection, user, str(self.settings["sasl.mechanism.inter.broker.protocol"]), version=None)
            except OSError:
                connection.close()
                raise
        return connection

    def call(self, api: str, version: int | None = None, /, **body: Any) -> Message:
        """One request on a connection of its own."""
        with self.connect() as connection:
            return connection.call(api, version, **body)

    def partition_directory(self, topic: str, partition: int = 0) -> Path:
        """Where the partition is, or else where it would be in the first log directory."""
        choices = [Path(root, f"{topic}-{partition}") for root in str(self.settings["log.dirs"]).split(",")]
        return next((path for path in choices if path.exists()), choices[0])
