"""A broker that loses one of its log directories goes on with the others."""

import shutil

from rig.errors import Error
from rig.replicas import produce_to, wait_until_healed
from rig.waiting import wait_until


def test_the_partitions_of_a_failed_directory_move_and_the_others_stay(make_cluster):
    cluster = make_cluster(2, {"auto.leader.rebalance.enable": "false"}, start=False)
    broker, other = cluster.brokers
    broker.settings["log.dirs"] = f"{broker.home}/one,{broker.home}/two"
    cluster.start()
    doomed, spared = (cluster.create_topic(assignment=[[0, 1]], config={"segment.bytes": 1024}) for _ in range(2))
    directory = broker.partition_directory(doomed.name).parent
    assert broker.partition_directory(spared.name).parent != directory
    doomed.write([bytes(600)])

    directory.rename(broker.home / "failed")
    directory.touch()
    shutil.rmtree(broker.home / "failed")
    assert produce_to(broker, doomed, b"x" * 600).error_code == Error.KAFKA_STORAGE_ERROR

    assert doomed.leader(other_than=broker) is other
    doomed.wait_for_isr([other])
    wait_until(lambda: doomed.state().offline_replicas == [broker.id], "the replica to be listed as offline")
    assert produce_to(broker, doomed, b"refused").error_code == Error.KAFKA_STORAGE_ERROR
    assert doomed.write([b"next"]) == 1
    assert spared.leader() is broker
    assert spared.write([b"a"]) == 0

    broker.restart()
    assert spared.write([b"b"]) == 1
    assert not broker.partition_directory(doomed.name).exists(), "an empty log took the place of the lost one"

    broker.stop()
    directory.unlink()
    broker.start()
    wait_until_healed(doomed)
    assert doomed.values() == [bytes(600), b"next"]
