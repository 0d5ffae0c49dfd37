"""The console clients on a secured listener, while the rig uses the broker's plain one."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from rig.cluster import Cluster
from rig.distributions import Distribution, assert_no_crash_report
from rig.records import batch
from rig.server import Server, Settings, write_properties


def _way_in(port: int, topic: str, role: str, settings: Settings, folder: Path) -> list[str]:
    file = folder / "client.properties"
    write_properties(file, settings)
    start = ["--partition", "0", "--offset", "0"] if role == "consumer" else []
    return ["--bootstrap-server", f"localhost:{port}", "--topic", topic, f"--{role}.config", str(file), *start]


def pass_record(commands: Distribution, cluster: Cluster, port: int, settings: Settings, folder: Path) -> None:
    topic = cluster.create_topic().name
    commands.run("kafka-console-producer", *_way_in(port, topic, "producer", settings, folder), feed="hello\n")
    flags = [*_way_in(port, topic, "consumer", settings, folder), "--max-messages", 1]
    assert commands.run("kafka-console-consumer", *flags).stdout == "hello\n"


@contextlib.contextmanager
def reconnecting_consumer(
    commands: Distribution, cluster: Cluster, port: int, settings: Settings, folder: Path
) -> Iterator[None]:
    """A consumer reads before the block, and must read again after a restart of the broker at its end."""
    topic = cluster.create_topic()
    with contextlib.closing(Server(folder / "consumer")) as consumer:
        flags = _way_in(port, topic.name, "consumer", settings, folder)
        consumer.spawn([commands.script("kafka-console-consumer"), *flags], commands.environment)
        topic.write([b"first record"])
        consumer.wait_for_output("first record")
        yield
        cluster.broker.restart()
        cluster.broker.wait_until(lambda: topic.produce(batch([b"second record"])).error_code == 0, "to lead again")
        consumer.wait_for_output("second record")
        assert_no_crash_report(consumer.output(), "the consumer")
