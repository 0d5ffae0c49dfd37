"""The fixtures of the pytest suites. docs/testing.md describes them."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Generator, Iterator, Sequence

import pytest

from rig.cluster import Cluster
from rig.distributions import Distribution, apache_kafka, odradek
from rig.kerberos import Kdc
from rig.server import Server, Settings
from rig.zookeeper import ZooKeeper

CLUSTERS_IN_USE = pytest.StashKey[list[Cluster]]()
Watch = Callable[[Cluster], Cluster]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--subject",
        choices=["odradek", "kafka"],
        default="odradek",
        help="the broker under test; kafka shows that the tests ask for what Apache Kafka does",
    )


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.config.getoption("subject") == "kafka" and item.get_closest_marker("odradek_only"):
        pytest.skip("Apache Kafka makes no such promise")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    """A crash report fails the test that caused it, even if its broker lives on for other tests."""
    try:
        return (yield)
    finally:
        for cluster in item.stash.get(CLUSTERS_IN_USE, []):
            cluster.check_health()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed:
        for cluster in item.stash.get(CLUSTERS_IN_USE, []):
            report.sections += [
                (f"end of {broker.home}/output.log", broker.output_tail()) for broker in cluster.brokers
            ]
    return report


@pytest.fixture
def watch(request: pytest.FixtureRequest) -> Watch:
    """Ties a cluster to this test: its crash reports fail the test, and its logs are shown if the test fails."""

    def add(cluster: Cluster) -> Cluster:
        request.node.stash.setdefault(CLUSTERS_IN_USE, []).append(cluster)
        return cluster

    return add


@pytest.fixture(scope="session")
def kafka() -> Distribution:
    return apache_kafka()


@pytest.fixture(scope="session")
def subject(pytestconfig: pytest.Config) -> Distribution:
    return apache_kafka() if pytestconfig.getoption("subject") == "kafka" else odradek()


@pytest.fixture(scope="session")
def zookeeper(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ZooKeeper]:
    """Shared, so a test that disturbs ZooKeeper takes `make_zookeeper` instead."""
    with contextlib.closing(ZooKeeper(tmp_path_factory.mktemp("zookeeper"))) as shared:
        shared.start()
        yield shared


@pytest.fixture(scope="session")
def kdc(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Kdc]:
    with contextlib.closing(Kdc(tmp_path_factory.mktemp("realm") / "kdc")) as shared:
        shared.start()
        yield shared


@pytest.fixture
def cleanup() -> Iterator[contextlib.ExitStack]:
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def make_zookeeper(cleanup: contextlib.ExitStack, tmp_path_factory: pytest.TempPathFactory) -> Callable[..., ZooKeeper]:
    def make(size: int = 1, bundled_with: Distribution | None = None) -> ZooKeeper:
        made = ZooKeeper(tmp_path_factory.mktemp("zookeeper"), size, bundled_with)
        cleanup.callback(made.close)
        made.start()
        return made

    return make


@pytest.fixture
def make_cluster(
    request: pytest.FixtureRequest,
    cleanup: contextlib.ExitStack,
    tmp_path_factory: pytest.TempPathFactory,
    subject: Distribution,
    watch: Watch,
) -> Callable[..., Cluster]:
    """A cluster of this test's own: `make_cluster(3)`, or `make_cluster([kafka, subject], {"num.partitions": 2})`."""

    def make(
        brokers: int | Sequence[Distribution] = 1,
        settings: Settings | None = None,
        start: bool = True,
        zookeeper: ZooKeeper | None = None,
    ) -> Cluster:
        made = Cluster(
            tmp_path_factory.mktemp("cluster"),
            zookeeper or request.getfixturevalue("zookeeper"),
            [subject] * brokers if isinstance(brokers, int) else brokers,
            settings,
        )
        cleanup.callback(watch(made).close)
        if start:
            made.start()
        return made

    return make


def shared_cluster(
    tmp_path_factory: pytest.TempPathFactory, zookeeper: ZooKeeper, distribution: Distribution
) -> Iterator[Cluster]:
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"), zookeeper, [distribution])) as shared:
        shared.start()
        yield shared


@pytest.fixture(scope="session")
def shared_subject_cluster(
    tmp_path_factory: pytest.TempPathFactory, zookeeper: ZooKeeper, subject: Distribution
) -> Iterator[Cluster]:
    yield from shared_cluster(tmp_path_factory, zookeeper, subject)


@pytest.fixture(scope="session")
def shared_kafka_cluster(
    tmp_path_factory: pytest.TempPathFactory, zookeeper: ZooKeeper, kafka: Distribution
) -> Iterator[Cluster]:
    yield from shared_cluster(tmp_path_factory, zookeeper, kafka)


@pytest.fixture
def cluster(watch: Watch, shared_subject_cluster: Cluster) -> Iterator[Cluster]:
    """One broker under test, shared with other tests: use topics of your own, and leave it running."""
    yield watch(shared_subject_cluster)
    try:
        shared_subject_cluster.check_health()
    except AssertionError:
        # A new process keeps the tests that follow from failing too.
        Server.kill(shared_subject_cluster.broker)
        shared_subject_cluster.expire_registration(shared_subject_cluster.broker)
        shared_subject_cluster.broker.start()
        raise


@pytest.fixture
def kafka_cluster(watch: Watch, shared_kafka_cluster: Cluster) -> Cluster:
    """One broker of Apache Kafka 3.9.1, shared in the same way."""
    return watch(shared_kafka_cluster)
