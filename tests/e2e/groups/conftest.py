"""A broker with short group timeouts for each file, and members whose connections are closed for them."""

import contextlib

import pytest

from rig.cluster import Cluster
from rig.groups import QUICK_GROUPS, Group, Member


@pytest.fixture(scope="module")
def module_cluster(tmp_path_factory, zookeeper, subject):
    settings = {**QUICK_GROUPS, "group.max.size": 4, "offsets.retention.check.interval.ms": 3_600_000}
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"), zookeeper, [subject], settings)) as shared:
        shared.start()
        yield shared


@pytest.fixture
def cluster(watch, module_cluster):
    return watch(module_cluster)


@pytest.fixture
def group(cluster):
    return Group(cluster)


@pytest.fixture
def make_member(cleanup):
    return lambda *arguments, **fields: cleanup.enter_context(contextlib.closing(Member(*arguments, **fields)))
