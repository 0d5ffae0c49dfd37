"""kafka-reassign-partitions."""

import json
import os
import pty
import select
import subprocess

import pytest

from rig.control import REASSIGNMENTS, reassignments, wait_for_replicas
from rig.disks import StallingDisk
from rig.distributions import odradek
from rig.errors import Error
from rig.log_dirs import (
    FOLLOWER_RATE,
    FOLLOWER_REPLICAS,
    LEADER_RATE,
    LEADER_REPLICAS,
    MOVE_RATE,
    copies,
    directories,
    other_directory,
    set_rates,
    wait_until_only_in,
)
from rig.records import batch
from rig.waiting import wait_until

COMMAND = "kafka-reassign-partitions"
RUN_VERIFY = (
    "Warning: You must run --verify periodically, until the reassignment completes, to ensure the throttle is removed."
)
DEPRECATED = "Warning: --zookeeper is deprecated, and will be removed in a future version of Kafka."
INCOMPLETE = (
    "Warning: because you are using the deprecated --zookeeper option, the results may be incomplete.  "
    "Use --bootstrap-server instead for more accurate results."
)
STATUS = "Status of partition reassignment:"


def entry(topic, replicas, partition=0, **more):
    return {"topic": topic.name, "partition": partition, "replicas": replicas, **more}


def as_printed(*entries):
    partitions = [{**each, "log_dirs": ["any"] * len(each["replicas"])} for each in entries]
    return json.dumps({"version": 1, "partitions": partitions}, separators=(",", ":"))


def way_back(*entries):
    advice = "Save this to use as the --reassignment-json-file option during rollback"
    return ["Current partition replica assignment", "", as_printed(*entries), "", advice]


def clearing(topic, brokers="brokers 0,1"):
    return [f"Clearing broker-level throttles on {brokers}", f"Clearing topic-level throttles on topic {topic.name}"]


def reassign(tools, cluster, *arguments, status=0, way=None):
    result = tools.run(COMMAND, *(way or ["--bootstrap-server", cluster.bootstrap]), *arguments, check=False)
    assert result.returncode == status, result
    return result.stdout.splitlines()


def with_plan(tools, cluster, path, **options):
    return lambda *arguments, **more: reassign(
        tools, cluster, "--reassignment-json-file", path, *arguments, **options, **more
    )


def overrides(cluster, entity):
    return (cluster.read_znode(f"/config/{entity}") or {"config": {}})["config"]


def filled_topic(cluster, partitions=1, slowed=(FOLLOWER_RATE,)):
    """On broker 0, and large enough that a throttle of 1 byte a second holds it there for the length of a test.

    Brokers hear of the command's rates a moment after it has set them, so they are given a low one beforehand.
    """
    topic, records = cluster.create_topic(assignment=[[0]] * partitions), batch([bytes(50_000)])
    for partition in range(partitions):
        for _ in range(40):
            assert topic.produce(records, partition).error_code == Error.NONE
    for broker in cluster.brokers:
        set_rates(cluster, broker, dict.fromkeys(slowed, 2))
    return topic


def wait_until_settled(cluster, topic, targets):
    wait_for_replicas(topic, targets)
    for broker in cluster.brokers:
        wait_until(
            lambda broker=broker: (
                sorted((each.partition_index, each.replica_nodes) for each in topic.describe(broker).partitions)
                == list(enumerate(targets))
            ),
            f"{broker} to hear of the end",
        )


def test_a_throttled_reassignment_is_listed_verified_sped_up_and_cleaned_up(tools, pair, partition_file):
    topic = filled_topic(pair)
    name = f"{topic.name}-0"
    run = with_plan(tools, pair, partition_file(entry(topic, [1])))

    assert run("--execute", "--throttle", 1) == [
        *way_back(entry(topic, [0])),
        RUN_VERIFY,
        "The inter-broker throttle limit was set to 1 B/s",
        f"Successfully started partition reassignment for {name}",
    ]
    assert overrides(pair, f"topics/{topic.name}") == {LEADER_REPLICAS: "0:0", FOLLOWER_REPLICAS: "0:1"}
    assert [overrides(pair, f"brokers/{number}") for number in (0, 1)] == [{LEADER_RATE: "1", FOLLOWER_RATE: "1"}] * 2
    assert reassign(tools, pair, "--list") == [
        "Current partition reassignments:",
        f"{name}: replicas: 1,0. adding: 1. removing: 0.",
    ]
    assert run("--verify") == [STATUS, f"Reassignment of partition {name} is still in progress.", ""]
    assert run("--execute", status=1)[0].startswith("Cannot execute because there is an existing partition assignment.")

    run("--execute", "--additional", "--throttle", 10**10)
    assert overrides(pair, f"topics/{topic.name}") == {LEADER_REPLICAS: "0:0", FOLLOWER_REPLICAS: "0:1"}
    wait_until_settled(pair, topic, [[1]])
    assert run("--verify") == [STATUS, f"Reassignment of partition {name} is completed.", "", *clearing(topic)]
    assert [overrides(pair, each) for each in ("brokers/0", "brokers/1", f"topics/{topic.name}")] == [{}] * 3


def test_a_reassignment_and_a_move_between_directories_can_be_cancelled(tools, pair, partition_file):
    topic, broker = filled_topic(pair, 2, (FOLLOWER_RATE, MOVE_RATE)), pair.broker
    origin, destination = broker.partition_directory(topic.name, 1).parent, other_directory(broker, topic, 1)
    plan = partition_file(entry(topic, [0], 1, log_dirs=[str(destination)]), entry(topic, [1]))
    run = with_plan(tools, pair, plan)

    def started(directory):
        return f"Successfully started moving log directory to {directory} for replica {topic.name}-1 with broker 0 "

    assert run("--execute", "--throttle", 1, "--replica-alter-log-dirs-throttle", 1)[-4:] == [
        "The inter-broker throttle limit was set to 1 B/s",
        "The replica-alter-dir throttle limit was set to 1 B/s",
        f"Successfully started partition reassignments for {topic.name}-0,{topic.name}-1",
        started(destination),
    ]
    assert overrides(pair, "brokers/0")[MOVE_RATE] == "1"
    assert run("--verify")[-1] == f"Reassignment of replica {topic.name}-1-0 is still in progress."

    assert run("--cancel", "--preserve-throttles") == [
        f"Successfully cancelled partition reassignment for: {topic.name}-0",
        started(origin),
    ]
    wait_until_settled(pair, topic, [[0], [0]])
    wait_until_only_in(broker, topic, origin, 1)
    assert run("--verify", "--preserve-throttles") == [
        STATUS,
        f"There is no active reassignment of partition {topic.name}-0, but replica set is 0 rather than 1.",
        f"Reassignment of partition {topic.name}-1 is completed.",
        f"Partition {topic.name}-1 on broker 0 is not being moved from log dir {origin} to {destination}.",
    ]
    assert run("--cancel") == [
        "None of the specified partition reassignments are active.",
        "None of the specified partition moves are active." + clearing(topic)[0],
        clearing(topic)[1],
    ]
    assert overrides(pair, "brokers/0") == {}


def test_new_replicas_go_to_the_directories_of_the_plan(tools, pair, partition_file):
    topic, newcomer = pair.create_topic(assignment=[[0], [0]]), pair.brokers[1]
    chosen = directories(newcomer)[1]
    wait_until_settled(pair, topic, [[0], [0]])
    run = with_plan(
        tools, pair, partition_file(*(entry(topic, [0, 1], index, log_dirs=["any", str(chosen)]) for index in (0, 1)))
    )
    run("--execute", "--timeout", 60_000)

    wait_until_settled(pair, topic, [[0, 1]] * 2)
    for index in (0, 1):
        wait_until_only_in(newcomer, topic, chosen, index)
    assert run("--verify")[3:5] == [
        f"Reassignment of replica {topic.name}-{index}-1 completed successfully." for index in (0, 1)
    ]


def test_generate_spreads_the_leaders_and_refusals_are_in_kafkas_words(tools, pair, partition_file, tmp_path):
    topic = pair.create_topic(assignment=[[0]] * 4)
    wait_until_settled(pair, topic, [[0]] * 4)
    topics = tmp_path / "topics.json"
    topics.write_text(json.dumps({"topics": [{"topic": topic.name}]}))

    lines = reassign(tools, pair, "--generate", "--topics-to-move-json-file", topics, "--broker-list", "0,1,7")
    proposals = [as_printed(*(entry(topic, [(index + first) % 2], index) for index in range(4))) for first in (0, 1)]
    assert lines[:4] == [
        "Current partition replica assignment",
        as_printed(*(entry(topic, [0], index) for index in range(4))),
        "",
        "Proposed partition reassignment configuration",
    ]
    assert lines[4:] in ([each] for each in proposals)

    unknown = "Error: org.apache.kafka.common.errors.UnknownTopicOrPartitionException: "
    for entries, refusal in [
        ([entry(topic, [7])], "Error: Unknown broker id 7"),
        ([entry(topic, [1], 4)], f"{unknown}Unable to find partition: {topic.name}-4"),
        ([entry(pair.topic("absent"), [1])], f"{unknown}Topic absent not found."),
        ([], "Error: Partition reassignment list cannot be empty"),
    ]:
        assert with_plan(tools, pair, partition_file(*entries))("--execute", status=1)[0] == refusal
    assert reassign(tools, pair, "--list") == ["No partition reassignments found."]


def test_with_zookeeper_a_plan_is_generated_executed_and_verified(old_tools, pair, partition_file, tmp_path):
    topic, way = filled_topic(pair), ["--zookeeper", pair.zookeeper_connect]
    name = f"{topic.name}-0"
    topics = tmp_path / "topics.json"
    topics.write_text(json.dumps({"version": 1, "topics": [{"topic": topic.name}]}))
    assert reassign(
        old_tools, pair, "--generate", "--topics-to-move-json-file", topics, "--broker-list", 1, way=way
    ) == [
        DEPRECATED,
        "Current partition replica assignment",
        as_printed(entry(topic, [0])),
        "",
        "Proposed partition reassignment configuration",
        as_printed(entry(topic, [1])),
    ]

    run = with_plan(old_tools, pair, partition_file(entry(topic, [1])), way=way)
    assert run("--execute", "--throttle", 1) == [
        DEPRECATED,
        *way_back(entry(topic, [0])),
        RUN_VERIFY,
        "The inter-broker throttle limit was set to 1 B/s",
        f"Successfully started partition reassignment for {name}",
    ]
    assert overrides(pair, f"topics/{topic.name}") == {LEADER_REPLICAS: "0:0", FOLLOWER_REPLICAS: "0:1"}
    assert run("--verify") == [
        DEPRECATED,
        INCOMPLETE,
        STATUS,
        f"Reassignment of partition {name} is still in progress.",
    ]
    assert run("--execute", status=1)[1].startswith("Cannot execute because")

    for broker in pair.brokers:
        set_rates(pair, broker, {MOVE_RATE: 5})
    wait_until_settled(pair, topic, [[1]])
    wait_until(lambda: not pair.znodes.exists(REASSIGNMENTS), "the controller to remove the znode")
    assert run("--verify")[3:] == [f"Reassignment of partition {name} is complete.", *clearing(topic)]
    assert [overrides(pair, each) for each in ("brokers/0", "brokers/1", f"topics/{topic.name}")] == [{}] * 3


def test_zookeeper_knows_of_a_reassignment_that_a_broker_began_and_can_change_its_throttle(pair, partition_file):
    topic, way = filled_topic(pair, 2), ["--zookeeper", pair.zookeeper_connect]
    plan, other_plan = (partition_file(entry(topic, [1], index)) for index in (0, 1))
    with_plan(odradek(), pair, plan)("--execute", "--throttle", 1)
    run, run_other = (with_plan(odradek(), pair, each, way=way) for each in (plan, other_plan))

    assert run("--verify")[3:] == [f"Reassignment of partition {topic.name}-0 is still in progress."]
    assert run("--execute", status=1)[1].startswith("Cannot execute because")
    assert "only the same plan" in run_other("--execute", "--additional", "--throttle", 5, status=1)[1]
    assert overrides(pair, "brokers/1")[FOLLOWER_RATE] == "1"

    assert run("--execute", "--additional", "--throttle", 3)[-1] == "The inter-broker throttle limit was set to 3 B/s"
    assert overrides(pair, "brokers/1")[FOLLOWER_RATE] == "3"
    assert overrides(pair, f"topics/{topic.name}") == {LEADER_REPLICAS: "0:0", FOLLOWER_REPLICAS: "0:1"}

    cancelled = odradek().run(
        COMMAND, "--bootstrap-server", pair.bootstrap, "--cancel", "--reassignment-json-file", other_plan
    )
    assert "Other reassignments are under way, and lose their throttle" in cancelled.stderr
    wait_until_settled(pair, topic, [[1], [0]])


def test_with_zookeeper_a_plan_that_no_controller_has_seen_can_get_a_throttle(make_cluster, partition_file):
    cluster = make_cluster(1)
    topic = cluster.create_topic()
    cluster.broker.stop()
    endpoint = {"endpoints": ["PLAINTEXT://localhost:1"], "listener_security_protocol_map": {"PLAINTEXT": "PLAINTEXT"}}
    cluster.write_znode("/brokers/ids/1", {"version": 4, "host": "localhost", "port": 1, **endpoint})
    run = with_plan(
        odradek(), cluster, partition_file(entry(topic, [1])), way=["--zookeeper", cluster.zookeeper_connect]
    )

    run("--execute")
    run("--execute", "--additional", "--throttle", 7)
    assert overrides(cluster, f"topics/{topic.name}") == {LEADER_REPLICAS: "0:0", FOLLOWER_REPLICAS: "0:1"}
    assert [overrides(cluster, f"brokers/{number}")[LEADER_RATE] for number in (0, 1)] == ["7", "7"]


def test_with_zookeeper_no_broker_need_be_up_to_verify(old_tools, make_cluster, partition_file):
    cluster = make_cluster(0)
    topic, way = cluster.topic("orders"), ["--zookeeper", cluster.zookeeper_connect]
    with_chroot = cluster.zookeeper.connect("")
    with_chroot.ensure_path(f"{cluster.chroot}/brokers/ids")
    with_chroot.stop()
    with_chroot.close()
    cluster.write_znode("/brokers/topics/orders", {"version": 1, "partitions": {"0": [3]}})
    cluster.write_znode("/config/topics/orders", {"version": 1, "config": {LEADER_REPLICAS: "*", "flush.ms": "5"}})
    run = with_plan(old_tools, cluster, partition_file(entry(topic, [3])), way=way)

    assert run("--verify")[3:] == ["Reassignment of partition orders-0 is complete.", *clearing(topic, "broker 3")]
    assert overrides(cluster, "topics/orders") == {"flush.ms": "5"}
    assert not cluster.znodes.exists("/config/brokers/3")
    assert run("--execute", status=1)[1] == "Error: The proposed assignment contains non-existent brokerIDs: 3"


def test_a_reassignment_that_only_adds_is_listed_in_json_and_can_be_cancelled(pair, partition_file):
    topic = filled_topic(pair)
    run = with_plan(odradek(), pair, partition_file(entry(topic, [0, 1])))
    run("--execute", "--throttle", 1)

    listed = json.loads("".join(reassign(odradek(), pair, "--list", "--json")))
    assert listed == [entry(topic, [0, 1], adding_replicas=[1], removing_replicas=[])]
    assert run("--cancel")[0] == f"Successfully cancelled partition reassignment for: {topic.name}-0"
    wait_until_settled(pair, topic, [[0]])


def test_watch_draws_a_bar_on_a_terminal_until_the_end_and_then_verifies(pair, partition_file, cleanup):
    topic, tools = filled_topic(pair), odradek()
    plan = partition_file(entry(topic, [1]))
    screen, terminal = pty.openpty()
    for descriptor in (screen, terminal):
        cleanup.callback(os.close, descriptor)
    arguments = ["--bootstrap-server", pair.bootstrap, "--reassignment-json-file", plan]
    process = cleanup.enter_context(
        subprocess.Popen(
            [tools.script(COMMAND), *arguments, "--execute", "--throttle", "1", "--watch"],
            env={**os.environ, **tools.environment},
            stdout=subprocess.PIPE,
            stderr=terminal,
            text=True,
        )
    )
    cleanup.callback(process.kill)

    shown = bytearray()

    def shows_the_bytes_left():
        if select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 4096))
        return b"1 of 1 to go, " in shown and b"MB" in shown

    wait_until(shows_the_bytes_left, "a progress bar")
    for broker in pair.brokers:
        set_rates(pair, broker, {})
    lines = process.communicate(timeout=120)[0].splitlines()
    assert process.returncode == 0
    assert lines[-5:] == [STATUS, f"Reassignment of partition {topic.name}-0 is completed.", "", *clearing(topic)]


def test_an_unknown_directory_is_refused_before_anything_changes(pair, partition_file):
    topic = pair.create_topic(assignment=[[0]])
    wait_until_settled(pair, topic, [[0]])
    run = with_plan(odradek(), pair, partition_file(entry(topic, [1], log_dirs=["/elsewhere"])))

    lines = run("--execute", "--throttle", 1, status=1)
    assert lines[0] == f"Error: Failed to alter dir for {topic.name}-0-1"
    assert str(directories(pair.brokers[1])[0]) in lines[1]
    assert (reassignments(topic), copies(pair.brokers[1], topic), overrides(pair, f"topics/{topic.name}")) == (
        {},
        {},
        {},
    )


@pytest.mark.odradek_only
def test_a_move_to_a_stalled_directory_is_not_taken_for_ended(make_cluster, cleanup, partition_file):
    cluster = make_cluster(1, {"odradek.disk.stall.timeout.ms": 1000}, start=False)
    broker, disk = cluster.broker, StallingDisk(cluster.broker)
    broker.settings["log.dirs"] = ",".join(map(str, directories(broker)))
    cleanup.callback(disk.mend)
    disk.start_broker()
    topic = filled_topic(cluster, slowed=(MOVE_RATE,))
    destination, neighbour = other_directory(broker, topic), cluster.create_topic()
    run = with_plan(odradek(), cluster, partition_file(entry(topic, [0], log_dirs=[str(destination)])))
    run("--execute", "--replica-alter-log-dirs-throttle", 1)

    disk.stall_in_a_write(neighbour)
    refusal = f"Error: Log directory {destination} of broker 0 has stalled. Try again once it answers."
    for arguments in (["--verify"], ["--verify", "--watch"], ["--cancel"]):
        assert run(*arguments, status=1)[-1] == refusal
    assert overrides(cluster, "brokers/0")[MOVE_RATE] == "1"

    disk.mend()
    wait_until(lambda: destination in copies(broker, topic), "the disk to answer")
    assert run("--verify")[-1] == f"Reassignment of replica {topic.name}-0-0 is still in progress."


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--bootstrap-server localhost:1", "exactly one action"),
        ("--bootstrap-server localhost:1 --list --verify", "exactly one action"),
        ("--list", "bootstrap-server"),
        ("--zookeeper localhost:1 --list", "bootstrap-server"),
        ("--bootstrap-server localhost:1 --execute", "reassignment-json-file"),
        ("--bootstrap-server localhost:1 --list --throttle 5", "throttle"),
        ("--bootstrap-server localhost:1 --execute --reassignment-json-file x --throttle 5M", "5M"),
        (
            "--bootstrap-server localhost:1 --generate --topics-to-move-json-file x --broker-list 0,host:9092",
            "host:9092",
        ),
    ],
)
def test_flags_that_make_no_sense_are_refused_at_once(arguments, complaint):
    result = odradek().run(COMMAND, *arguments.split(), check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert complaint in result.stderr
