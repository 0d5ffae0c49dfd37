"""Each test runs our commands on Odradek.

The full suite also runs them on Kafka, and Kafka's own commands on both, with the same expectations.
"""

import contextlib
import json

import pytest

from rig.cluster import Cluster
from rig.distributions import apache_kafka, odradek
from rig.log_dirs import start_with_two_directories

SETTINGS = {
    "auto.leader.rebalance.enable": "false",
    "replica.fetch.backoff.ms": 20,
    "replica.fetch.max.bytes": 60_000,
    "zookeeper.session.timeout.ms": 60_000,
}


@pytest.fixture(scope="module", params=["on Odradek", pytest.param("on Kafka", marks=pytest.mark.full)])
def shared_pair(request, tmp_path_factory, zookeeper):
    kind = odradek() if request.param == "on Odradek" else apache_kafka()
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"), zookeeper, [kind] * 2, SETTINGS)) as cluster:
        yield start_with_two_directories(cluster)


@pytest.fixture
def pair(watch, shared_pair):
    """Two brokers with two log directories each. Leave them running, with nothing under way."""
    return watch(shared_pair)


@pytest.fixture(params=["ours", pytest.param("Kafka's", marks=pytest.mark.full)])
def tools(request):
    return odradek() if request.param == "ours" else apache_kafka()


@pytest.fixture
def old_tools(tools):
    """For what Kafka 3 has dropped."""
    return tools if tools.is_odradek else apache_kafka("2.8.2")


@pytest.fixture
def partition_file(tmp_path):
    def write(*partitions):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.json"
        path.write_text(json.dumps({"version": 1, "partitions": partitions}))
        return path

    return write
