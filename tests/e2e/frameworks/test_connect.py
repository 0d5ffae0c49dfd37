"""Kafka Connect in distributed mode."""

import http.client
import json
from contextlib import closing

import pytest

from e2e.frameworks.reading import committed
from rig.groups import Group
from rig.server import write_properties
from rig.waiting import wait_until

pytestmark = pytest.mark.full


def rest(worker, method, path, body=None):
    """The answer, or None while the worker is starting or rebalancing."""
    with closing(http.client.HTTPConnection(worker.address, timeout=120)) as connection:
        try:
            connection.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"})
            answer = connection.getresponse()
        except OSError:
            return None
        content = answer.read()
    assert answer.status != http.HTTPStatus.BAD_REQUEST, content
    return json.loads(content) if answer.status < 300 else None


@pytest.fixture
def workers(cluster, make_program):
    workers = [make_program("connect", "org.apache.kafka.connect.cli.ConnectDistributed") for _ in range(2)]
    for worker in workers:
        settings = {
            "bootstrap.servers": cluster.bootstrap,
            "group.id": "connect",
            "listeners": f"http://{worker.address}",
            "key.converter": "org.apache.kafka.connect.storage.StringConverter",
            "value.converter": "org.apache.kafka.connect.storage.StringConverter",
            **{f"{kind}.storage.topic": f"connect-{kind}" for kind in ("config", "offset", "status")},
            "exactly.once.source.support": "enabled",
            "consumer.isolation.level": "read_committed",
            "consumer.session.timeout.ms": 15_000,
            "offset.flush.interval.ms": 1000,
            "scheduled.rebalance.max.delay.ms": 0,
            "plugin.discovery": "service_load",
        }
        write_properties(worker.home / "worker.properties", settings)
        worker.start("worker.properties")
    group = Group(cluster, "connect")
    workers[0].wait_until(lambda: len(group.describe().members) == 2, "to form a group of two")
    return workers


def test_a_source_goes_on_exactly_where_its_killed_worker_stopped(cluster, workers, tmp_path):
    source, sink, topic = tmp_path / "source.txt", tmp_path / "sink.txt", cluster.topic("lines")
    lines = [f"line-{number}" for number in range(200)]
    source.write_text("".join(f"{line}\n" for line in lines[:100]))
    sink.touch()

    def create(name, settings):
        workers[0].wait_until(lambda: rest(workers[0], "PUT", f"/connectors/{name}/config", settings), f"to add {name}")

    def source_worker():
        tasks = (rest(workers[0], "GET", "/connectors/source/status") or {}).get("tasks", [])
        running = [task["worker_id"] for task in tasks if task["state"] == "RUNNING"]
        return next((worker for worker in workers if worker.address in running), None)

    creation = {"topic.creation.default.partitions": 1, "topic.creation.default.replication.factor": 3}
    create("source", {"connector.class": "FileStreamSource", "file": str(source), "topic": topic.name, **creation})
    workers[0].wait_until(lambda: committed(topic) == lines[:100], "to read the file")
    create("sink", {"connector.class": "FileStreamSink", "file": str(sink), "topics": topic.name})
    workers[0].wait_until(lambda: sink.read_text().split()[:100] == lines[:100], "to write the file")

    victim = wait_until(source_worker, "the source's task to run")
    victim.kill()
    with source.open("a") as appending:
        appending.writelines(f"{line}\n" for line in lines[100:])

    (survivor,) = (worker for worker in workers if worker is not victim)
    survivor.wait_until(lambda: lines[-1] in sink.read_text().split(), "to take over")
    assert committed(topic) == lines
    # This sink promises each record at least once.
    assert list(dict.fromkeys(sink.read_text().split())) == lines
