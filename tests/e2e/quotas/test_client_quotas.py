"""Whom a quota applies to, and what a client that is over it is told and made to do.

A pause is only ever checked for being long enough, and its absence by throttle_time_ms, so load cannot fail a test.
"""

import time

import pytest

from rig import sasl
from rig.cluster import unique_name
from rig.errors import Error
from rig.quotas import DEFAULT, announce, connect_as, set_quotas
from rig.records import batch, read_records
from rig.topic import LATEST, fetch_request, produce_request
from rig.waiting import wait_until
from rig.wire import APIS, PROTOCOL

pytestmark = pytest.mark.odradek_only

LARGE = batch([bytes(200_000)])
ANONYMOUS = "ANONYMOUS"
ANY = 1  # in a filter of ACLs


def pause_after_a_write(broker, topic, client_id, records=LARGE, user=sasl.ADMIN):
    with connect_as(broker, client_id, user) as connection:
        answer = connection.call("Produce", **produce_request(topic.name, records))
    assert answer.responses[0].partition_responses[0].error_code == Error.NONE
    return answer.throttle_time_ms


def test_the_most_specific_quota_applies(make_cluster):
    cluster = make_cluster(settings={"quota.producer.default": 7})
    broker, topic = cluster.broker, cluster.create_topic()
    ladder = [
        {"user": ANONYMOUS, "client-id": "app"},
        {"user": ANONYMOUS, "client-id": DEFAULT},
        {"user": ANONYMOUS},
        {"user": DEFAULT, "client-id": "app"},
        {"user": DEFAULT, "client-id": DEFAULT},
        {"user": DEFAULT},
        {"client-id": "app"},
        {"client-id": DEFAULT},
    ]
    assert pause_after_a_write(broker, topic, "app") > 0
    for entity in reversed(ladder):
        set_quotas(broker, entity, producer_byte_rate=1e15)
        assert pause_after_a_write(broker, topic, "app") == 0, entity
        set_quotas(broker, entity, producer_byte_rate=1)
        assert pause_after_a_write(broker, topic, "app") > 0, entity


def test_a_users_clients_share_its_quota_and_a_default_gives_each_its_own(make_cluster):
    cluster = make_cluster()
    broker, topic, tiny = cluster.broker, cluster.create_topic(), batch([b"x"])

    set_quotas(broker, {"client-id": DEFAULT}, producer_byte_rate=1000)
    assert pause_after_a_write(broker, topic, "first") > 0
    assert pause_after_a_write(broker, topic, "first", tiny) > 0
    assert pause_after_a_write(broker, topic, "second", tiny) == 0

    set_quotas(broker, {"user": ANONYMOUS}, producer_byte_rate=1000)
    assert pause_after_a_write(broker, topic, "third") > 0
    assert pause_after_a_write(broker, topic, "fourth", tiny) > 0


def test_a_quota_follows_the_user_that_has_logged_in(make_cluster):
    cluster = make_cluster(settings=sasl.broker_settings())
    broker, topic, tiny = cluster.broker, cluster.create_topic(), batch([b"x"])

    set_quotas(broker, {"user": "alice"}, producer_byte_rate=1000)
    assert pause_after_a_write(broker, topic, "app", user="alice") > 0
    assert pause_after_a_write(broker, topic, "app", user="bob") == 0

    set_quotas(broker, {"user": DEFAULT}, producer_byte_rate=1000)
    assert pause_after_a_write(broker, topic, "app", user="bob") > 0
    assert pause_after_a_write(broker, topic, "app", tiny, user="carol") == 0


def test_quotas_that_old_tools_write_apply_at_the_start_and_after_either_notice(make_cluster):
    cluster = make_cluster()
    broker, topic = cluster.broker, cluster.create_topic()

    def store(path, rate):
        cluster.write_znode(f"/config/{path}", {"version": 1, "config": {"producer_byte_rate": rate}})

    store("clients/a%20b%2F%2A", "1000")
    announce(cluster, {"version": 1, "entity_type": "clients", "entity_name": "a%20b%2F%2A"})
    wait_until(lambda: pause_after_a_write(broker, topic, "a b/*"), "the first version of a notice to be followed")

    store("clients/typo", "1 MB")
    store("users/ANONYMOUS/clients/app", "1000")
    for path in ("users/a/b", "clients/%zz", "clients/typo", "users/ANONYMOUS/clients/app"):
        announce(cluster, {"version": 2, "entity_path": path})
    wait_until(lambda: pause_after_a_write(broker, topic, "app"), "the second version of a notice to be followed")
    assert 'producer_byte_rate, set in ZooKeeper for clients/typo, is not applied: "1 MB" is invalid' in broker.output()
    assert "Skipping a notice about users/a/b" in broker.output()

    broker.restart()
    topic.leader()
    assert [pause_after_a_write(broker, topic, name) > 0 for name in ("a b/*", "app", "typo")] == [True, True, False]

    cluster.znodes.delete("/config/users/ANONYMOUS", recursive=True)
    announce(cluster, {"version": 2, "entity_path": "users/ANONYMOUS/clients/app"})
    wait_until(lambda: not pause_after_a_write(broker, topic, "app"), "the quota to be lifted")


@pytest.mark.parametrize("version", [3, 9])
def test_the_answer_comes_first_and_only_that_connection_pauses(cluster, version):
    broker, topic, name = cluster.broker, cluster.create_topic(), unique_name()
    set_quotas(broker, {"client-id": name}, producer_byte_rate=100)
    with connect_as(broker, name) as writer, connect_as(broker, name) as other:
        answer = writer.call("Produce", version, **produce_request(topic.name, LARGE))
        assert 1_900_000 < answer.throttle_time_ms < 2_010_000
        writer.send("Metadata", 9, topics=[])
        assert other.call("Metadata", 9, topics=[]).throttle_time_ms == 0
        assert writer.stays_silent(0.3)


@pytest.mark.threads
@pytest.mark.parametrize("acks", [-1, 0])
def test_pipelined_writes_of_a_client_that_never_pauses_are_held_back_and_none_is_lost(cluster, acks):
    broker, topic, name = cluster.broker, cluster.create_topic(), unique_name()
    set_quotas(broker, {"client-id": name}, producer_byte_rate=20_000)
    with connect_as(broker, name) as writer:
        writes = [produce_request(topic.name, batch([bytes([n]) * 4000]), acks=acks) for n in range(10)]
        began = time.monotonic()
        writer.socket.sendall(b"".join(writer.encode("Produce", 9, **write) for write in writes))
        writer.send("Metadata", 9, topics=[])
        answers = [writer.receive() for _ in range(11 if acks else 1)]
    assert time.monotonic() - began >= 1
    assert [value[0] for value in topic.values()] == list(range(10))
    assert answers[-1].brokers


def test_what_a_paused_client_sent_before_it_hung_up_is_written(cluster):
    broker, topic, name = cluster.broker, cluster.create_topic(), unique_name()
    set_quotas(broker, {"client-id": name}, producer_byte_rate=1)
    with connect_as(broker, name) as writer:
        for _ in range(5):
            writer.send("Produce", 9, **produce_request(topic.name, batch([bytes(1000)]), acks=0))
    wait_until(lambda: topic.offset_at(LATEST) == 5, "all the writes")


def test_a_pause_does_not_hold_up_the_stop(make_cluster):
    cluster = make_cluster(settings={"quota.producer.default": 1})
    with cluster.broker.connect() as writer:
        assert writer.call("Produce", **produce_request(cluster.create_topic().name, LARGE)).throttle_time_ms > 1e8
        cluster.broker.stop()


def test_a_consumer_gets_whole_batches_for_one_window_and_nothing_while_it_is_in_debt(cluster):
    broker, topic, name = cluster.broker, cluster.create_topic(), unique_name()
    for _ in range(5):
        topic.write([bytes(4000)])
    topic.write([bytes(900_000)])
    set_quotas(broker, {"client-id": name}, consumer_byte_rate=10_000)

    def fetch(offset, **fields):
        with connect_as(broker, name) as connection:
            return connection.call("Fetch", 11, **fetch_request(topic.name, offset, **fields))

    first = fetch(0)
    assert first.throttle_time_ms == 0
    assert first.responses[0].partitions[0].records == b"".join(each.raw for each in topic.batches_on(broker)[:2])

    oversized = fetch(5)
    assert len(read_records(oversized.responses[0].partitions[0].records)) == 1
    assert oversized.throttle_time_ms > 70_000

    withheld = fetch(0, session_epoch=0)
    assert (withheld.responses, withheld.session_id, withheld.error_code) == ([], 0, Error.NONE)
    assert 0 < withheld.throttle_time_ms <= oversized.throttle_time_ms


def test_records_that_are_withheld_from_a_session_come_with_a_later_fetch(cluster):
    broker, topic, name = cluster.broker, cluster.create_topic(), unique_name()
    topic.write([bytes(900_000)])
    with connect_as(broker, name) as consumer, connect_as(broker, name) as greedy:
        session = consumer.call("Fetch", 11, **fetch_request(topic.name, 1, session_epoch=0)).session_id
        set_quotas(broker, {"client-id": name}, consumer_byte_rate=300_000)
        topic.write([b"news"])
        greedy.call("Fetch", 11, **fetch_request(topic.name))
        answers = [consumer.call("Fetch", 11, session_id=session, session_epoch=1)]
        while not answers[-1].responses:
            assert (answers[-1].session_id, answers[-1].throttle_time_ms > 0) == (session, True)
            answers.append(consumer.call("Fetch", 11, session_id=session, session_epoch=len(answers) + 1))
    assert [record.value for record in read_records(answers[-1].responses[0].partitions[0].records)] == [b"news"]


def test_every_answer_that_can_tell_of_a_pause_does(make_cluster):
    cluster = make_cluster()
    set_quotas(cluster.broker, {"client-id": "busy"}, request_percentage=0)
    between_brokers = {"AlterPartition", "AllocateProducerIds", "AddPartitionsToTxn"}
    bodies = {"Produce": {"acks": 1}, "ListOffsets": {"replica_id": -1}}
    bodies["DescribeAcls"] = {"resource_type_filter": ANY, "operation": ANY, "permission_type": ANY}
    with cluster.broker.connect() as connection:
        served = connection.newest_versions
    told = {}
    for name, api in APIS.items():
        if api.key in served and "throttle_time_ms" in [field.name for field in PROTOCOL.structs[f"{name}Response"]]:
            with connect_as(cluster.broker, "busy") as connection:
                told[name] = connection.call(name, **bodies.get(name, {})).throttle_time_ms
    assert len(told) > 40
    assert {name for name, pause in told.items() if pause == 0} == between_brokers
    assert max(told.values()) <= 1000


def test_request_time_is_processor_time_and_waiting_is_free(cluster):
    broker, topic, name = cluster.broker, cluster.create_topic(), unique_name()
    set_quotas(broker, {"client-id": name}, request_percentage=5)
    with connect_as(broker, name) as connection:
        for _ in range(2):
            waited = connection.call("Fetch", 11, **fetch_request(topic.name, min_bytes=1, max_wait_ms=300))
            assert waited.throttle_time_ms == 0

        set_quotas(broker, {"client-id": name}, request_percentage=0.01)
        wait_until(lambda: connection.call("Metadata", 9, topics=None).throttle_time_ms, "the work to be charged")


def test_brokers_are_not_held_to_the_quotas_of_clients(make_cluster):
    cluster = make_cluster(2)
    for broker in cluster.brokers:
        set_quotas(broker, {"user": DEFAULT}, consumer_byte_rate=1)
    topic = cluster.create_topic(replicas=2, config={"min.insync.replicas": 2})
    for _ in range(3):
        topic.write([bytes(500_000)])
    assert topic.batches_on(cluster.brokers[0]) == topic.batches_on(cluster.brokers[1])


def test_a_plug_in_that_decides_quotas_stops_the_start(make_cluster):
    cluster = make_cluster(settings={"client.quota.callback.class": "com.example.Quotas"}, start=False)
    output = cluster.broker.start_and_fail()
    assert "client.quota.callback.class=com.example.Quotas" in output
    assert "cannot load Java classes" in output
