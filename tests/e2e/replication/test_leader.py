"""What a leader makes of its followers' fetches. The followers are played by the test."""

import signal
from pathlib import Path

import pytest

from rig.errors import Error
from rig.records import batch, read_records
from rig.replicas import append_to, consume_from, high_watermark, log_end, produce_to
from rig.stand_ins import StandInController, StandInFollower, stored_state, wait_for_stored_isr
from rig.topic import LATEST, list_offsets_request, produce_request
from rig.waiting import wait_until

BOTH_GENERATIONS = pytest.mark.parametrize("version", ["2.4", "3.9"], ids=["by znode", "by AlterPartition"])
QUICK_LAG = {"replica.lag.time.max.ms": 400, "replica.fetch.wait.max.ms": 100}


@pytest.fixture
def lead(make_cluster):
    """Gives a real leader, a topic, and its stand-in followers."""

    def make(followers=2, version="3.9", settings=None, config=None):
        fixed = {"inter.broker.protocol.version": version, "controlled.shutdown.enable": "false"}
        cluster = make_cluster(1, {**fixed, **(settings or {})})
        stand_ins = [StandInFollower(cluster) for _ in range(followers)]
        topic = cluster.create_topic(assignment=[list(range(followers + 1))], config=config)
        return cluster.broker, topic, *stand_ins

    return make


def send_produce(connection, topic, value):
    connection.send("Produce", 8, **produce_request(topic.name, batch([value])))


def receive_produce(connection):
    return connection.receive().responses[0].partition_responses[0]


def latest_offset(leader, topic, version=5):
    return leader.call("ListOffsets", version, **list_offsets_request(topic.name, LATEST)).topics[0].partitions[0]


def fetch_until_in_isr(follower, topic, offset):
    def joined():
        follower.fetch(topic, offset)
        return follower.id in stored_state(topic)["isr"]

    wait_until(joined, f"broker {follower.id} to join the ISR")


def drop_from_isr(follower, topic):
    """By the controller, which raises the leader epoch."""
    epoch = stored_state(topic)["leader_epoch"]
    follower.deregister()
    wait_until(lambda: topic.state().leader_epoch > epoch, "a new leader epoch")


def test_consumers_see_only_what_the_whole_isr_has(lead):
    leader, topic, quick, slow = lead()
    append_to(leader, topic, b"a", b"b", b"c")

    assert [record.value for record in read_records(quick.fetch(topic, 0).records)] == [b"a", b"b", b"c"]
    quick.fetch(topic, 3)
    assert topic.values() == []

    slow.fetch(topic, 2)
    assert [record.value for record in read_records(topic.fetch(0).records)] == [b"a", b"b"]
    assert latest_offset(leader, topic).offset == 2
    assert quick.fetch(topic, 3).high_watermark == 2


def test_the_high_watermark_does_not_follow_a_follower_backwards(lead):
    leader, topic, follower = lead(followers=1)
    append_to(leader, topic, b"a", b"b")
    follower.fetch(topic, 2)

    assert follower.fetch(topic, 0).high_watermark == 2


def test_only_acks_all_waits_for_the_followers(lead):
    leader, topic, follower = lead(followers=1)

    with leader.connect() as connection:
        connection.send("Produce", 8, **produce_request(topic.name, batch([b"none"]), acks=0))
        connection.send("Produce", 8, **produce_request(topic.name, batch([b"leader"]), acks=1))
        assert receive_produce(connection).base_offset == 1

        send_produce(connection, topic, b"all")
        wait_until(lambda: log_end(leader, topic) == 3, "the append")
        follower.fetch(topic, 2)
        assert connection.stays_silent(0.1)

        follower.fetch(topic, 3)
        answer = receive_produce(connection)
        assert (answer.error_code, answer.base_offset) == (Error.NONE, 2)


def test_a_write_that_timed_out_is_committed_all_the_same_once_it_is_replicated(lead):
    leader, topic, follower = lead(followers=1)

    assert produce_to(leader, topic, b"late", timeout_ms=50).error_code == Error.REQUEST_TIMED_OUT
    follower.fetch(topic, 1)

    assert topic.values() == [b"late"]


def test_a_retried_batch_waits_for_the_replication_of_the_first_try(lead):
    _, topic, follower = lead(followers=1)
    records = batch([b"once"], producer_id=7, producer_epoch=0, base_sequence=0)

    assert topic.produce(records, timeout_ms=50).error_code == Error.REQUEST_TIMED_OUT
    assert topic.produce(records, timeout_ms=50).error_code == Error.REQUEST_TIMED_OUT
    follower.fetch(topic, 1)

    assert topic.produce(records).error_code == Error.NONE
    assert topic.values() == [b"once"]


@pytest.mark.odradek_only
def test_the_writes_of_one_connection_wait_together_and_are_answered_in_order(lead):
    leader, topic, follower = lead(followers=1)

    with leader.connect() as connection:
        for number in range(5):
            send_produce(connection, topic, b"%d" % number)
        wait_until(lambda: log_end(leader, topic) == 5, "all five to be appended with none replicated")

        follower.fetch(topic, 2)
        assert [receive_produce(connection).base_offset for _ in range(2)] == [0, 1]
        assert connection.stays_silent(0.1)

        follower.fetch(topic, 5)
        assert [receive_produce(connection).base_offset for _ in range(3)] == [2, 3, 4]


def test_a_deposed_leader_fails_the_writes_that_wait(lead):
    leader, topic, follower = lead(followers=1)

    with leader.connect() as connection:
        send_produce(connection, topic, b"in doubt")
        wait_until(lambda: log_end(leader, topic) == 1, "the append")
        StandInController(topic).leader_and_isr(leader, follower.id, 1)

        assert receive_produce(connection).error_code == Error.NOT_LEADER_OR_FOLLOWER


@BOTH_GENERATIONS
def test_a_follower_leaves_the_isr_when_it_lags_and_returns_when_it_catches_up(lead, version):
    leader, topic, follower = lead(1, version, QUICK_LAG)
    cluster = topic.cluster

    assert produce_to(leader, topic, b"a").error_code == Error.NONE
    assert stored_state(topic)["isr"] == [0]
    topic.wait_for_isr([leader])

    fetch_until_in_isr(follower, topic, 1)
    topic.wait_for_isr(cluster.brokers)

    assert stored_state(topic)["leader_epoch"] == 0
    notices_ever_made = cluster.znodes.exists("/isr_change_notification").cversion
    assert (notices_ever_made > 0) == (version == "2.4")


def test_idle_and_busy_followers_stay_in_the_isr(lead):
    leader, idle, follower = lead(1, settings={"replica.lag.time.max.ms": 1500})
    busy, neglected = (idle.cluster.create_topic(assignment=[[0, 1]]) for _ in range(2))
    for topic in (idle, busy):
        fetch_until_in_isr(follower, topic, 0)
    versions = [stored_version(idle), stored_version(busy)]
    append_to(leader, neglected, b"a")

    def keeps_pace_without_ever_being_at_the_end():
        previous_end = log_end(leader, busy)
        append_to(leader, busy, b"more")
        follower.fetch(busy, previous_end)
        return stored_state(neglected)["isr"] == [0]

    wait_until(keeps_pace_without_ever_being_at_the_end, "a whole lag interval to pass")
    assert [stored_version(idle), stored_version(busy)] == versions


def stored_version(topic):
    return topic.cluster.znodes.exists(f"/brokers/topics/{topic.name}/partitions/0/state").version


@BOTH_GENERATIONS
def test_a_follower_counts_until_its_removal_is_stored(make_cluster, make_zookeeper, version):
    zookeeper = make_zookeeper()
    settings = {"inter.broker.protocol.version": version, "controlled.shutdown.enable": "false", **QUICK_LAG}
    cluster = make_cluster(1, {**settings, "zookeeper.session.timeout.ms": 30_000}, zookeeper=zookeeper)
    follower = StandInFollower(cluster)
    topic = cluster.create_topic(assignment=[[0, 1]])
    fetch_until_in_isr(follower, topic, 0)
    topic.wait_for_isr(cluster.brokers)

    with cluster.broker.connect() as session:
        zookeeper.nodes[0].pause()
        assert produce_to(cluster.broker, topic, b"a", timeout_ms=1200).error_code == Error.REQUEST_TIMED_OUT

        # It catches up too late, and then has nothing more to say: its session names no partition.
        opened = session.call("Fetch", 12, session_epoch=0, **follower.request(topic, 1))
        zookeeper.nodes[0].resume()
        epochs = iter(range(1, 10_000))

        def left_and_returned():
            session.call("Fetch", 12, replica_id=follower.id, session_id=opened.session_id, session_epoch=next(epochs))
            return stored_version(topic) >= 2 and stored_state(topic)["isr"] == [0, 1]

        wait_until(left_and_returned, "the follower to leave the ISR and join it again")


def test_below_min_insync_replicas_nothing_is_committed(lead):
    leader, topic, follower = lead(1, config={"min.insync.replicas": 2})
    drop_from_isr(follower, topic)

    assert produce_to(leader, topic, b"refused").error_code == Error.NOT_ENOUGH_REPLICAS
    append_to(leader, topic, b"taken")
    assert (log_end(leader, topic), high_watermark(leader, topic)) == (1, 0)

    follower.register()
    fetch_until_in_isr(follower, topic, 1)
    wait_until(lambda: topic.values() == [b"taken"], "the record to be committed")


def test_lowering_min_insync_replicas_takes_effect_at_once(lead):
    leader, topic, follower = lead(1, config={"min.insync.replicas": 2})
    drop_from_isr(follower, topic)

    topic.cluster.set_topic_config(topic.name, {"min.insync.replicas": 1})

    wait_until(lambda: produce_to(leader, topic, b"a").error_code == Error.NONE, "a write to be accepted")


def test_min_insync_replicas_is_capped_at_the_number_of_replicas(cluster):
    topic = cluster.create_topic(config={"min.insync.replicas": 3})

    topic.write([b"a"])

    assert topic.values() == [b"a"]


def test_a_follower_joins_only_at_the_start_of_the_leaders_epoch(lead):
    leader, topic, member, returning = lead()
    append_to(leader, topic, b"a", b"b", b"c")
    member.fetch(topic, 1)
    drop_from_isr(returning, topic)
    returning.register()

    # Had it been proposed, it would now hold the high watermark back.
    returning.fetch(topic, 1)
    assert member.fetch(topic, 3).error_code == Error.NONE
    assert high_watermark(leader, topic) == 3
    assert stored_state(topic)["isr"] == [0, 1]

    fetch_until_in_isr(returning, topic, 3)


@BOTH_GENERATIONS
def test_a_broker_that_is_not_registered_does_not_join_the_isr(lead, version):
    leader, topic, follower = lead(1, version)
    drop_from_isr(follower, topic)

    assert follower.fetch(topic, 0).error_code == Error.NONE

    assert produce_to(leader, topic, b"a", timeout_ms=10_000).error_code == Error.NONE
    assert stored_state(topic)["isr"] == [0]


@pytest.mark.odradek_only
def test_a_broker_that_is_shutting_down_does_not_join_the_isr(lead):
    leader, topic, follower = lead(1)
    broker_epoch = topic.cluster.znodes.exists("/brokers/ids/1").czxid
    assert leader.call("ControlledShutdown", broker_id=1, broker_epoch=broker_epoch).error_code == Error.NONE
    wait_for_stored_isr(topic, {0})
    wait_until(lambda: follower.fetch(topic, 0, current_leader_epoch=1).error_code == Error.NONE, "the new epoch")

    assert produce_to(leader, topic, b"a", timeout_ms=10_000).error_code == Error.NONE
    assert stored_state(topic)["isr"] == [0]


def test_a_follower_that_keeps_pace_outside_the_isr_is_waited_for_only_while_it_is_registered(lead):
    leader, topic, follower = lead(1, settings={"replica.lag.time.max.ms": 600_000})
    drop_from_isr(follower, topic)
    follower.register()
    append_to(leader, topic, b"a")
    follower.fetch(topic, 0)
    append_to(leader, topic, b"b")
    follower.fetch(topic, 1)
    append_to(leader, topic, b"c")
    assert (high_watermark(leader, topic), stored_state(topic)["isr"]) == (2, [0])

    follower.deregister()

    assert produce_to(leader, topic, b"d", timeout_ms=10_000).error_code == Error.NONE


@pytest.mark.odradek_only
def test_a_stopping_leader_does_not_follow_its_successor(lead):
    settings = {"controlled.shutdown.enable": "true", "controlled.shutdown.retry.backoff.ms": 10_000}
    leader, topic, successor, absentee = lead(2, settings=settings)
    # Nobody can take this one over, so the stop goes no further.
    topic.cluster.create_topic(assignment=[[leader.id, absentee.id]])
    absentee.deregister()

    leader.signal(signal.SIGTERM)

    leader.wait_until(lambda: "1 partitions have no other replica" in leader.output(), "to ask to stop")
    wait_until(lambda: topic.state().leader_id == successor.id, "the successor to be announced")
    threads = [path.read_text().strip() for path in Path(f"/proc/{leader.process.pid}/task").glob("*/comm")]
    leader.kill()
    assert "isr-sender" in threads
    assert f"fetcher-{successor.id}" not in threads


def test_the_latest_offset_is_withheld_until_the_high_watermark_reaches_the_new_epoch(lead):
    leader, topic, member, lost = lead()
    append_to(leader, topic, b"a", b"b")
    drop_from_isr(lost, topic)

    assert latest_offset(leader, topic, version=5).error_code == Error.OFFSET_NOT_AVAILABLE
    assert latest_offset(leader, topic, version=4).error_code == Error.LEADER_NOT_AVAILABLE

    member.fetch(topic, 2)
    assert latest_offset(leader, topic).offset == 2


def test_a_fetch_that_is_fenced_divergent_or_out_of_range_is_no_progress(lead):
    leader, topic, follower = lead(1)
    append_to(leader, topic, b"a")
    StandInController(topic).appoint(leader, 2, [leader])
    append_to(leader, topic, b"b")

    assert follower.fetch(topic, 2, current_leader_epoch=1).error_code == Error.FENCED_LEADER_EPOCH
    assert follower.fetch(topic, 2, current_leader_epoch=3).error_code == Error.UNKNOWN_LEADER_EPOCH
    assert follower.fetch(topic, 3).error_code == Error.OFFSET_OUT_OF_RANGE
    for offset, epoch in [(2, 0), (1, 1)]:
        answer = follower.fetch(topic, offset, last_fetched_epoch=epoch)
        assert (answer.diverging_epoch, answer.records) == ({"epoch": 0, "end_offset": 1}, b"")
    assert high_watermark(leader, topic) == 0

    assert follower.fetch(topic, 2, current_leader_epoch=2, last_fetched_epoch=2).error_code == Error.NONE
    assert high_watermark(leader, topic) == 2


def test_a_broker_that_is_no_replica_may_not_fetch_as_one(lead):
    _, topic = lead(followers=0)
    stranger = StandInFollower(topic.cluster)

    assert stranger.fetch(topic, 0).error_code == Error.NOT_LEADER_OR_FOLLOWER
    assert stranger.fetch(topic, 0, current_leader_epoch=0).error_code == Error.UNKNOWN_LEADER_EPOCH


def test_a_consumer_is_sent_only_to_an_in_sync_follower_in_its_rack_that_has_the_offset(make_cluster):
    selector = "org.apache.kafka.common.replica.RackAwareReplicaSelector"
    settings = {"broker.rack": "here", "replica.selector.class": selector, "controlled.shutdown.enable": "false"}
    cluster = make_cluster(1, settings)
    near, rackless = StandInFollower(cluster, rack="there"), StandInFollower(cluster)
    topic = cluster.create_topic(assignment=[[0, 1, 2]])
    append_to(cluster.broker, topic, b"a", b"b", b"c")
    near.fetch(topic, 2, log_start_offset=1)
    rackless.fetch(topic, 3, log_start_offset=0)

    def chosen(rack, offset):
        return consume_from(cluster.broker, topic, offset, rack_id=rack).preferred_read_replica

    assert [chosen("there", offset) for offset in range(4)] == [-1, near.id, near.id, -1]
    assert [chosen(rack, 1) for rack in ["here", "elsewhere", ""]] == [-1, -1, -1]
    assert consume_from(cluster.broker, topic, 1, rack_id="there").records == b""

    drop_from_isr(near, topic)
    near.register()
    near.fetch(topic, 2, log_start_offset=1)
    assert chosen("there", 1) == -1
