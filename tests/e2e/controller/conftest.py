import pytest

from rig.waiting import wait_until

SETTINGS = {
    # Tests end sessions themselves, and freeze brokers that must stay registered.
    "zookeeper.session.timeout.ms": 60_000,
    "auto.leader.rebalance.enable": "false",
    "replica.fetch.backoff.ms": 20,
    "replica.fetch.wait.max.ms": 100,
}


@pytest.fixture
def start_cluster(make_cluster):
    """Broker 0 is the controller. `each` gives some brokers settings of their own."""

    def start(size, settings=None, each=None):
        cluster = make_cluster(size, {**SETTINGS, **(settings or {})}, start=False)
        for number, own in (each or {}).items():
            cluster.brokers[number].settings.update(own)
        cluster.broker.start()
        for broker in cluster.brokers[1:]:
            broker.launch()
        for broker in cluster.brokers[1:]:
            broker.wait_ready()
        wait_until(lambda: len(cluster.broker.call("Metadata", 1).brokers) == size, "the controller to list all")
        return cluster

    return start
