"""Divides the tests among the workers of pytest-xdist, so that few servers are started twice."""

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    for item in items:
        group = "kafka" if "shared_kafka_cluster" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
