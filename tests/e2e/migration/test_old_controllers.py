"""Before 2.2, Kafka's controller cannot tell a broker that has restarted from one that never left."""

import pytest

from rig.releases import RELEASES
from rig.rolling import ROLLING_SETTINGS, wait_until_in_sync


@pytest.mark.odradek_only
@pytest.mark.parametrize("kind", ["odradek", pytest.param("kafka", marks=pytest.mark.full)])
def test_a_broker_that_restarts_while_the_controller_is_busy_gets_its_roles(make_cluster, subject, kind):
    first = RELEASES["1.1"].distribution if kind == "kafka" else subject
    cluster = make_cluster([first, subject], ROLLING_SETTINGS | {"inter.broker.protocol.version": "1.1"}, start=False)
    controller, quick = cluster.brokers
    controller.start()
    quick.start()
    topic = cluster.create_topic(assignment=[[quick.id, controller.id]])

    controller.pause()
    quick.kill()
    cluster.expire_registration(quick)
    quick.launch()
    quick.wait_for_output("for the controller to notice that broker 1 was away")
    assert not cluster.znodes.exists("/brokers/ids/1")
    controller.resume()

    quick.wait_ready()
    wait_until_in_sync(cluster)
    topic.write([b"replicated"])
