"""A replica comes back with less than it had, while the ISR still vouches for it."""

import pytest

from rig.control import kill
from rig.errors import Error
from rig.losses import lose_half, reboot, replace_disk
from rig.replicas import stored_values, wait_until_healed
from rig.stand_ins import stored_state, wait_for_stored_isr
from rig.topic import fetch_request
from rig.waiting import wait_until

RECORDS = [b"order %04d" % number for number in range(2000)]
BATCH = 100
UNCLEAN = {"unclean.leader.election.enable": "true"}


def fill(topic, records=RECORDS):
    for first in range(0, len(records), BATCH):
        topic.write(records[first : first + BATCH])
    return topic


def crash(cluster, broker):
    broker.kill()
    cluster.expire_registration(broker)


def black_out(cluster):
    for broker in cluster.brokers:
        broker.pause()
    for broker in cluster.brokers:
        crash(cluster, broker)
        reboot(broker)


def bring_down_in_turn(topic):
    """The follower, and then the leader, which so is the last in the ISR. Returns the leader and the follower."""
    leader, follower = (topic.cluster.brokers[number] for number in topic.state().replica_nodes)
    follower.stop()
    wait_for_stored_isr(topic, {leader.id})
    crash(topic.cluster, leader)
    return leader, follower


def tell_of_losses(topic, outcome):
    wait_until_healed(topic)
    kept = topic.values()
    outcome(f"{len(RECORDS) - len(kept)} of {len(RECORDS)} records are lost", is_good=kept == RECORDS)


@pytest.fixture
def orders(make_cluster):
    return fill(make_cluster(2).create_topic(replicas=2, config={"min.insync.replicas": 2}))


def test_a_lost_tail_is_fetched_from_the_follower(orders, outcome):
    """The last replica in sync loses power and half of its log, and is the first to return"""
    leader, follower = bring_down_in_turn(orders)
    lose_half(leader, orders)
    leader.start()
    follower.start()

    tell_of_losses(orders, outcome)
    assert f"Compared the replicas: {orders.name}-0 is now led by {follower.id}" in leader.output()
    orders.write([b"after"])


def test_an_empty_disk_is_filled_from_the_follower(orders, outcome):
    """The last replica in sync returns with an empty disk"""
    leader, follower = bring_down_in_turn(orders)
    replace_disk(leader)
    leader.start()
    leader.restart()
    follower.start()

    tell_of_losses(orders, outcome)
    wait_until(lambda: not (leader.data / "odradek-standing-checkpoint").exists(), "the loss to be forgotten")


@pytest.mark.full
def test_the_longest_log_leads_after_a_blackout(make_cluster, outcome):
    """All three brokers lose power, and the leader and one follower lose half of their logs"""
    cluster = make_cluster(3)
    orders = fill(cluster.create_topic(assignment=[[0, 1, 2]], config={"min.insync.replicas": 2}))
    black_out(cluster)
    for broker in cluster.brokers[:2]:
        lose_half(broker, orders)
    for broker in cluster.brokers:
        broker.start()

    tell_of_losses(orders, outcome)


def elect_by_the_logged_command(subject, broker, topic):
    script, *arguments = broker.output().rpartition("most complete replica: ")[2].partition(" (kafka.")[0].split()
    assert topic.name in arguments
    subject.run(script.removesuffix(".sh"), *(each.replace("HOST:PORT", broker.address) for each in arguments))


def allow_unclean_elections(subject, broker, topic):
    topic.cluster.set_topic_config(topic.name, UNCLEAN)


@pytest.mark.odradek_only
@pytest.mark.parametrize(
    "decide", [elect_by_the_logged_command, pytest.param(allow_unclean_elections, marks=pytest.mark.full)]
)
def test_without_proof_the_partition_waits_for_the_operator(orders, subject, decide):
    leader, follower = bring_down_in_turn(orders)
    lose_half(leader, orders)
    leader.start()

    leader.wait_for_output(f"Partition {orders.name}-0 waits without a leader, because a replica that cannot be asked")
    assert f"broker {follower.id} (was not in sync) is away" in leader.output()
    assert stored_state(orders)["leader"] == -1
    decide(subject, leader, orders)
    assert orders.values() == RECORDS[:1000]


@pytest.mark.odradek_only  # Kafka's high watermark stays behind while the ISR is below its minimum
def test_a_broker_that_was_only_killed_leads_without_the_others(orders):
    leader, _ = bring_down_in_turn(orders)
    leader.start()

    assert orders.leader() is leader
    assert stored_values(leader, orders) == RECORDS


def test_a_single_replica_leads_with_whatever_it_has(make_cluster):
    cluster = make_cluster()
    orders = fill(cluster.create_topic())
    crash(cluster, cluster.broker)
    lose_half(cluster.broker, orders)
    cluster.broker.start()

    assert orders.values() == RECORDS[:1000]


@pytest.mark.odradek_only
@pytest.mark.parametrize("controller", ["before 2.4", pytest.param("kafka", marks=pytest.mark.full)])
def test_an_empty_disk_does_not_lead_under_a_controller_that_cannot_compare(make_cluster, subject, controller, request):
    if controller == "kafka":
        cluster = make_cluster([request.getfixturevalue("kafka"), subject, subject], start=False)
    else:
        cluster = make_cluster(3, {"inter.broker.protocol.version": "2.3"}, start=False)
    for broker in cluster.brokers:
        broker.start()
    orders = fill(cluster.create_topic(assignment=[[1, 2]]))
    leader, follower = bring_down_in_turn(orders)
    replace_disk(leader)
    leader.start()
    leader.wait_for_output(f"Refusing to lead {orders.name}-0")
    follower.start()
    wait_until(lambda: stored_state(orders)["leader"] == -1, "the controller to give the leader up")

    leader.stop()
    cluster.set_topic_config(orders.name, UNCLEAN)
    assert orders.leader() is follower
    leader.start()
    wait_until_healed(orders)
    assert orders.values() == RECORDS


def truncate_by_unclean_election(cluster):
    """Broker 1 has to give up the second half of the records. Returns the topic, and that broker."""
    stale, complete = cluster.brokers
    orders = fill(cluster.create_topic(assignment=[[complete.id, stale.id]], config=UNCLEAN), RECORDS[:1000])
    stale.stop()
    fill(orders, RECORDS[1000:])
    complete.stop()
    stale.start()
    orders.leader()
    complete.start()
    wait_until_healed(orders)
    assert orders.values() == RECORDS[:1000]
    return orders, complete


def dump_set_aside(tools, broker):
    dumps = (tools.run("kafka-dump-log", "--print-data-log", "--files", path) for path in broker.data.glob("*.log"))
    lines = (line for dump in dumps for line in dump.stdout.splitlines())
    return [line.partition("payload: ")[2].encode() for line in lines if "payload: " in line]


def test_committed_records_are_set_aside_before_they_are_truncated(make_cluster, subject, outcome):
    """An unclean election makes a replica truncate 1000 committed records"""
    _, complete = truncate_by_unclean_election(make_cluster(2))

    saved = dump_set_aside(subject, complete)
    outcome(f"{len(saved)} of them can still be read", is_good=saved == RECORDS[1000:])
    assert "Set aside offsets 1000 to 1999" in complete.output()


@pytest.mark.odradek_only
def test_no_more_is_set_aside_than_the_limit_allows(make_cluster, subject):
    _, complete = truncate_by_unclean_election(make_cluster(2, {"odradek.set.aside.max.bytes": 5000}))

    assert dump_set_aside(subject, complete) == RECORDS[1000:1200]
    assert "odradek.set.aside.max.bytes is reached" in complete.output()


@pytest.mark.full
@pytest.mark.odradek_only
def test_kafka_reads_what_was_set_aside_and_starts_beside_it(make_cluster, kafka):
    cluster = make_cluster(2)
    orders, complete = truncate_by_unclean_election(cluster)
    kill(cluster, complete)
    reboot(complete)
    complete.start()
    complete.swap(kafka)

    orders.write([b"after"])
    wait_until_healed(orders)
    assert dump_set_aside(kafka, complete) == RECORDS[1000:]


@pytest.mark.odradek_only
def test_a_reassignment_does_not_end_on_a_replica_that_has_yet_to_tell_of_its_loss(orders):
    cluster = orders.cluster
    source, target = cluster.brokers
    black_out(cluster)
    replace_disk(target)
    move = {"topic": orders.name, "partition": 0, "replicas": [target.id]}
    cluster.write_znode("/admin/reassign_partitions", {"version": 1, "partitions": [move]})
    target.start()
    source.start()

    wait_until(lambda: not source.partition_directory(orders.name).exists(), "the move to end")
    assert orders.values() == RECORDS


@pytest.mark.odradek_only
def test_a_replica_that_has_lost_records_sends_a_consumer_on_and_not_back_to_the_start(orders):
    leader, _ = bring_down_in_turn(orders)
    replace_disk(leader)
    leader.start()
    leader.wait_for_output("waits without a leader")

    (answer,) = leader.call("Fetch", 11, **fetch_request(orders.name, len(RECORDS))).responses[0].partitions
    assert answer.error_code == Error.NOT_LEADER_OR_FOLLOWER
