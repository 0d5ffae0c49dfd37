"""LeaderAndIsr, UpdateMetadata and StopReplica. The test plays the controller, for topics that ZooKeeper never sees."""

import contextlib
import uuid

import pytest

from rig.cluster import Cluster, unique_name
from rig.errors import Error
from rig.records import Record, batch
from rig.topic import fetch_request, list_offsets_request, produce_request
from rig.twins import PAST, Twins, every_version

# Above the epoch of each broker's own controller, which is thereby deposed.
CONTROLLER_EPOCH = 50
SELF, PEER = 0, 1
DELETING = -2


@pytest.fixture(scope="module")
def clusters(tmp_path_factory, zookeeper, kafka, subject):
    with contextlib.ExitStack() as cleanup:
        settings = {"auto.create.topics.enable": "false", "controlled.shutdown.enable": "false"}
        made = [Cluster(tmp_path_factory.mktemp("cluster"), zookeeper, [kind], settings) for kind in (kafka, subject)]
        for cluster in made:
            cleanup.callback(cluster.close)
            cluster.broker.settings["log.dirs"] = f"{cluster.broker.home}/one,{cluster.broker.home}/two"
            cluster.broker.launch()
        # On empty disks, Odradek would take a partition that it lacks and ZooKeeper does not know for one that it lost.
        made[1].broker.wait_ready()
        made[1].broker.restart()
        for cluster in made:
            cluster.broker.wait_ready()
            cluster.create_topic()
        yield made


@pytest.fixture
def twins(clusters, watch):
    with contextlib.closing(Twins(*map(watch, clusters))) as made:
        yield made


class Controller:
    """Gives orders about one topic. Its peer is an address where nothing listens."""

    def __init__(self, twins):
        self.twins, self.name, self.id = twins, unique_name(), uuid.uuid4()
        self.ports = {SELF: twins.clusters[0].broker.port, PEER: twins.clusters[0].broker.reserve_port()}
        theirs, ours = (cluster.znodes.exists("/brokers/ids/0").czxid for cluster in twins.clusters)
        twins.pair("broker_epoch", theirs, ours)
        self.adjust = None
        self.header = {"controller_id": PEER, "controller_epoch": CONTROLLER_EPOCH, "broker_epoch": theirs}

    def ask(self, api, version, case, **body):
        return self.twins.ask(api, version, case, self.adjust, **body)

    @contextlib.contextmanager
    def hiding(self, *fields):
        """For a deliberate difference: leaves these fields out of the answers, at any depth."""

        def hide(value):
            if isinstance(value, dict):
                for field in fields:
                    value.pop(field, None)
            for member in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
                hide(member)

        self.adjust = hide
        yield
        self.adjust = None

    def state(self, partition=0, epoch=0, leader=SELF, isr=(SELF,), replicas=(SELF, PEER), **fields):
        return {
            "topic_name": self.name,
            "partition_index": partition,
            "controller_epoch": CONTROLLER_EPOCH,
            "leader": leader,
            "leader_epoch": epoch,
            "isr": list(isr),
            "replicas": list(replicas),
            **fields,
        }

    def _order(self, api, version, case, states, topic_id, fields):
        topics = [{"topic_name": self.name, "topic_id": topic_id or self.id, "partition_states": list(states)}]
        body = {"ungrouped_partition_states": list(states), "topic_states": topics, **self.header, **fields}
        return self.twins.ask(api, version, case, **body)

    def leader_and_isr(self, case, *states, version=7, topic_id=None, **fields):
        leaders = [{"broker_id": each, "host_name": "127.0.0.1", "port": port} for each, port in self.ports.items()]
        return self._order("LeaderAndIsr", version, case, states, topic_id, {"live_leaders": leaders, **fields})

    def update_metadata(self, case, *states, version=8, topic_id=None, live=(SELF, PEER), **fields):
        brokers = [
            {
                "id": each,
                "v0_host": "127.0.0.1",
                "v0_port": self.ports[each],
                "endpoints": [{"host": "127.0.0.1", "port": self.ports[each], "listener": "PLAINTEXT"}],
                "rack": "far" if each == PEER else None,
            }
            for each in live
        ]
        return self._order("UpdateMetadata", version, case, states, topic_id, {"live_brokers": brokers, **fields})

    def appoint(self, case, *states):
        self.leader_and_isr(case, *states)
        self.update_metadata(case, *states)

    def stop_replica(self, version, case, partition, delete=False, epoch=-1, **fields):
        state = {"partition_index": partition, "leader_epoch": epoch, "delete_partition": delete}
        body = {
            "delete_partitions": delete,
            "ungrouped_partitions": [{"topic_name": self.name, "partition_index": partition}],
            "topics": [{"name": self.name, "partition_indexes": [partition]}],
            "topic_states": [{"topic_name": self.name, "partition_states": [state]}],
        }
        return self.twins.ask("StopReplica", version, case, **{**self.header, **body, **fields})

    def produce(self, case, partition=0, version=11, **fields):
        records = batch([Record(b"value", timestamp=PAST)] * 2)
        answer = self.ask("Produce", version, case, **produce_request(self.name, records, partition, **fields))
        return answer.responses[0].partition_responses[0]

    def fetch(self, case, offset=0, partition=0, version=17, replica=-1, **fields):
        body = fetch_request(self.name, offset, partition, replica_id=replica, replica_state={"replica_id": replica})
        body["topics"][0]["topic_id"] = self.id
        body["topics"][0]["partitions"][0].update(fields)
        return self.ask("Fetch", version, case, **body).responses[0].partitions[0]

    def list_offset(self, case, timestamp=-1, partition=0, version=9, **fields):
        body = list_offsets_request(self.name, timestamp, partition, **fields)
        return self.twins.ask("ListOffsets", version, case, **body).topics[0].partitions[0]

    def epoch_end(self, case, epoch, partition=0, current=-1):
        query = {"partition": partition, "leader_epoch": epoch, "current_leader_epoch": current}
        answer = self.twins.ask("OffsetForLeaderEpoch", 4, case, topics=[{"topic": self.name, "partitions": [query]}])
        return answer.topics[0].partitions[0]

    def describe(self, case, version=12):
        return self.ask("Metadata", version, case, topics=[{"name": self.name}])

    def probe(self, case, partition=0):
        """Every request of the data path. Returns the error of the write."""
        for version in (0, 4, 11, 12, 17):
            self.fetch(case, partition=partition, version=version)
        for replica in (-1, -2):
            self.list_offset(case, partition=partition, replica_id=replica)
        self.list_offset(case, partition=partition, version=0)
        self.epoch_end(case, 0, partition)
        self.produce(case, partition, version=7, acks=1)
        return self.produce(case, partition, acks=1).error_code

    def on_disk(self, partition=0):
        found = [each.broker.partition_directory(self.name, partition).exists() for each in self.twins.clusters]
        self.twins.compare("directory", f"partition {partition}", *found)
        return found[0]


@pytest.fixture
def controller(twins):
    made = Controller(twins)
    made.update_metadata("taking over", topic_states=[])
    return made


@every_version("LeaderAndIsr")
def test_leader_and_isr(controller, version):
    state = controller.state

    def order(case, *states, **fields):
        return controller.leader_and_isr(case, *states, version=version, **fields)

    order("nothing")
    order("new", state(0, 3, is_new=True), state(1, 3, PEER, [PEER]), state(2, 3, PEER, [PEER], [PEER]))
    controller.update_metadata("new", state(0, 3), state(1, 3, PEER, [PEER]), state(2, 3, PEER, [PEER], [PEER]))
    assert [controller.probe(partition, partition) for partition in (0, 1, 3)] == [0, 6, 3]
    # After an order about a replica that is not its own, Kafka forgets who leads. Odradek still tells the client.
    with controller.hiding("current_leader", "node_endpoints"):
        assert controller.probe("not a replica", 2) == Error.NOT_LEADER_OR_FOLLOWER
    assert [controller.on_disk(partition) for partition in range(3)] == [True, True, False]

    order("the same epoch", state(0, 3))
    order("an older epoch", state(0, 2))
    order("another topic id", state(0, 4), topic_id=uuid.uuid4())
    assert order("an old controller", state(0, 5), controller_epoch=1).error_code == Error.STALE_CONTROLLER_EPOCH
    order("an old broker epoch", state(0, 6), broker_epoch=1)
    order("a later broker epoch", state(0, 7), broker_epoch=2**62)
    order("no broker epoch", state(0, 8), broker_epoch=-1)
    assert controller.probe("still the leader") == Error.NONE
    order("deposed", state(0, 9, PEER, [PEER]))
    assert controller.probe("deposed") == Error.NOT_LEADER_OR_FOLLOWER
    controller.twins.compare_logs(controller.name)


@pytest.mark.odradek_only
def test_a_leader_steps_down_even_if_nobody_succeeds_it(controller, twins):
    """A deliberate difference: Kafka goes on accepting writes, which the next leader will not have."""
    controller.appoint("new", controller.state())
    controller.appoint("no leader", controller.state(epoch=1, leader=-1))
    answers = twins.ask_apart("Produce", 9, **produce_request(controller.name, batch([b"value"]), acks=1))
    errors = [answer.responses[0].partition_responses[0].error_code for answer in answers]
    assert errors == [Error.NONE, Error.NOT_LEADER_OR_FOLLOWER]


@every_version("UpdateMetadata")
def test_update_metadata(controller, version, cleanup):
    if version < 2:
        # These versions have no rack. Kafka then reports an empty one, and Odradek none, as for any broker without one.
        cleanup.enter_context(controller.hiding("rack"))
    state = controller.state

    def update(case, *states, **fields):
        answer = controller.update_metadata(case, *states, version=version, **fields)
        for metadata_version in (0, 5, 12):
            described = controller.describe(case, metadata_version)
        return answer.error_code, described

    states = [state(0, 2, isr=[PEER, SELF]), state(1, 3, PEER, [PEER], offline_replicas=[SELF]), state(2, 4, -1)]
    update("new", *states)
    assert controller.probe("known, but not yet here") == Error.NOT_LEADER_OR_FOLLOWER

    _, described = update("the peer is gone", live=[SELF])
    leaderless = next(each for each in described.topics[0].partitions if each.partition_index == 1)
    assert [broker.node_id for broker in described.brokers] == [SELF]
    assert (leaderless.leader_id, leaderless.replica_nodes) == (-1, [SELF, PEER])

    assert update("an old controller", state(0, 9), controller_epoch=1)[0] == Error.STALE_CONTROLLER_EPOCH
    update("an old broker epoch", state(0, 9), broker_epoch=1)
    update("an older leader epoch", state(0, 1))
    update("no controller", controller_id=-1)
    update("one partition deleted", state(1, leader=DELETING))
    update("another topic id", state(0, 0), topic_id=uuid.uuid4())
    _, described = update("all deleted", state(0, leader=DELETING), state(2, leader=DELETING))
    assert described.topics[0].error_code == Error.UNKNOWN_TOPIC_OR_PARTITION


@every_version("StopReplica")
def test_stop_replica(controller, version):
    controller.appoint("new", *(controller.state(partition, 5) for partition in range(9)))
    cases = {
        "an old controller": {"delete": True, "controller_epoch": 1},
        "an old broker epoch": {"delete": True, "broker_epoch": 1},
        "an older epoch": {"delete": True, "epoch": 4},
        "the same epoch": {"delete": True, "epoch": 5},
        "a newer epoch": {"delete": True, "epoch": 6},
        "no epoch": {"delete": True},
        "the topic is being deleted": {"delete": True, "epoch": DELETING},
        "stopped and kept": {"epoch": 6},
    }
    for partition, (case, fields) in enumerate(cases.items()):
        controller.stop_replica(version, case, partition, **fields)
        controller.probe(case, partition)
    assert [controller.on_disk(partition) for partition in range(9)][4:] == [False, False, False, True, True]
    controller.stop_replica(version, "unknown", 99, delete=True)

    controller.appoint("back again", controller.state(4, 7))
    assert controller.produce("back again", 4).base_offset == 0


def test_epochs_are_stamped_kept_and_fenced(controller):
    for epoch, writes in [(1, 1), (3, 2), (4, 0), (7, 1), (9, 0)]:
        controller.appoint(epoch, controller.state(0, epoch))
        for _ in range(writes):
            controller.produce(epoch)
    assert [each.leader_epoch for each in controller.twins.compare_logs(controller.name)] == [1, 3, 3, 7]
    assert [controller.epoch_end(epoch, epoch).end_offset for epoch in range(11)] == [0, 2, 2, 6, 6, 6, 6, 8, 8, 8, -1]
    for timestamp in (-1, -2, -3, -4, PAST):
        controller.list_offset(timestamp, timestamp)
    for current in (8, 9, 10):
        controller.epoch_end(f"current {current}", 3, current=current)
        for version in (11, 12, 17):
            controller.fetch(f"current {current}", version=version, current_leader_epoch=current)
    for last in range(11):
        for offset in (2, 6, 8, 9):
            controller.fetch(f"last {last} at {offset}", offset, last_fetched_epoch=last)


def test_consumers_see_only_what_the_follower_has(controller):
    controller.appoint("new", controller.state(isr=[SELF, PEER]))
    controller.produce("unreplicated", acks=1)
    assert controller.produce("waiting", timeout_ms=50).error_code == Error.REQUEST_TIMED_OUT
    for position, visible in [(0, 0), (2, 2), (9, 2), (4, 4)]:
        # Odradek answers with the high watermark that this very fetch brings about, and Kafka only the next time.
        with controller.hiding("high_watermark", "last_stable_offset"):
            controller.fetch(f"the follower at {position}", position, replica=PEER, log_start_offset=0)
        controller.fetch(f"the follower still at {position}", position, replica=PEER, log_start_offset=0)
        assert controller.list_offset(position).offset == visible
        controller.list_offset(position, replica_id=PEER)
        controller.list_offset(position, version=0)
        controller.list_offset(position, PAST)
        for offset in (0, 2, 4):
            controller.fetch(f"a consumer at {offset}", offset)

    controller.produce("unreplicated", acks=1)
    controller.appoint("elected again", controller.state(epoch=1, isr=[SELF, PEER]))
    assert controller.list_offset("a stale high watermark").error_code == Error.OFFSET_NOT_AVAILABLE
    controller.list_offset("a stale high watermark", version=4)


def test_a_waiting_write_is_told_that_leadership_has_moved(controller, twins):
    controller.appoint("new", controller.state(isr=[SELF, PEER]))
    with contextlib.closing(Twins(*twins.clusters)) as writers:
        writers.send("Produce", 9, **produce_request(controller.name, batch([Record(b"value", timestamp=PAST)])))
        for topic in twins.topics(controller.name):
            topic.cluster.broker.wait_until(lambda topic=topic: topic.batches_on(topic.cluster.broker), "to append")
        controller.appoint("deposed", controller.state(epoch=1, leader=PEER, isr=[PEER]))
        answer = writers.receive("Produce").responses[0].partition_responses[0]
    twins.differences += writers.differences
    assert answer.error_code == Error.NOT_LEADER_OR_FOLLOWER


def test_a_failed_disk_is_reported_in_codes_that_each_version_knows(controller, twins):
    """It costs each broker one of its two log directories."""
    for cluster in twins.clusters:
        cluster.write_znode(f"/config/topics/{controller.name}", {"version": 1, "config": {"segment.bytes": "100"}})
    controller.appoint("new", controller.state())
    assert controller.produce("the first segment").error_code == Error.NONE
    for cluster in twins.clusters:
        directory = cluster.broker.partition_directory(controller.name).parent
        directory.rename(directory.with_name("failed"))
        directory.touch()

        def is_offline(broker=cluster.broker):
            broker.call("Produce", 9, **produce_request(controller.name, batch([b"in a second segment"])))
            answer = broker.call("ListOffsets", 5, **list_offsets_request(controller.name, -1))
            return answer.topics[0].partitions[0].error_code == Error.KAFKA_STORAGE_ERROR

        cluster.broker.wait_until(is_offline, "to give up the directory")

    old_and_new = [Error.NOT_LEADER_OR_FOLLOWER, Error.KAFKA_STORAGE_ERROR]
    assert [controller.fetch("offline", version=version).error_code for version in (5, 6)] == old_and_new
    controller.produce("offline", version=3)
    assert controller.probe("offline") == Error.KAFKA_STORAGE_ERROR
    controller.leader_and_isr("offline", controller.state(epoch=1))
    controller.stop_replica(4, "offline", 0, delete=True)
