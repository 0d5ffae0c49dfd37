"""Divides the tests among the workers of pytest-xdist, so that few servers are started twice."""

import socket

import pytest

SHARED_JVMS = ("shared_kafka_cluster", "guarded_clusters")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    for item in items:
        group = next((name for name in SHARED_JVMS if name in item.fixturenames), item.path.stem)
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture
def dead_address():
    """A port of this machine where nobody listens."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{deaf.getsockname()[1]}"
