"""No producer id is handed out twice, whether blocks come from ZooKeeper or from the controller."""

import pytest

from rig.errors import Error
from rig.waiting import wait_until


def new_id(broker):
    def granted():
        answer = broker.call("InitProducerId", 1, transactional_id=None, transaction_timeout_ms=1000)
        return answer if answer.error_code == Error.NONE else None

    return wait_until(granted, f"a producer id from {broker}").producer_id


@pytest.mark.parametrize("versions", [("2.8", "2.8"), ("3.9", "3.9"), ("2.8", "3.9")], ids=" and ".join)
def test_producer_ids_differ_across_brokers_restarts_and_controllers(make_cluster, versions):
    cluster = make_cluster(2, start=False)
    for broker, version in zip(cluster.brokers, versions, strict=True):
        broker.settings["inter.broker.protocol.version"] = version
    cluster.start()

    ids = [new_id(broker) for broker in cluster.brokers * 2]
    for broker in cluster.brokers:
        broker.restart()
        ids += [new_id(broker) for broker in cluster.brokers]

    assert len(set(ids)) == len(ids)
    assert max(ids) <= int(cluster.read_znode("/latest_producer_id_block")["block_end"])
