"""The throttles hold back replicas that are catching up, and nobody else."""

import time

import pytest

from rig.control import reassign_by_request, wait_for_replicas
from rig.log_dirs import FOLLOWER_RATE, FOLLOWER_REPLICAS, LEADER_RATE, LEADER_REPLICAS, set_rates
from rig.replicas import log_end, wait_until_healed

BATCHES, BATCH_BYTES = 20, 50_000
SMALL_FETCHES = {"replica.fetch.max.bytes": BATCH_BYTES + 100, "auto.leader.rebalance.enable": "false"}
SIDES = pytest.mark.parametrize(
    ("rate", "replicas", "throttler"),
    [(LEADER_RATE, LEADER_REPLICAS, 0), (FOLLOWER_RATE, FOLLOWER_REPLICAS, 1)],
    ids=["leader", "follower"],
)


def filled_topic(cluster, config, assignment=([0],)):
    topic = cluster.create_topic(assignment=assignment, config=config)
    for partition in range(len(assignment)):
        for _ in range(BATCHES):
            topic.write([bytes(BATCH_BYTES)], partition)
    return topic


@SIDES
@pytest.mark.threads
def test_only_a_listed_replica_that_is_out_of_sync_waits_and_changes_apply_at_once(
    make_cluster, rate, replicas, throttler
):
    cluster = make_cluster(2, SMALL_FETCHES)
    follower = cluster.brokers[1]
    moving = filled_topic(cluster, {replicas: f"0:{throttler}, 1:{1 - throttler},2:{throttler}"}, [[0], [0], [0]])
    set_rates(cluster, cluster.brokers[throttler], {rate: 1})

    reassign_by_request(moving, [[0, 1]] * 3)
    moving.wait_for_isr(cluster.brokers, partition=1)
    in_sync = filled_topic(cluster, {replicas: "*"}, [[0, 1]])
    wait_until_healed(in_sync)
    assert [log_end(follower, moving, partition) <= 2 for partition in (0, 2)] == [True, True]

    cluster.set_topic_config(moving.name, {replicas: f"2:{throttler}"})
    moving.wait_for_isr(cluster.brokers, partition=0)
    cluster.brokers[throttler].restart()
    wait_until_healed(filled_topic(cluster, {}, [[0, 1]]))
    assert log_end(follower, moving, 2) <= 4

    set_rates(cluster, cluster.brokers[throttler], {})
    wait_until_healed(moving)


@SIDES
@pytest.mark.parametrize("peer", ["alike", pytest.param("Kafka", marks=pytest.mark.full)])
def test_partitions_together_are_copied_no_faster_than_the_rate(
    make_cluster, subject, request, peer, rate, replicas, throttler
):
    cluster = make_cluster(0, SMALL_FETCHES, start=False)
    for number in (0, 1):
        cluster.add_broker(request.getfixturevalue("kafka") if peer == "Kafka" and number != throttler else subject)
    cluster.start()
    topic = filled_topic(cluster, {replicas: "*"}, [[0], [0]])
    set_rates(cluster, cluster.brokers[throttler], {rate: 2 * BATCHES * BATCH_BYTES})

    began = time.monotonic()
    reassign_by_request(topic, [[0, 1]] * 2)
    wait_for_replicas(topic, [[0, 1]] * 2)
    wait_until_healed(topic)

    # A second's worth, less the tenth that may be saved up and the last fetch, which is not waited for.
    assert time.monotonic() - began > 0.8
