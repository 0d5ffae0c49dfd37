"""What popular Kafka tutorials have a reader type, in their order, with the shipped settings unedited."""

import contextlib
import os
import re
import signal

import pytest

from rig.commands import next_line
from rig.distributions import assert_no_crash_report
from rig.sandbox import Sandbox, why_no_sandbox
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only

ZOOKEEPER = "--zookeeper localhost:2181"
BROKER = "--bootstrap-server localhost:9092"
ID = r"[\w-]{22}"


class Reader(Sandbox):
    """Lines are written as from the root. In bin/, their paths are changed to suit."""

    def _entering(self, line):
        in_bin = line.replace("bin/", "./").replace(" config/", " ../config/")
        return super()._entering(in_bin if self.folder.endswith("bin") else line)

    def sees(self, line):
        return self.type(line).stdout

    def soon_sees(self, line, pattern):
        wait_until(lambda: re.fullmatch(pattern, self.type(line, check=False).stdout), f"{pattern} from {line}")

    def is_refused(self, line, complaint):
        result = self.type(line, check=False)
        assert result.returncode == 1
        assert complaint in result.stderr
        return result.stdout

    def reads_until_ctrl_c(self, line, records):
        with self.launch(line) as consumer:
            try:
                assert sorted(next_line(consumer.stdout).decode() for _ in records) == [f"{r}\n" for r in records]
            finally:
                os.killpg(consumer.pid, signal.SIGINT)
            assert f"Processed a total of {len(records)} messages\n" in consumer.stderr.read().decode()

    def log(self):
        return (self.home / "logs/server.log").read_text()

    def waits_for_zookeeper(self):
        self.soon_sees(
            "exec 3<>/dev/tcp/localhost/2181 && echo srvr >&3 && timeout 2 cat <&3", r"(?s).*Mode: standalone.*"
        )

    def starts_broker(self, line="bin/kafka-server-start.sh -daemon config/server.properties"):
        assert self.sees(line) == ""
        wait_until(lambda: "[KafkaServer id=0] started" in self.log(), "the broker to start")

    def stops(self, server, arguments=""):
        assert self.sees(f"bin/{server}-server-stop.sh {arguments}") == ""
        process = "[o]dradekd" if server == "kafka" else "[Q]uorumPeerMain"
        self.soon_sees(f"grep -ls '{process}' /proc/*/cmdline", "")
        assert_no_crash_report(self.log(), "the broker")


@pytest.fixture(
    scope="module", params=[".", pytest.param("bin", marks=pytest.mark.full)], ids=["from the root", "from bin"]
)
def reader(request, tmp_path_factory):
    if reason := why_no_sandbox():
        pytest.skip(f"ports 2181 and 9092 need a network namespace: {reason}")
    with contextlib.closing(Reader(tmp_path_factory.mktemp("tmp"), request.param)) as reader:
        reader.type("nohup bin/zookeeper-server-start.sh config/zookeeper.properties >nohup.out 2>&1 &")
        reader.waits_for_zookeeper()
        reader.starts_broker("nohup bin/kafka-server-start.sh -daemon config/server.properties")
        reader.soon_sees(f"bin/kafka-topics.sh {BROKER} --list", "\n")
        yield reader


def test_a_tutorial_from_the_time_of_0_10(reader):
    topics = "bin/kafka-topics.sh"
    describe = f"{topics} {ZOOKEEPER} --describe --topic test1"

    def description(partitions, configs=""):
        head = f"Topic: test1\tTopicId: {ID}\tPartitionCount: {partitions}\tReplicationFactor: 1\tConfigs: {configs}\n"
        return head + "".join(
            f"\tTopic: test1\tPartition: {n}\tLeader: 0\tReplicas: 0\tIsr: 0\n" for n in range(partitions)
        )

    created = reader.sees(f"{topics} --create {ZOOKEEPER} --topic test1 --replication-factor 1 --partitions 6")
    assert created == "Created topic test1.\n"
    reader.soon_sees(describe, description(6))
    assert reader.sees(f"{topics} {ZOOKEEPER} --list") == "test1\n"
    shrunk = reader.is_refused(f"{topics} --alter {ZOOKEEPER} --topic test1 --partitions 4", "only be increased")
    warning, error = shrunk.splitlines()
    assert warning.startswith("WARNING: If partitions are increased for a topic that has a key, ")
    assert error.startswith("Error while executing topic command : The number of partitions for a topic can only be")

    for setting in ("flush.ms=5000", "flush.messages=20000"):
        updated = reader.sees(f"{topics} {ZOOKEEPER} --alter --topic test1 --config {setting}")
        assert re.fullmatch(r"(?s)WARNING: .*deprecated.*\nUpdated config for topic test1.\n", updated)
    reader.sees(f"{topics} {ZOOKEEPER} --alter --topic test1 --partition 7")
    reader.soon_sees(describe, description(7, "flush.ms=5000,flush.messages=20000"))

    assert reader.sees(f"{topics} --delete {ZOOKEEPER} --topic test1") == (
        "Topic test1 is marked for deletion.\n"
        "Note: This will have no impact if delete.topic.enable is not set to true.\n"
    )
    reader.soon_sees(f"{topics} {ZOOKEEPER} --list", "")
    reader.type("bin/kafka-console-producer.sh --broker-list localhost:9092 --topic test1", feed="msg1\nmsg2\n")
    for way in (BROKER, ZOOKEEPER):
        reader.reads_until_ctrl_c(
            f"bin/kafka-console-consumer.sh {way} --topic test1 --from-beginning", ["msg1", "msg2"]
        )


def test_a_tutorial_from_the_time_of_3(reader):
    topics = f"bin/kafka-topics.sh {BROKER}"
    assert reader.sees(f"{topics} --create --topic my-topic --replication-factor 1 --partitions 8") == (
        "Created topic my-topic.\n"
    )
    assert reader.sees(f"{topics} --alter --topic my-topic --partitions 16") == ""
    last_row = "\tTopic: my-topic\tPartition: 15\tLeader: 0\tReplicas: 0\tIsr: 0\tElr: N/A\tLastKnownElr: N/A\n"
    reader.soon_sees(f"{topics} --describe", f"(?s).*Topic: my-topic\tTopicId: {ID}\tPartitionCount: 16.*{last_row}.*")

    reader.type("bin/kafka-console-producer.sh --broker-list localhost:9092 --topic my-topic", feed="one\ntwo\n")
    consumer = f"bin/kafka-console-consumer.sh {BROKER} --topic my-topic --from-beginning"
    reader.reads_until_ctrl_c(f"{consumer} --consumer.config config/consumer.properties", ["one", "two"])
    rows = reader.sees(f"bin/kafka-consumer-groups.sh {BROKER} --group test-consumer-group --describe").splitlines()
    assert sum(int(row.split()[3]) for row in rows[2:]) == 2


def test_a_tutorial_that_mixes_both_and_has_typos(reader):
    topics = "bin/kafka-topics.sh"
    assert reader.is_refused(topics, "--replication-factor") == ""
    reader.sees(f"{topics} --create {ZOOKEEPER} --replication-factor 1 --partitions 1 --topic Hello-Kafka")
    assert reader.sees(f"{topics} --create --topic hello {BROKER}") == "Created topic hello.\n"
    for way in (ZOOKEEPER, BROKER):
        reader.soon_sees(f"{topics} --list {way}", r"(?s)Hello-Kafka\n(.*\n)?hello\n.*")

    reader.is_refused(f"{topics} --alert --topic hello --partition 5 {BROKER}", "alert is not a recognized option")
    reader.is_refused(f"{topics} --alter --topic hello --partition 5 {BROKER}", "Did you mean --partitions?")
    assert "PartitionCount: 1\tReplicationFactor: 1" in reader.sees(f"{topics} --describe --topic hello {BROKER}")
    assert reader.sees(f"{topics} --delete --topic hello {BROKER}") == ""

    reader.type(f"bin/kafka-console-producer.sh --topic Hello-Kafka {BROKER}", feed="你好\n")
    reader.reads_until_ctrl_c(f"bin/kafka-console-consumer.sh --topic Hello-Kafka {BROKER} --from-beginning", ["你好"])

    groups = f"bin/kafka-consumer-groups.sh {BROKER} --group 消费组"
    reset = f"{groups} --topic Hello-Kafka --reset-offsets"
    assert (
        "No such file" in reader.type(f"{reset.replace('groups', 'grous')} --to-earliest --excute", check=False).stderr
    )
    reader.is_refused(f"{reset} --to-earliest --excute", "excute is not a recognized option. Did you mean --execute?")
    assert "does not exist" in reader.sees(f"{groups} --describe")
    for way, offset in (("--to-latest", 1), ("--to-earliest", 0)):
        table = [" ".join(row.split()) for row in reader.sees(f"{reset} {way} --execute").splitlines()]
        assert table == ["", "GROUP TOPIC PARTITION NEW-OFFSET", f"消费组 Hello-Kafka 0 {offset}"]
    assert [" ".join(row.split()) for row in reader.sees(f"{groups} --describe").splitlines()] == [
        "",
        "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID",
        "消费组 Hello-Kafka 0 0 1 1 - - -",
    ]


def test_a_tutorial_for_kraft_is_told_what_to_use(reader):
    cluster_id = reader.sees("bin/kafka-storage.sh random-uuid")
    assert re.fullmatch(f"{ID}\n", cluster_id)
    kraft = "config/kraft/server.properties"
    reader.is_refused(f"bin/kafka-storage.sh format -t {cluster_id.strip()} -c {kraft}", "zookeeper.connect")
    reader.is_refused(f"bin/kafka-server-start.sh {kraft}", "zookeeper.connect")

    (reader.home / "kraft.properties").write_text(
        "node.id=1\ncontroller.quorum.voters=1@localhost:9093\ncontroller.listener.names=CONTROLLER\n"
        "listeners=PLAINTEXT://:9092,CONTROLLER://:9093\nmetadata.log.dir=/tmp/meta\nprocess.roles=broker,controller\n"
    )
    result = reader.type("bin/kafka-server-start.sh /tmp/kafka/kraft.properties", check=False)
    assert result.returncode == 1
    assert re.search("process.roles.*ZooKeeper.*zookeeper.connect", result.stdout + result.stderr)


def test_pasted_settings_work_or_are_explained(reader):
    def edit(*lines):
        (reader.home / "my.properties").write_text(
            (reader.home / "etc/server.properties").read_text() + "\n".join(lines)
        )
        return "/tmp/kafka/my.properties"

    reader.stops("kafka")
    commented = edit("offsets.retention.minutes=10080  # 7 days")
    result = reader.type(f"bin/kafka-server-start.sh {commented}", check=False)
    assert result.returncode == 1
    assert "offsets.retention.minutes" in result.stdout + result.stderr

    pasted = edit(
        *("num.recovery.thread.per.data.dir=2", "log.segment.ms=1000", "port=9093", "host.name=127.0.0.1"),
        *("zookeeper.connect=localhost:2181,127.0.0.1:2181/my/kafka", "log.dirs=/tmp/one,/tmp/two", "num.partitions=2"),
        *("num.recovery.threads.per.data.dir=2", "auto.create.topics.enable=true", "delete.topic.enable=true"),
        *("log.retention.hours=1", "log.retention.minutes=600", "log.retention.bytes=1073741824"),
        *("log.segment.bytes=1048576", "message.max.bytes=500000", "offsets.retention.check.interval.ms=600000"),
    )
    reader.starts_broker(f"bin/kafka-server-start.sh -daemon {pasted}")
    assert "num.recovery.threads.per.data.dir" in reader.log()
    producer = "bin/kafka-console-producer.sh --broker-list 127.0.0.1:9093 --topic t"
    settings = ("request.required.acks=1", "batch.size=100", "linger.ms=1")
    reader.type(" --producer-property ".join([producer, *settings]), feed="kept\n")
    consumer = f"bin/kafka-console-consumer.sh {ZOOKEEPER}/my/kafka --topic t --from-beginning --max-messages 1"
    settings = ("fetch.min.bytes=1", "fetch.message.max.bytes=2000000")
    assert reader.sees(" --consumer-property ".join([consumer, *settings])) == "kept\n"
    assert [len(list(reader.home.parent.glob(f"{disk}/t-*"))) for disk in ("one", "two")] == [1, 1]
    configs = "bin/kafka-configs.sh --bootstrap-server 127.0.0.1:9093 --describe --all --topic t"
    assert " retention.ms=36000000 " in reader.sees(configs), "the finest unit should win"

    reader.stops("kafka")
    listeners = edit("listeners=PLAINTEXT://0.0.0.0:9092", "advertised.listeners=PLAINTEXT://localhost:9092")
    reader.starts_broker(f"bin/kafka-server-start.sh -daemon {listeners}")


def test_servers_stop_and_start_again_as_daemons(reader):
    reader.sees(f"bin/kafka-topics.sh {BROKER} --create --topic lasting")
    reader.stops("kafka", "-daemon config/server.properties")
    reader.stops("zookeeper", "-daemon config/zookeeper.properties")
    for server in ("kafka", "zookeeper"):
        assert reader.is_refused(f"sh bin/{server}-server-stop.sh", "") == f"No {server} server to stop\n"

    assert reader.sees("bin/zookeeper-server-start.sh -daemon config/zookeeper.properties") == ""
    reader.waits_for_zookeeper()
    reader.starts_broker()
    reader.soon_sees(f"sh bin/kafka-topics.sh {BROKER} --list --topic lasting", "lasting\n")
