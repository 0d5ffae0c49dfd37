import pytest

from rig.monitoring import Endpoint


@pytest.fixture
def make_monitored(make_cluster):
    """A running cluster, and the endpoint of each of its Odradek brokers."""

    def make(brokers=1, settings=None, **options):
        quick = {"offsets.topic.num.partitions": 3, "group.initial.rebalance.delay.ms": 0}
        cluster = make_cluster(brokers, {**quick, **(settings or {})}, start=False, **options)
        endpoints = [Endpoint(broker) for broker in cluster.brokers if broker.distribution.is_odradek]
        cluster.start()
        for endpoint in endpoints:
            endpoint.wait_for("/readyz", 200)
        return cluster, endpoints

    return make


@pytest.fixture
def hostile_names():
    return [
        "<script>document.title='taken'</script>",
        '"><img src=x onerror="document.title=1">',
        'a"} 1\nforged_metric{x="y',
        "back\\slash &amp; %s%n",
        "\x1b[2J\u2028[2026-01-01 00:00:00,000] ERROR forged",
    ]
