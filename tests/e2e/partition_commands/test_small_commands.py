"""kafka-delete-records, kafka-log-dirs and the two commands for elections."""

import json

from rig.control import reassign_by_request, wait_for_replicas, wait_until_gone
from rig.distributions import odradek
from rig.log_dirs import directories
from rig.topic import EARLIEST
from rig.waiting import wait_until

ERRORS = "org.apache.kafka.common.errors."
DEPRECATED = "This tool is deprecated. Please use kafka-leader-election tool. Tracking issue: KAFKA-8405"
ELECTION_ZNODE = "/admin/preferred_replica_election"


def entry(topic, partition=0, **more):
    return {"topic": topic.name, "partition": partition, **more}


def lines_of(tools, command, cluster, *arguments, status=0):
    result = tools.run(command, "--bootstrap-server", cluster.bootstrap, *arguments, check=False)
    assert result.returncode == status, result
    return result.stdout.splitlines()


def create_known_topic(cluster, assignment, name=None, **options):
    topic = cluster.create_topic(name, assignment=assignment, **options)
    for broker in cluster.brokers:
        wait_until(lambda broker=broker: topic.describe(broker).partitions, f"{broker} to hear of the topic")
    return topic


def led_by_second_replica(cluster):
    """Partition 0 is. Partition 1 has its preferred leader."""
    topic = create_known_topic(cluster, [[0, 1], [0, 1]])
    reassign_by_request(topic, [[1, 0]])
    wait_for_replicas(topic, [[1, 0], [0, 1]])
    assert topic.leader() is cluster.broker
    return topic


def test_delete_records_reports_each_partition_and_exits_with_0(tools, pair, partition_file):
    topic = create_known_topic(pair, [[0, 1], [1, 0], [1, 0]])
    compacted = create_known_topic(pair, [[0]], config={"cleanup.policy": "compact"})
    for partition in range(3):
        topic.write([b"a", b"b", b"c"], partition)
    entries = [entry(topic, index, offset=offset) for index, offset in enumerate([2, -1, 4])]

    lines = lines_of(
        tools, "kafka-delete-records", pair, "--offset-json-file", partition_file(*entries, entry(compacted, offset=0))
    )
    assert lines[:2] == ["Executing records delete operation", "Records delete operation completed:"]
    assert set(lines[2:]) == {
        f"partition: {topic.name}-0\tlow_watermark: 2",
        f"partition: {topic.name}-1\tlow_watermark: 3",
        f"partition: {topic.name}-2\terror: {ERRORS}OffsetOutOfRangeException: "
        "The requested offset is not within the range of offsets maintained by the server.",
        f"partition: {compacted.name}-0\terror: {ERRORS}PolicyViolationException: "
        "Request parameters do not satisfy the configured policy.",
    }
    assert [topic.offset_at(EARLIEST, partition) for partition in range(3)] == [2, 3, 0]


def test_delete_records_lists_partitions_in_kafkas_order(tools, pair, partition_file):
    topic = pair.topic("in-order")
    if topic.describe().error_code:
        create_known_topic(pair, [[0]] * 5, topic.name)
    path = partition_file(*(entry(topic, index, offset=0) for index in range(5)))
    lines = lines_of(tools, "kafka-delete-records", pair, "--offset-json-file", path)
    assert [int(line.split()[1][-1]) for line in lines[2:]] == [3, 2, 1, 0, 4]


def test_delete_records_does_not_wait_for_a_partition_that_does_not_exist(pair, partition_file):
    path = partition_file(entry(pair.topic("absent"), offset=0))
    assert lines_of(odradek(), "kafka-delete-records", pair, "--offset-json-file", path)[2] == (
        f"partition: absent-0\terror: {ERRORS}UnknownTopicOrPartitionException: "
        "This server does not host this topic-partition."
    )


def test_a_leader_that_cannot_be_reached_is_named_with_its_address(make_cluster, partition_file, tmp_path):
    cluster = make_cluster(2, {"zookeeper.session.timeout.ms": 60_000})
    topic = create_known_topic(cluster, [[1]])
    topic.write([b"record"])
    cluster.brokers[1].kill()
    (tmp_path / "hasty").write_text("default.api.timeout.ms=300")
    way = ["--bootstrap-server", cluster.broker.address, "--command-config", tmp_path / "hasty"]

    path = partition_file(entry(topic, offset=1))
    deleted = odradek().run("kafka-delete-records", *way, "--offset-json-file", path, check=False)
    assert deleted.returncode == 1
    assert f"Broker 1 at {cluster.brokers[1].address} did not answer" in deleted.stderr
    assert odradek().run("kafka-get-offsets", *way).stderr.count(cluster.brokers[1].address) == 1


def test_log_dirs_prints_a_line_of_json_for_the_chosen_brokers_and_topics(tools, pair):
    topic, broker = create_known_topic(pair, [[1]]), pair.brokers[1]
    topic.write([b"record"])
    home = broker.partition_directory(topic.name)
    size = next(home.glob("*.log")).stat().st_size

    lines = lines_of(tools, "kafka-log-dirs", pair, "--describe", "--broker-list", 1, "--topic-list", f"x,{topic.name}")
    replica = {"partition": f"{topic.name}-0", "size": size, "offsetLag": 0, "isFuture": False}
    listed = [
        {"partitions": [replica] * (path == home.parent), "error": None, "logDir": str(path)}
        for path in directories(broker)
    ]
    assert lines[:2] == [
        "Querying brokers for log directories information",
        "Received log directory information from brokers 1",
    ]
    assert lines[2:] in [
        [json.dumps({"brokers": [{"broker": 1, "logDirs": order}], "version": 1}, separators=(",", ":"))]
        for order in (listed, listed[::-1])
    ]
    assert lines_of(tools, "kafka-log-dirs", pair, "--describe", "--broker-list", "0,5", status=1) == []


def test_log_dirs_in_plain_json_also_gives_the_free_space(pair):
    topic = create_known_topic(pair, [[0, 1]])
    wait_until(lambda: pair.brokers[1].partition_directory(topic.name).exists(), "the follower's log")
    listed = json.loads(
        "".join(lines_of(odradek(), "kafka-log-dirs", pair, "--describe", "--json", "--topic-list", topic.name))
    )
    assert {(each["broker"], each["log_dir"]) for each in listed} == {
        (broker.id, str(path)) for broker in pair.brokers for path in directories(broker)
    }
    assert all(0 < each["usable_bytes"] <= each["total_bytes"] and each["error"] is None for each in listed)
    assert [replica for each in listed for replica in each["partitions"]] == [
        entry(topic, size=0, offset_lag=0, is_future=False)
    ] * 2


def test_leader_election_tells_what_was_done_not_needed_and_impossible(tools, pair, partition_file):
    topic = led_by_second_replica(pair)
    path = partition_file(entry(topic), entry(topic, 1), entry(topic, 2))

    def elect(kind, *arguments, status=0):
        return lines_of(tools, "kafka-leader-election", pair, "--election-type", kind, *arguments, status=status)

    assert elect("PREFERRED", "--path-to-json-file", path, status=1) == [
        f"Successfully completed leader election (PREFERRED) for partitions {topic.name}-0",
        f"Valid replica already elected for partitions {topic.name}-1",
        f"Error completing leader election (PREFERRED) for partition: {topic.name}-2: "
        f"{ERRORS}UnknownTopicOrPartitionException: The partition does not exist.",
    ]
    assert topic.leader(other_than=pair.broker)
    assert elect("unclean", "--topic", topic.name, "--partition", 0) == [
        f"Valid replica already elected for partitions {topic.name}-0"
    ]
    topic = led_by_second_replica(pair)
    assert elect("preferred", "--all-topic-partitions") == [
        f"Successfully completed leader election (PREFERRED) for partitions {topic.name}-0"
    ]
    assert elect("preferred", "--topic", topic.name, status=1) == []


def test_preferred_replica_election_works_through_a_broker_and_through_zookeeper(old_tools, pair, partition_file):
    topic = led_by_second_replica(pair)
    assert lines_of(
        old_tools, "kafka-preferred-replica-election", pair, "--path-to-json-file", partition_file(entry(topic))
    ) == [DEPRECATED, f"Successfully completed preferred leader election for partitions {topic.name}-0"]

    topic = led_by_second_replica(pair)
    path = partition_file(entry(topic), entry(topic, 5), entry(topic, 1))
    result = old_tools.run(
        "kafka-preferred-replica-election", "--zookeeper", pair.zookeeper_connect, "--path-to-json-file", path
    )
    assert result.stdout.splitlines() == [
        DEPRECATED,
        "Warning: --zookeeper is deprecated and will be removed in a future version of Kafka.",
        "Use --bootstrap-server instead to specify a broker to connect to.",
        f"Created preferred replica election path with {topic.name}-0,{topic.name}-1",
        f"Successfully started preferred replica election for partitions Set({topic.name}-0, {topic.name}-1)",
        f"Skipping preferred replica leader election for partition {topic.name}-5 since it doesn't exist.",
    ]
    assert topic.leader(other_than=pair.broker)
    wait_until_gone(pair, ELECTION_ZNODE)


def test_an_election_can_be_asked_for_while_no_broker_is_up_but_only_once(old_tools, make_cluster):
    cluster = make_cluster(1)
    topic = cluster.create_topic(partitions=2)
    cluster.broker.stop()
    arguments = ("kafka-preferred-replica-election", "--zookeeper", cluster.zookeeper_connect)

    old_tools.run(*arguments)
    listed = cluster.read_znode(ELECTION_ZNODE)["partitions"]
    assert sorted(listed, key=lambda each: each["partition"]) == [entry(topic), entry(topic, 1)]
    again = old_tools.run(*arguments, check=False)
    assert again.returncode == 1
    assert "currently in progress" in again.stderr
