"""What a stopped Apache Kafka leaves behind, staged without a JVM, and `odradek migrate` to look at it."""

from __future__ import annotations

import contextlib
import json
import socketserver
import struct
import subprocess
import sys
import threading
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kazoo.client import KazooClient

from rig.broker import Broker
from rig.cluster import Cluster
from rig.commands import next_line
from rig.distributions import Distribution, odradek, run
from rig.records import record_set
from rig.server import write_properties
from rig.topic import Topic

FETCH, SASL_HANDSHAKE, API_VERSIONS, DESCRIBE_CONFIGS = 1, 17, 18, 32
CLUSTER_ID = "q3Zt0cJ8RkO1vXw5Yb7HnA"
TOPIC_ID = "Lm4xQ0pVTZ2c8Jr1sE9uKw"
STAGED_VALUES = [b"one", b"two"]
MIGRATE = (Path(odradek().environment["ODRADEK_BUILD"], "odradek"), "migrate")
FIRST_SEGMENT = "00000000000000000000.log"


def create_chroot(cluster: Cluster) -> None:
    """For what is stored before any broker has started."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No chroot path exists")
        cluster.znodes.ensure_path("/")


def stage_kafka(cluster: Cluster, release: str) -> Topic:
    """Leaves broker 0 as that release would, after a clean stop, with one topic that holds STAGED_VALUES."""
    version = tuple(int(part) for part in release.split("."))
    topic, data = cluster.topic("orders"), cluster.broker.data
    directory = cluster.broker.partition_directory(topic.name)
    directory.mkdir(parents=True)
    (directory / FIRST_SEGMENT).write_bytes(record_set(2 if version >= (0, 11) else 1, STAGED_VALUES))
    owner = "broker.id=0\n" + (f"cluster.id={CLUSTER_ID}\n" if version >= (2, 4) else "")
    (data / "meta.properties").write_text(f"#\n#Mon Jan 01 00:00:00 UTC 2018\nversion=0\n{owner}")
    (data / "replication-offset-checkpoint").write_text(f"0\n1\n{topic.name} 0 {len(STAGED_VALUES)}\n")
    (data / ".kafka_cleanshutdown").write_text('{"version":0,"brokerEpoch":-1}' if version >= (3, 7) else "")

    assignment: dict[str, object] = {"version": 1, "partitions": {"0": [0]}}
    state = {"version": 1, "leader": -1, "leader_epoch": 1, "controller_epoch": 1, "isr": [0]}
    znodes: dict[str, object] = {
        "/cluster/id": {"version": "1", "id": CLUSTER_ID},
        "/controller_epoch": b"1",
        "/brokers/ids": b"",
        f"/brokers/topics/{topic.name}": assignment,
        f"/brokers/topics/{topic.name}/partitions/0/state": state,
        f"/config/topics/{topic.name}": {"version": 1, "config": {}},
    }
    if version >= (0, 11):
        znodes["/latest_producer_id_block"] = b""
    if version >= (1, 0):
        znodes["/log_dir_event_notification"] = b""
    if version >= (2, 7):
        znodes["/feature"] = {"version": 2 if version >= (3, 3) else 1, "status": 1, "features": {}}
    if version >= (2, 8):
        assignment["topic_id"] = TOPIC_ID
        (directory / "partition.metadata").write_text(f"version: 0\ntopic_id: {TOPIC_ID}")
    create_chroot(cluster)
    for path, content in znodes.items():
        cluster.write_znode(path, content)
    return topic


def hold_lock(cleanup: contextlib.ExitStack, broker: Broker, prefix: tuple[str, ...] = ()) -> int:
    """Has a process lock the log directory as the JVM does, until the test ends. Returns its id."""
    program = "import fcntl, sys; file = open(sys.argv[1], 'w'); fcntl.lockf(file, fcntl.LOCK_EX); print(); input()"
    command = [*prefix, sys.executable, "-u", "-c", program, str(broker.data / ".lock")]
    holder = cleanup.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    cleanup.callback(holder.kill)
    assert holder.stdout
    next_line(holder.stdout)
    return holder.pid


def _text(value: str) -> bytes:
    return struct.pack(">h", len(value)) + value.encode()


def register_kafka(
    cleanup: contextlib.ExitStack, cluster: Cluster, settings: Mapping[str, str], has_sasl: bool = True
) -> None:
    """Adds a broker that answers ApiVersions v0 as Kafka 3.9 would, and DescribeConfigs v0 with `settings`.

    Without SASL, it passes for the first version of Odradek.
    """
    place = cluster.add_broker(odradek())
    entries = b"".join(_text(name) + _text(value) + bytes(3) for name, value in settings.items())
    answers = {
        API_VERSIONS: struct.pack(">hi6h", 0, 2, FETCH, 0, 17, SASL_HANDSHAKE if has_sasl else API_VERSIONS, 0, 1),
        DESCRIBE_CONFIGS: struct.pack(">iihhbhi", 0, 1, 0, -1, 4, 0, len(settings)) + entries,
    }

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            while size := self.rfile.read(4):
                key, _, correlation_id = struct.unpack_from(">hhi", self.rfile.read(int.from_bytes(size, "big")))
                self.wfile.write(struct.pack(">ii", 4 + len(answers[key]), correlation_id) + answers[key])

    server = cleanup.enter_context(socketserver.TCPServer(("127.0.0.1", place.port), Handler))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    cleanup.callback(server.shutdown)
    cluster.write_znode(f"/brokers/ids/{place.id}", {"version": 1, "host": "127.0.0.1", "port": place.port})


def _znodes_under(client: KazooClient, path: str) -> dict[object, object]:
    found: dict[object, object] = {path: client.get(path)}
    for child in client.get_children(path):
        found |= _znodes_under(client, f"{path.rstrip('/')}/{child}")
    return found


def everything_stored(cluster: Cluster) -> dict[object, object]:
    """Each file of the first broker with its time of change, and each znode with its version."""
    files: dict[object, object] = {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in (cluster.broker.data, *cluster.broker.data.rglob("*"))
    }
    return files | _znodes_under(cluster.znodes, "/")


def settings_in_force(broker: Broker) -> dict[str, str]:
    (result,) = broker.call(
        "DescribeConfigs", resources=[{"resource_type": 4, "resource_name": str(broker.id)}]
    ).results
    return {config.name: config.value for config in result.configs}


def migrate(
    *arguments: object, prefix: tuple[str, ...] = (), tools: Distribution | None = None
) -> subprocess.CompletedProcess[str]:
    """`tools` is Odradek with another environment."""
    command: tuple[str | Path, ...] = (*prefix, *MIGRATE)
    return run(*command, *arguments, check=False, environment=(tools or odradek()).environment)


def check(broker: Broker, *flags: str, tools: Distribution | None = None) -> Any:
    """The report of `migrate check`, whose exit status must agree with it."""
    write_properties(broker.properties, broker.settings)
    result = migrate("check", broker.properties, "--json", *flags, tools=tools)
    report = json.loads(result.stdout)
    assert result.returncode == (0 if report["go"] else 1), result.stderr
    return report
