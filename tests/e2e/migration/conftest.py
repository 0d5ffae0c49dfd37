import pytest

from rig.rolling import ROLLING_SETTINGS


@pytest.fixture
def make_java_cluster(make_cluster, make_zookeeper):
    """Three brokers of a release. Those that came with ZooKeeper 3.4 get that server."""

    def make(release, settings=None):
        zookeeper = make_zookeeper(bundled_with=release.distribution) if release.is_before("2.4") else None
        return make_cluster([release.distribution] * 3, ROLLING_SETTINGS | (settings or {}), zookeeper=zookeeper)

    return make
