"""DeleteRecords is answered once every live replica has dropped the records."""

import pytest

from rig.errors import Error
from rig.replicas import append_to, log_start
from rig.stand_ins import StandInController, StandInFollower
from rig.topic import delete_records_request
from rig.waiting import wait_until


def outcome(connection):
    result = connection.receive().topics[0].partitions[0]
    return result.error_code, result.low_watermark


def begin_deleting(connection, topic, offset):
    connection.send("DeleteRecords", 2, **delete_records_request(topic.name, offset))
    wait_until(lambda: log_start(topic.cluster.broker, topic) == offset, "the leader to move its start")
    assert connection.stays_silent(0.05)


def test_the_answer_waits_for_each_follower_until_it_reports_or_dies_or_the_leader_changes(make_cluster):
    cluster = make_cluster(1, {"controlled.shutdown.enable": "false"})
    leader, quick, slow = cluster.broker, StandInFollower(cluster), StandInFollower(cluster)
    topic = cluster.create_topic(assignment=[[0, 1, 2]])
    append_to(leader, topic, *[b"record"] * 6)
    assert topic.delete_records(1).error_code == Error.OFFSET_OUT_OF_RANGE, "it is not committed yet"
    for follower in (quick, slow):
        follower.fetch(topic, 6, log_start_offset=0)

    late = topic.delete_records(1, timeout_ms=50)
    assert (late.error_code, late.low_watermark) == (Error.REQUEST_TIMED_OUT, 0)

    with leader.connect() as connection:
        begin_deleting(connection, topic, 2)
        assert quick.fetch(topic, 6, log_start_offset=2).log_start_offset == 2
        slow.fetch(topic, 6, log_start_offset=1)
        assert connection.stays_silent(0.05)
        slow.fetch(topic, 6, log_start_offset=2)
        assert outcome(connection) == (Error.NONE, 2)

        begin_deleting(connection, topic, 3)
        slow.deregister()
        wait_until(lambda: topic.state().leader_epoch == 1, "a new leader epoch")
        quick.fetch(topic, 6, log_start_offset=3)
        assert outcome(connection) == (Error.NONE, 3)

        begin_deleting(connection, topic, 4)
        StandInController(topic).leader_and_isr(leader, quick.id, 5)
        assert outcome(connection) == (Error.NOT_LEADER_OR_FOLLOWER, -1)


@pytest.mark.threads
def test_followers_drop_the_records_without_waiting_out_their_poll_and_a_crash_brings_none_back(make_cluster):
    long_polls = {"replica.fetch.wait.max.ms": 25_000, "log.retention.check.interval.ms": 50}
    cluster = make_cluster(2, {**long_polls, "log.initial.task.delay.ms": 0})
    leader, follower = cluster.brokers
    shared, alone = (cluster.create_topic(assignment=[ids], config={"segment.bytes": 1024}) for ids in ([0, 1], [0]))
    for topic in (shared, alone):
        for _ in range(3):
            topic.write([bytes(300), bytes(300)])
        answer = topic.delete_records(3, timeout_ms=20_000)
        assert (answer.error_code, answer.low_watermark) == (Error.NONE, 3)

    assert log_start(follower, shared) == 3
    refusal = follower.call("DeleteRecords", **delete_records_request(shared.name, 4)).topics[0].partitions[0]
    assert refusal.error_code == Error.NOT_LEADER_OR_FOLLOWER
    for broker in cluster.brokers:
        first_segment = broker.partition_directory(shared.name) / f"{0:020}.log"
        wait_until(lambda path=first_segment: not path.exists(), "the emptied segment to go")

    leader.kill()
    cluster.expire_registration(leader)
    leader.start()
    assert log_start(alone.leader(), alone) == 3


@pytest.mark.full
@pytest.mark.parametrize("assignment", [[0, 1], [1, 0]], ids=["Kafka follows", "Kafka leads"])
def test_either_end_may_be_kafka(make_cluster, kafka, assignment):
    cluster = make_cluster(1, start=False)
    cluster.add_broker(kafka)
    cluster.start()
    topic = cluster.create_topic(assignment=[assignment])
    topic.write([b"a", b"b", b"c"])

    assert topic.delete_records(2).low_watermark == 2
    assert [log_start(broker, topic) for broker in cluster.brokers] == [2, 2]
