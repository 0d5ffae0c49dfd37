"""Each command that has Odradek's own client, on a listener that serves nobody without a login."""

import contextlib
import json

import pytest

from rig import sasl
from rig.cluster import Cluster
from rig.server import write_properties

pytestmark = pytest.mark.odradek_only

FILE = "--command-config client.properties"
COMMANDS = {
    "kafka-broker-api-versions": (FILE, "SaslHandshake"),
    "kafka-cluster": ("cluster-id --config client.properties", "Cluster ID"),
    "kafka-configs": (f"{FILE} --describe --topic orders --all", "retention.ms"),
    "kafka-consumer-groups": (f"{FILE} --reset-offsets --group g --topic orders --to-latest --dry-run", "orders"),
    "kafka-delete-records": (f"{FILE} --offset-json-file offsets.json", "low_watermark: 1"),
    "kafka-get-offsets": (f"{FILE} --topic orders", "orders:0:1"),
    "kafka-leader-election": (
        "--admin.config client.properties --election-type preferred --topic orders --partition 0",
        "orders-0",
    ),
    "kafka-log-dirs": (f"{FILE} --describe", "orders-0"),
    "kafka-reassign-partitions": (f"{FILE} --list", "No partition reassignments"),
    "kafka-transactions": (f"{FILE} list", "TransactionalId"),
}


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory, zookeeper, subject):
    settings = sasl.broker_settings() | {"offsets.topic.num.partitions": 1}
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"), zookeeper, [subject], settings)) as cluster:
        cluster.start()
        cluster.create_topic("orders").write([b"one"])
        write_properties(cluster.home / "client.properties", sasl.client_settings("alice"))
        offsets = {"version": 1, "partitions": [{"topic": "orders", "partition": 0, "offset": 1}]}
        (cluster.home / "offsets.json").write_text(json.dumps(offsets))
        yield cluster


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_logs_in(watch, shared_cluster, subject, monkeypatch, command):
    cluster = watch(shared_cluster)
    monkeypatch.chdir(cluster.home)
    arguments, expected = COMMANDS[command]
    done = subject.run(command, *arguments.split(), "--bootstrap-server", cluster.bootstrap)
    assert expected in done.stdout
    assert "has no effect" not in done.stderr
