import functools

import pytest

from e2e.clients.drivers import CLIENTS, Driver


@pytest.fixture(scope="session")
def drivers(tmp_path_factory):
    """Builds a client's driver on first use."""
    return functools.cache(lambda name: Driver(CLIENTS[name], CLIENTS[name].build(tmp_path_factory.mktemp(name))))


@pytest.fixture
def consume(drivers, cleanup):
    def consume(name, topic, group=None):
        consumer = drivers(name).consume(topic, group)
        cleanup.callback(consumer.close)
        return consumer

    return consume
