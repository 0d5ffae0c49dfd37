"""kafka-consumer-groups.sh, and kafka-console-consumer.sh as a member of a group."""

import re
import signal
import time

import pytest

from rig.cluster import unique_name
from rig.commands import launch, next_line
from rig.distributions import odradek
from rig.groups import QUICK_GROUPS, Group
from rig.records import Record
from rig.waiting import wait_until

TOOLS = odradek()
HOUR_MS = 3_600_000
NEW_YEAR_MS = 1_704_067_200_000  # 2024, in UTC


class GroupWithTopic(Group):
    """A group, and a topic with ten records in its first partition and one in its second."""

    def __init__(self, cluster, stem="组"):
        super().__init__(cluster, unique_name(stem))
        self.topic = cluster.create_topic(partitions=2, config={"retention.ms": -1})
        times = [NEW_YEAR_MS + number for number in range(8)] + [int(time.time() * 1000) - HOUR_MS] * 2
        self.topic.write(Record(b"a%d" % number, timestamp=at) for number, at in enumerate(times))
        self.topic.write([Record(b"b0", timestamp=NEW_YEAR_MS)], partition=1)

    def command(self, flags, *more, tools=TOOLS, check=True):
        words = flags.replace("GROUP", self.id).replace("TOPIC", self.topic.name).split()
        return tools.run(
            "kafka-consumer-groups", "--bootstrap-server", self.cluster.bootstrap, *words, *more, check=check
        )

    def rows(self, flags, *more):
        """The output, split into words, less the titles."""
        return [line.split() for line in self.command(flags, *more).stdout.strip().splitlines()[1:]]

    def set_offsets(self, *offsets):
        for partition, offset in enumerate(offsets):
            self.command(f"--reset-offsets --group GROUP --topic TOPIC:{partition} --to-offset {offset} --execute")

    def committed(self):
        """As the coordinator has them, not as the command shows them."""
        offsets = self.offsets()
        return [offsets.get((self.topic.name, partition), -1) for partition in (0, 1)]

    def reading(self):
        return ["--bootstrap-server", self.cluster.bootstrap, "--topic", self.topic.name, "--group", self.id]

    def consume(self, *flags, check=True):
        return TOOLS.run("kafka-console-consumer", *self.reading(), *flags, check=check)

    def join(self, cleanup, *settings, **streams):
        flags = [word for each in ("heartbeat.interval.ms=100", *settings) for word in ("--consumer-property", each)]
        return launch(cleanup, "kafka-console-consumer", *self.reading(), *flags, **streams)

    def wait_for_shares(self, *counts):
        wanted = [str(count) for count in counts]
        wait_until(lambda: [row[-1] for row in self.rows("--describe --group GROUP --members")] == wanted, "members")


def interrupt(consumer):
    consumer.send_signal(signal.SIGINT)
    output, remarks = consumer.communicate(timeout=60)
    assert consumer.returncode == -signal.SIGINT, remarks
    return output


@pytest.fixture
def group(cluster):
    return GroupWithTopic(cluster)


def test_a_consumer_commits_what_it_printed_and_the_next_one_goes_on(group):
    first = group.consume("--from-beginning", "--max-messages", 4).stdout.split()
    assert sum(group.committed()) == 4
    rest = group.consume("--max-messages", 7).stdout.split()
    assert sorted(first + rest) == [f"a{number}" for number in range(10)] + ["b0"]
    assert group.committed() == [10, 1]


@pytest.mark.parametrize("assignor", ["Range", pytest.param("CooperativeSticky", marks=pytest.mark.full)])
def test_members_share_the_partitions_and_hand_them_over_without_repeats(group, cleanup, assignor):
    settings = [
        f"partition.assignment.strategy=org.apache.kafka.clients.consumer.{assignor}Assignor",
        "auto.offset.reset=earliest",
        "auto.commit.interval.ms=3600000",
    ]
    first = group.join(cleanup, *settings)
    assert len({next_line(first.stdout) for _ in range(11)}) == 11
    second = group.join(cleanup, *settings)
    group.wait_for_shares(1, 1)
    for partition in (0, 1):
        group.topic.write([b"shared%d" % partition], partition)
    assert {next_line(member.stdout) for member in (first, second)} == {b"shared0\n", b"shared1\n"}

    assert interrupt(first) == b""
    group.wait_for_shares(2)
    assert interrupt(second) == b""
    assert group.committed() == [11, 2]


def test_a_running_group_is_shown_commits_its_start_and_cannot_be_changed(group, cleanup):
    group.join(cleanup, "auto.commit.interval.ms=50", "client.id=reader")
    group.wait_for_shares(2)
    wait_until(lambda: group.committed() == [10, 1], "a commit, though no record came")

    name = group.topic.name
    ((_, member, host, *rest),) = group.rows("--describe --group GROUP --members --verbose")
    assert rest == ["reader", "2", f"{name}(0,1)"]
    assert group.rows("--describe --group GROUP") == [
        [group.id, name, "0", "10", "10", "0", member, host, "reader"],
        [group.id, name, "1", "1", "1", "0", member, host, "reader"],
    ]
    state = [group.id, group.cluster.bootstrap, "(0)", "range", "Stable", "1"]
    assert group.rows("--describe --group GROUP --state") == [state]
    assert [group.id, "Classic", "Stable"] in group.rows("--list --type --state stable")
    assert group.id not in group.command("--list --state Empty,Dead").stdout

    reset = group.command("--reset-offsets --group GROUP --all-topics --to-earliest --execute")
    assert "is inactive, but the current state is Stable" in reset.stdout
    assert "GroupNotEmptyException" in group.command("--delete --group GROUP").stdout
    assert "actively subscribed" in group.command("--delete-offsets --group GROUP --topic TOPIC").stdout
    assert group.committed() == [10, 1]


@pytest.mark.full
def test_nothing_is_committed_if_the_output_is_lost_or_commits_are_off(group, cleanup):
    with open("/dev/full", "wb") as full:
        assert group.join(cleanup, "auto.offset.reset=earliest", stdout=full).wait(60) == 1
    group.consume("--from-beginning", "--max-messages", 11, "--consumer-property", "enable.auto.commit=false")
    assert group.committed() == [-1, -1]


@pytest.mark.full
def test_a_last_commit_that_finds_no_broker_is_reported(make_cluster, cleanup):
    group = GroupWithTopic(make_cluster(1, QUICK_GROUPS))
    consumer = group.join(cleanup, "auto.offset.reset=earliest")
    next_line(consumer.stdout)
    group.cluster.broker.stop()
    consumer.send_signal(signal.SIGINT)
    assert b"were not committed (Local: Timed out)" in consumer.communicate(timeout=60)[1]


def test_the_shipped_client_settings_work_unedited(cluster):
    topic = cluster.create_topic()
    target = ["--bootstrap-server", cluster.bootstrap, "--topic", topic.name]
    sent = TOOLS.run(
        "kafka-console-producer", *target, "--producer.config", TOOLS.home / "config/producer.properties", feed="line"
    )
    assert sent.stderr == ""
    flags = ["--from-beginning", "--max-messages", 1, "--consumer.config", TOOLS.home / "config/consumer.properties"]
    read = TOOLS.run("kafka-console-consumer", *target, *flags)
    assert (read.stdout, read.stderr) == ("line\n", "Processed a total of 1 messages\n")
    assert Group(cluster, "test-consumer-group").offsets() == {(topic.name, 0): 1}


def test_a_refusal_to_join_ends_the_consumer(group):
    flags = ["--consumer-property", "session.timeout.ms=50", "--consumer-property", "heartbeat.interval.ms=10"]
    result = group.consume(*flags, check=False)
    assert result.returncode == 1
    assert "Invalid session timeout" in result.stderr


def test_an_idle_group_is_listed_described_and_deleted(group):
    group.set_offsets(4, 1)
    assert group.id in group.command("--list").stdout.splitlines()
    described = group.command("--describe --group GROUP")
    assert "has no active members" in described.stderr
    assert described.stdout.splitlines() == [
        "",
        "GROUP           TOPIC           PARTITION  CURRENT-OFFSET  LOG-END-OFFSET  LAG             "
        "CONSUMER-ID     HOST            CLIENT-ID",
        *(
            f"{group.id:15} {group.topic.name:15} {partition:<10} {offset:<15} {end:<15} {lag:<15} {'-':15} {'-':15} -"
            for partition, offset, end, lag in [(0, 4, 10, 6), (1, 1, 1, 0)]
        ),
    ]

    assert group.command("--delete-offsets --group GROUP --topic TOPIC:1").stdout.startswith("Request succeed")
    assert group.committed() == [4, -1]
    deleted = group.command("--delete --group GROUP").stdout
    assert deleted == f"Deletion of requested consumer groups ('{group.id}') was successful.\n"
    assert group.committed() == [-1, -1]
    assert group.command("--describe --group GROUP").stdout == f"\nError: Consumer group '{group.id}' does not exist.\n"


@pytest.mark.parametrize(
    ("way", "offsets"),
    [
        ("--to-earliest", [0, 0]),
        ("--to-latest", [10, 1]),
        ("--to-current", [4, 0]),
        ("--to-offset 7", [7, 1]),
        ("--shift-by -3", [1, 0]),
        ("--shift-by 9223372036854775807", [10, 1]),
        ("--to-datetime 2024-01-01T00:00:00.003", [3, 1]),
        ("--to-datetime 2024-01-01T08:00:00.000+08:00", [0, 0]),
        ("--by-duration PT1H30M", [8, 1]),
    ],
)
def test_offsets_are_reset_only_when_executed(group, way, offsets):
    group.set_offsets(4, 0)
    reset = f"--reset-offsets --group GROUP --all-topics {way}"
    planned = group.command(reset, "--export").stdout
    assert planned == "".join(f"{group.topic.name},{index},{offset}\n" for index, offset in enumerate(offsets)) + "\n"
    assert group.committed() == [4, 0]
    assert [int(row[3]) for row in group.rows(reset, "--execute")[-2:]] == offsets
    assert group.committed() == offsets


@pytest.mark.parametrize(
    "save",
    [str.encode, lambda text: text.replace("\n", " \r\n").replace('",', '" , ').encode("utf-8-sig")],
    ids=["as exported", "as edited on Windows"],
)
def test_an_export_of_several_groups_is_read_back(group, tmp_path, save):
    groups = ["--group", group.id, "--group", f'{group.id}, "the other"']
    plan = tmp_path / "plan.csv"
    plan.write_bytes(save(group.command("--reset-offsets --topic TOPIC --to-offset 3 --export", *groups).stdout))
    assert "Error" not in group.command("--reset-offsets --execute --from-file", plan, *groups).stdout
    for group.id in groups[1::2]:
        assert group.committed() == [3, 1]


@pytest.mark.parametrize(
    ("flags", "status", "complaint"),
    [
        ("--topic TOPIC --shift-by 1", 1, "-1 since there is no current committed offset"),
        ("--topic TOPIC:0,2 --to-latest", 0, "-2 does not exist"),
        ("--topic TOPIC --topic TOPIC-missing --to-latest", 0, "-missing does not exist"),
    ],
)
def test_a_reset_that_cannot_be_done_in_full_changes_nothing(group, flags, status, complaint):
    group.set_offsets(4)
    result = group.command(f"--reset-offsets --group GROUP --execute {flags}", check=False)
    assert result.returncode == status
    assert complaint in result.stderr
    assert group.committed() == [4, -1]


@pytest.mark.full
def test_groups_are_found_on_every_broker_and_a_partition_without_a_leader_has_no_lag(make_cluster):
    cluster = make_cluster(2, {**QUICK_GROUPS, "offsets.topic.replication.factor": 2})
    group = GroupWithTopic(cluster)
    ids = [f"group-{number}" for number in range(3)]
    for group.id in ids:
        group.set_offsets(0, 0)
    assert group.command("--list").stdout.split() == ids

    group.topic.leader(1).stop()
    rows = group.rows("--describe --group GROUP")
    assert [row[2:6] for row in rows] == [["0", "0", "10", "10"], ["1", "0", "-", "-"]]
    refused = group.command("--reset-offsets --all-groups --all-topics --to-latest --execute --timeout 3000")
    assert f"No leader answers for the partition {group.topic.name}-1" in refused.stdout
    assert group.committed() == [0, 0]


WHILE_IDLE = [
    "--describe --group GROUP",
    "--describe --group GROUP --state",
    "--describe --group GROUP --members",
    "--describe --group GROUP-missing",
    "--reset-offsets --group GROUP --all-topics --shift-by -2",
    "--reset-offsets --group GROUP --topic TOPIC --to-datetime 2024-01-01T00:00:00.003 --dry-run",
    "--reset-offsets --group GROUP --group GROUP-with-a-long-name --topic TOPIC --to-offset 5 --export",
    "--reset-offsets --group GROUP --topic TOPIC:1 --by-duration P9999D --export",
    "--reset-offsets --group GROUP-missing --topic TOPIC --shift-by 1",
    "--delete-offsets --group GROUP-missing --topic TOPIC",
    "--delete --group GROUP-missing",
    "--list --state Asleep",
]
WHILE_RUNNING = [
    "--list",
    "--list --state --type",
    "--describe --all-groups",
    "--describe --group GROUP --state",
    "--describe --group GROUP --members --verbose",
    "--reset-offsets --group GROUP --all-topics --to-earliest --execute",
    "--delete-offsets --group GROUP --topic TOPIC:0",
    "--delete --group GROUP",
]
DELETIONS = ["--delete-offsets --group GROUP --topic TOPIC:1 --topic missing", "--delete --group GROUP"]


def without_accidents(output):
    """Kafka's rows come in the order of a hash table. 3.9 leaves out line ends and topic names, and adds a colon."""
    output = re.sub(r"(?<= )(?=group-\w+ {17}topic-)", "\n", output)
    output = re.sub(r"(STATUS +|\.)(?=topic-|missing)", "\\1\n", output)
    output = re.sub(r"topic-\w+(?=\()", "", output).replace("Error: :", "Error: ")
    return sorted(line for line in output.splitlines() if line)


@pytest.mark.full
def test_it_prints_what_kafkas_command_prints(make_cluster, kafka, cleanup):
    group = GroupWithTopic(make_cluster(1, QUICK_GROUPS), stem="group")
    transcripts = {"ours": [], "Kafka's": []}

    def compare(steps, prepare=lambda: None):
        for step in steps:
            for whose, tools in zip(transcripts, (TOOLS, kafka), strict=True):
                prepare()
                result = group.command(step, "--timeout", 60_000, tools=tools, check=False)
                transcripts[whose].append((step, result.returncode, without_accidents(result.stdout)))

    group.set_offsets(4, 0)
    compare(WHILE_IDLE)
    compare(DELETIONS, lambda: group.set_offsets(4, 0))
    group.join(cleanup, "group.instance.id=static", "auto.commit.interval.ms=50")
    wait_until(lambda: group.committed() == [10, 1], "the member to commit")
    compare(WHILE_RUNNING)

    assert transcripts["ours"] == transcripts["Kafka's"]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--group g", "exactly one action"),
        ("--describe", 'Missing required argument "[group]"'),
        ("--describe --group g --members --state", "can't be used with"),
        ("--list --state Asleep", "Valid states are"),
        ("--delete --group g --dry-run", "can't be used with"),
        ("--delete-offsets --group g --topic t:", "Invalid partition"),
        ("--reset-offsets --group g --topic t --to-earliest --excute", "Did you mean --execute?"),
        ("--reset-offsets --group g --topic t", "--to-earliest"),
        ("--reset-offsets --group g --to-latest", "--all-topics"),
        ("--reset-offsets --group g --topic t --to-latest --shift-by 1", "can't be used with"),
        ("--reset-offsets --group g --topic t --to-datetime yesterday", "Write it like 2024-"),
        ("--reset-offsets --group g --topic t --by-duration 5m", "PT15M"),
        ("--reset-offsets --group g --from-file /dev/zero", "larger than 64 MiB"),
        ("--reset-offsets --group g --from-file /dev/stdin", "Line 2 of /dev/stdin"),
        ("--reset-offsets --all-groups --from-file /dev/stdin", "Line 1 of /dev/stdin"),
        ("--list", "Write it as host:port"),
    ],
)
def test_a_bad_command_line_is_explained(flags, complaint):
    arguments = ["--bootstrap-server", "no-port", *flags.split()]
    result = TOOLS.run("kafka-consumer-groups", *arguments, feed="t,0,5\nt,1,five\n", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert complaint in result.stderr
