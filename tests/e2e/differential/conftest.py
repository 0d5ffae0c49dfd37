"""The same requests go to Apache Kafka 3.9.1 and to the subject, and a test fails if any answers differ."""

import contextlib

import pytest

from rig import acls
from rig.cluster import Cluster
from rig.twins import Twins


@pytest.fixture
def twins(kafka_cluster, cluster):
    with contextlib.closing(Twins(kafka_cluster, cluster)) as made:
        yield made


@pytest.fixture(scope="session")
def guarded_clusters(tmp_path_factory, zookeeper, kafka, subject):
    """Kafka and the subject, each with users and an authorizer. A test starts by setting the ACLs that it wants."""
    settings = acls.SETTINGS | {"delegation.token.secret.key": "secret", "offsets.topic.num.partitions": 1}
    with contextlib.ExitStack() as cleanup:
        clusters = [
            Cluster(tmp_path_factory.mktemp("cluster"), zookeeper, [kind], settings) for kind in (kafka, subject)
        ]
        for cluster in clusters:
            cleanup.callback(cluster.close)
            cluster.start()
        yield clusters


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    twins = pyfuncitem.funcargs.get("twins")
    try:
        result = yield
    finally:
        if twins and twins.differences:
            pytest.fail("\n".join([f"{len(twins.differences)} differences:", *twins.differences[:40]]))
    for claim in pyfuncitem.iter_markers("compares"):
        assert (claim.args[0], pyfuncitem.funcargs["version"]) in twins.asked, "the test never sent that request"
    return result
