"""Kafka clients, each behind a small program with the same command line:

    DRIVER produce SERVER TOPIC CODEC      sends the lines "KEY VALUE" of its input
    DRIVER consume SERVER TOPIC [GROUP]    prints lines "PARTITION OFFSET KEY VALUE" until its input ends

Keys and values are in hexadecimal, and the topic has two partitions. Without a group, a consumer assigns itself both,
reads from the start and commits nothing. In a group it starts from the committed offsets, or else the earliest, and
commits before it ends. Every other setting is the client's default, but the drivers of librdkafka and of Go also read
security settings, by librdkafka's names, from the file that $DRIVER_SETTINGS names.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rig.compression import CODECS
from rig.distributions import QUICK_JVM_FLAGS, apache_kafka, run
from rig.topic import Topic
from rig.waiting import wait_until

HERE = Path(__file__).parent
PARTITIONS = (0, 1)
BEFORE_ZSTD = ("none", "gzip", "snappy", "lz4")

Command = list[str | Path]
# Builds a driver in an empty folder, and returns the start of its command line.
Build = Callable[[Path], Command]


def python(script: str) -> Build:
    return lambda _: [sys.executable, HERE / "python" / script]


def java(release: str, main_class: str = "JavaClient") -> Build:
    def build(folder: Path) -> Command:
        home = apache_kafka(release).home
        class_path = ["-cp", f"{folder}:{home}/libs/*"]
        run(
            "javac",
            "-proc:none",
            *class_path,
            "-d",
            folder,
            "-sourcepath",
            HERE / "java",
            HERE / f"java/{main_class}.java",
        )
        logging = f"-Dlog4j.configuration=file:{home}/log4j-WARN.properties"
        return ["java", *QUICK_JVM_FLAGS, logging, *class_path, main_class]

    return build


def go(library: str) -> Build:
    def build(folder: Path) -> Command:
        subprocess.run(["go", "build", "-buildvcs=false", "-o", folder / "driver"], cwd=HERE / "go", check=True)
        return [folder / "driver", library]

    return build


def node(folder: Path) -> Command:
    shutil.copytree(HERE / "node", folder, dirs_exist_ok=True)
    run("npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit")
    return ["node", folder / "driver.js"]


@dataclass(frozen=True)
class Client:
    build: Build
    codecs: Sequence[str] = tuple(CODECS)
    groups_in_zookeeper: bool = False


CLIENTS = {
    "scala-0.8.2": Client(java("0.8.2.2", "ScalaClient"), BEFORE_ZSTD, groups_in_zookeeper=True),
    "java-0.10.2": Client(java("0.10.2.2"), BEFORE_ZSTD),
    "java-2.8": Client(java("2.8.2")),
    "java-3.9": Client(java("3.9.1")),
    "java-4.1": Client(java("4.1.1")),
    "kcat": Client(python("with_kcat.py")),
    "confluent-kafka": Client(python("with_confluent_kafka.py")),
    "kafka-python": Client(python("with_kafka_python.py")),
    "aiokafka": Client(python("with_aiokafka.py")),
    "sarama": Client(go("sarama")),
    "franz-go": Client(go("franz-go")),
    "kafka-go": Client(go("kafka-go")),
    "kafkajs": Client(node, ("none", "gzip")),
}


class Entry(NamedTuple):
    partition: int
    offset: int
    key: bytes
    value: bytes

    def __repr__(self) -> str:
        return f"<{self.partition}@{self.offset} {self.key!r}, {len(self.value)} bytes>"


def stored(topic: Topic) -> list[Entry]:
    """What a consumer should read, by the test rig's own decoding."""
    return [
        Entry(partition, record.offset, record.key, record.value)
        for partition in PARTITIONS
        for record in topic.read_all(partition)
    ]


class Consumer:
    """A running `consume`. What it logs goes to the test's own standard error."""

    def __init__(self, command: Command) -> None:
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self._entries: list[Entry] = []
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        with self._process.stdout as lines:
            for partition, offset, key, value in map(str.split, lines):
                self._entries.append(Entry(int(partition), int(offset), bytes.fromhex(key), bytes.fromhex(value)))

    def assert_running(self) -> None:
        assert self._process.poll() is None, f"the consumer exited with {self._process.returncode}"

    def wait_for(self, count: int) -> None:
        wait_until(lambda: len(self._entries) >= count or self.assert_running(), f"a consumer to read {count} records")

    def finish(self) -> list[Entry]:
        """Stops it, and returns all that it read: by partition, and within each in the order read."""
        self.close()
        assert self._process.returncode == 0
        self._reader.join()
        return sorted(self._entries, key=lambda entry: entry.partition)

    def close(self) -> None:
        self._process.stdin.close()
        try:
            self._process.wait(60)
        finally:
            self._process.kill()


@dataclass(frozen=True)
class Driver:
    client: Client
    command: Command

    def produce(self, topic: Topic, codec: str, records: Sequence[tuple[bytes, bytes]]) -> None:
        feed = "".join(f"{key.hex()} {value.hex()}\n" for key, value in records)
        run(*self.command, "produce", topic.cluster.bootstrap, topic.name, codec, feed=feed)

    def consume(self, topic: Topic, group: str | None = None) -> Consumer:
        cluster = topic.cluster
        server = cluster.zookeeper_connect if group and self.client.groups_in_zookeeper else cluster.bootstrap
        return Consumer([*self.command, "consume", server, topic.name, *([group] if group else [])])
