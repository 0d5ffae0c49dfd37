"""odradek migrate check, status and safe-to-stop."""

import json
import os
import pty
import select
import socket
import subprocess

import pytest

from rig.distributions import odradek
from rig.records import batch
from rig.server import write_properties
from rig.takeover import FIRST_SEGMENT, MIGRATE, check, hold_lock, migrate, register_kafka, stage_kafka

pytestmark = pytest.mark.odradek_only


@pytest.fixture
def staged(make_cluster):
    cluster = make_cluster(start=False)
    stage_kafka(cluster, "0.11.0")
    return cluster


def segment_of(cluster):
    return cluster.broker.partition_directory("orders") / FIRST_SEGMENT


def subjects(sentences):
    return {sentence.split(":")[0] for sentence in sentences}


def test_check_names_the_release_the_lines_and_all_that_will_stop_working(staged):
    staged.broker.settings |= {
        "num.io.threads": 8,
        "log.retension.hours": 1,
        "ssl.key.password": "hunter2",
        "metric.reporters": "com.example.Graphs",
        "offsets.retention.minutes": 20_000,
    }
    staged.write_znode("/config/brokers/<default>", {"version": 1, "config": {"num.network.threads": "4"}})

    report = check(staged.broker)
    text = migrate("check", staged.broker.properties).stdout

    assert (report["go"], report["broker"], report["release"], report["protocol"]) == (True, 0, "0.11.0", "0.11.0")
    assert report["lines_to_add"][:2] == ["inter.broker.protocol.version=0.11.0", "delete.topic.enable=false"]
    assert not any("offsets.retention" in line for line in report["lines_to_add"])
    assert subjects(report["no_effect"]) == {
        "num.io.threads",
        "log.retension.hours",
        "num.network.threads, in /config/brokers/<default>",
    }
    assert report["plug_ins"] == ["metric.reporters=com.example.Graphs"]
    assert any("JMX" in warning for warning in report["warnings"])
    for section in ("lines_to_add", "no_effect", "plug_ins", "warnings"):
        assert all(sentence in text for sentence in report[section])
    assert "hunter2" not in text
    assert text.splitlines()[-1].startswith("GO")

    staged.broker.settings |= dict(line.split("=") for line in report["lines_to_add"])
    assert check(staged.broker)["lines_to_add"] == []


def test_check_reports_every_obstacle_at_once(staged):
    staged.broker.settings |= {"authorizer.class.name": "com.example.Gate", "num.partitions": "three"}
    staged.write_znode("/migration", {})
    staged.write_znode("/brokers/topics/garbled", b"{")
    (segment_of(staged).with_suffix(".index")).symlink_to("nowhere")

    report = check(staged.broker, "--override", "log.segment.bytes=1GB")

    assert len(report["obstacles"]) == 4
    assert report["plug_ins"] == ["authorizer.class.name=com.example.Gate"]
    znode, file = report["unreadable"]
    assert "/brokers/topics/garbled" in znode
    assert ".index: No such file" in file


def test_check_reads_a_file_from_a_windows_editor_alike(staged):
    plain = check(staged.broker)
    path = staged.broker.properties
    path.write_text(path.read_text().replace("=", " = ").replace("\n", " \r\n"), encoding="utf-8-sig")

    assert json.loads(migrate("check", path, "--json").stdout) == plain


def test_check_refuses_a_line_that_kafka_reads_otherwise(staged):
    staged.broker.settings["password.encoder.secret"] = "sécret"
    (obstacle,) = check(staged.broker)["obstacles"]
    assert obstacle.startswith("password.encoder.secret would change")

    staged.broker.settings["password.encoder.secret"] = r"s\u00c3\u00a9cret"
    assert check(staged.broker)["go"]


def test_check_says_no_go_without_a_file_or_a_zookeeper(staged):
    missing = migrate("check", staged.home / "missing.properties")
    assert missing.returncode == 1
    assert "missing.properties" in missing.stdout

    nobody = f"127.0.0.1:{staged.broker.reserve_port()}"
    staged.broker.settings |= {"zookeeper.connect": nobody, "zookeeper.connection.timeout.ms": 200}
    (obstacle,) = check(staged.broker)["obstacles"]
    assert nobody in obstacle


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda sound: sound[:-1] + b"!", "byte 0 is damaged: its checksum is wrong"),
        (lambda sound: sound + sound, "is damaged: its offset is out of order"),
        (lambda sound: sound + sound[:70], "is damaged: it is not a whole batch"),
    ],
    ids=["checksum", "order", "cut"],
)
def test_only_a_deep_check_finds_a_damaged_batch(staged, damage, fault):
    segment = segment_of(staged)
    sound = segment.read_bytes()
    assert check(staged.broker, "--deep")["verified_bytes"] == len(sound)

    segment.write_bytes(damage(sound))

    assert check(staged.broker)["go"]
    (finding,) = check(staged.broker, "--deep")["unreadable"]
    assert finding.startswith(str(segment))
    assert fault in finding


@pytest.mark.parametrize("tail", [batch([b"unfinished"])[:-3], bytes(4096)], ids=["torn", "preallocated"])
def test_the_end_of_a_log_that_is_being_written_is_no_damage(staged, tail):
    (staged.broker.data / ".kafka_cleanshutdown").unlink()
    with segment_of(staged).open("ab") as segment:
        segment.write(tail)

    assert check(staged.broker, "--deep")["go"]


def start_migrate(cleanup, *arguments):
    """Its standard error is a terminal, which is returned too."""
    terminal, its_end = pty.openpty()
    command = [*MIGRATE, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=its_end, env=os.environ | odradek().environment)
    cleanup.callback(os.close, its_end)
    cleanup.enter_context(process)
    cleanup.callback(process.kill)
    return process, cleanup.enter_context(os.fdopen(terminal, "rb", buffering=0))


def read_until(terminal, wanted):
    shown = b""
    while wanted not in shown:
        assert select.select([terminal], [], [], 60)[0], f"the terminal shows only {shown!r}"
        shown += terminal.read(4096)


def test_a_deep_check_shows_its_progress_on_a_terminal(staged, cleanup):
    write_properties(staged.broker.properties, staged.broker.settings)

    process, terminal = start_migrate(cleanup, "check", staged.broker.properties, "--deep")

    read_until(terminal, b"%  orders-0")
    assert process.wait(60) == 0


@pytest.mark.parametrize(("limit", "name"), [("--nofile=150", "LimitNOFILE"), ("--nproc=80", "LimitNPROC")])
def test_the_connections_of_the_running_broker_are_held_against_its_limits(staged, cleanup, limit, name):
    broker = staged.broker
    hold_lock(cleanup, broker, ("prlimit", limit))
    cleanup.enter_context(socket.create_server(("127.0.0.1", broker.port), backlog=100))
    assert not any(name in obstacle for obstacle in check(broker)["obstacles"])

    for _ in range(30):
        cleanup.enter_context(socket.create_connection(("127.0.0.1", broker.port)))
    report = check(broker)

    assert report["connections"] == 30
    assert any(name in obstacle and "Raise it" in obstacle for obstacle in report["obstacles"])


def test_the_limit_of_a_control_group_counts_too(staged):
    """In a mount namespace of its own, where the root of either hierarchy allows 50 tasks."""
    if subprocess.run(["unshare", "-rm", "mount", "-t", "tmpfs", "none", "/sys/fs/cgroup"], check=False).returncode:
        pytest.skip("this user cannot make a mount namespace")
    stage = "cd /sys/fs/cgroup && mkdir pids && echo 50 >pids.max && cp pids.max pids/"
    prefix = ("unshare", "-rm", "sh", "-c", f'mount -t tmpfs none /sys/fs/cgroup && {stage} && exec "$@"', "sh")
    write_properties(staged.broker.properties, staged.broker.settings)

    result = migrate("check", staged.broker.properties, "--json", prefix=prefix)

    (obstacle,) = json.loads(result.stdout)["obstacles"]
    assert "(TasksMax) is 50" in obstacle


def test_check_passes_beside_the_broker_itself_but_not_on_other_directories(cluster, tmp_path):
    assert check(cluster.broker)["go"]

    (obstacle,) = check(cluster.broker, "--override", f"log.dirs={tmp_path}")["obstacles"]
    assert "Broker 0 is running, but not on these directories" in obstacle


def ask(cluster, *arguments):
    result = migrate(*arguments, "--zookeeper", cluster.zookeeper_connect, "--json")
    return result.returncode, json.loads(result.stdout)


def problems(partitions):
    return {each["topic"]: each["problem"] for each in partitions}


def test_status_and_safe_to_stop_follow_a_stop_and_a_return(make_cluster, cleanup):
    cluster = make_cluster(3, {"min.insync.replicas": 2})
    cluster.create_topic("strict", assignment=[[0, 1, 2]])
    cluster.create_topic("lenient", assignment=[[0, 1, 2]], config={"min.insync.replicas": 1})
    cluster.create_topic("pair", assignment=[[1, 2]], config={"min.insync.replicas": 1})
    _, status = ask(cluster, "status")
    assert {(each["state"], each["kind"], each["protocol"]) for each in status["brokers"]} == {("up", "Odradek", "3.9")}
    assert (status["controller"], status["short_of_replicas"]) == (cluster.controller().id, [])
    assert ask(cluster, "safe-to-stop", 1)[0] == 0

    cluster.brokers[2].stop()

    _, status = ask(cluster, "status")
    assert [each["state"] for each in status["brokers"]] == ["up", "up", "down"]
    assert problems(status["short_of_replicas"]) == dict.fromkeys(["strict", "lenient", "pair"], "lacks 2")
    assert ask(cluster, "status", "--wait", "--timeout", 0)[0] == 1
    code, answer = ask(cluster, "safe-to-stop", 1)
    assert code == 1
    assert problems(answer["partitions"]) == {
        "strict": "would fall below its minimum ISR of 2",
        "pair": "would go offline",
    }
    text = migrate("safe-to-stop", 1, "--config", cluster.broker.properties).stdout
    assert "NOT safe" in text
    assert "pair-0" in text

    waiting, terminal = start_migrate(cleanup, "safe-to-stop", 1, "--wait", "--zookeeper", cluster.zookeeper_connect)
    read_until(terminal, b"waiting for 2 more")
    cluster.brokers[2].start()
    assert waiting.wait(60) == 0
    assert ask(cluster, "status", "--wait")[0] == 0


def test_a_killed_broker_that_is_still_registered_does_not_count_as_in_sync(make_cluster):
    cluster = make_cluster(2, {"zookeeper.session.timeout.ms": 60_000})
    topic = cluster.create_topic(replicas=2)

    cluster.brokers[1].kill()

    assert problems(ask(cluster, "safe-to-stop", 0)[1]["partitions"]) == {topic.name: "would go offline"}
    assert ask(cluster, "status")[1]["brokers"][1]["state"] == "silent"
    assert check(cluster.brokers[1], "--stopped")["go"]
    cluster.expire_registration(cluster.brokers[1])


def test_a_wait_does_not_end_on_an_isr_from_before_a_broker_came_back(staged, cleanup):
    state_path = "/brokers/topics/orders/partitions/0/state"
    staged.write_znode("/brokers/topics/orders", {"version": 1, "partitions": {"0": [1]}})
    staged.write_znode(state_path, staged.read_znode(state_path) | {"leader": 1, "isr": [1]})
    staged.write_znode("/controller", {"version": 1, "brokerid": 1})
    register_kafka(cleanup, staged, {})

    waiting, terminal = start_migrate(cleanup, "status", "--wait", "--zookeeper", staged.zookeeper_connect)

    read_until(terminal, b"waiting for 1 more")
    staged.write_znode(state_path, staged.read_znode(state_path))
    assert waiting.wait(60) == 0


def test_safe_to_stop_does_not_wait_for_what_cannot_happen_and_minds_the_election(make_cluster, subject):
    cluster = make_cluster()
    cluster.create_topic("lonely")
    cluster.add_broker(subject, {"odradek.controller.eligible": "false"}).start()

    code, answer = ask(cluster, "safe-to-stop", 0, "--wait")

    assert (code, problems(answer["partitions"])) == (1, {"lonely": "would go offline"})
    assert "odradek.controller.eligible" in answer["objections"][0]
    assert ask(cluster, "safe-to-stop", 1)[0] == 0


@pytest.fixture
def tacit_pair(staged, cleanup):
    """Brokers 1 and 2 hold the topic, and do not tell their min.insync.replicas."""
    state_path = "/brokers/topics/orders/partitions/0/state"
    for _ in range(2):
        register_kafka(cleanup, staged, {})
    staged.write_znode("/brokers/topics/orders", {"version": 1, "partitions": {"0": [1, 2]}})
    staged.write_znode(state_path, staged.read_znode(state_path) | {"leader": 2, "isr": [1, 2]})
    staged.write_znode("/controller", {"version": 1, "brokerid": 1})
    return staged


def test_a_minimum_isr_that_no_broker_tells_is_taken_from_the_file_or_named_as_a_guess(tacit_pair):
    broker = tacit_pair.broker
    write_properties(broker.properties, broker.settings | {"min.insync.replicas": 2})

    guessed = migrate("safe-to-stop", 2, "--zookeeper", tacit_pair.zookeeper_connect)
    known = migrate("safe-to-stop", 2, "--config", broker.properties)

    assert (guessed.returncode, known.returncode) == (0, 1)
    assert "Give it with --min-isr" in guessed.stdout
    assert "below its minimum ISR of 2" in known.stdout


def test_no_broker_is_safe_to_stop_under_a_controller_that_does_not_answer(tacit_pair):
    tacit_pair.write_znode("/brokers/ids/0", {"version": 1, "host": "127.0.0.1", "port": tacit_pair.broker.port})
    assert ask(tacit_pair, "safe-to-stop", 2)[0] == 0

    tacit_pair.write_znode("/controller", {"version": 1, "brokerid": 0})

    code, answer = ask(tacit_pair, "safe-to-stop", 2)
    assert code == 1
    assert "The controller does not answer" in answer["objections"][0]


def test_a_wrong_broker_or_place_is_never_called_safe(cluster):
    for arguments, cause in [
        (["safe-to-stop", 99, "--zookeeper", cluster.zookeeper_connect], "has no broker 99"),
        (["safe-to-stop", "first", "--zookeeper", cluster.zookeeper_connect], "Name one broker by its id"),
        (["safe-to-stop", 0, "--zookeeper", cluster.zookeeper.address], "has no Kafka cluster"),
        (["status"], "Add --zookeeper"),
    ]:
        result = migrate(*arguments)
        assert (result.returncode, result.stdout) == (1, "")
        assert cause in result.stderr
