"""What a broker logs, where, and in which layout."""

import contextlib
import ctypes
import json
import re
import signal
import socket
from pathlib import Path

import pytest

from rig.distributions import odradek, run
from rig.groups import Group, Member, stabilise
from rig.topic import fetch_request
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only

KAFKAS_LAYOUT = r"\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}] (INFO|WARN|ERROR) .* \([\w.]+\)"
NO_DELAY = {"group.initial.rebalance.delay.ms": 0, "offsets.topic.num.partitions": 1}


def join_groups(cluster, names):
    for name in names:
        member = Member(Group(cluster, name))
        member.connection.client_id = name
        stabilise(member)
        member.close()


def test_each_line_has_kafkas_layout_and_requests_add_none(make_cluster, hostile_names):
    cluster = make_cluster(1, NO_DELAY)
    join_groups(cluster, hostile_names)
    topic = cluster.create_topic()
    cluster.broker.wait_for_output("[KafkaServer id=0] started (kafka.server.KafkaServer)\n")
    before = cluster.broker.output()
    for _ in range(100):
        topic.fetch(topic.write([b"x"]))
    assert len(cluster.broker.output()[len(before) :].splitlines()) < 10  # the groups' sessions may end meanwhile
    assert all(re.fullmatch(KAFKAS_LAYOUT, line) for line in before.splitlines())
    assert "\\x1b[2J\\xe2\\x80\\xa8[2026" in before


def test_as_json_every_line_is_an_object(make_cluster, hostile_names):
    cluster = make_cluster(1, {**NO_DELAY, "odradek.logging.format": "json", "no.such.setting": 1})
    join_groups(cluster, hostile_names)
    cluster.broker.stop()
    output = cluster.broker.output() + (cluster.broker.home / "logs/state-change.log").read_text()
    events = [json.loads(line) for line in output.splitlines()]
    assert {tuple(event) for event in events} == {("time", "level", "logger", "thread", "message")}
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", event["time"]) for event in events)
    assert all(any(name in event["message"] for event in events) for name in hostile_names)
    assert any(event["level"] == "WARN" and "no.such.setting" in event["message"] for event in events)


def test_every_change_of_leader_or_isr_is_in_state_change_log(make_cluster):
    cluster = make_cluster(2, {"odradek.logging.levels": "root=WARN"}, start=False)
    first, second = cluster.brokers
    first.start()
    second.start()
    topic = cluster.create_topic("orders", assignment=[[1, 0]])
    second.restart()
    topic.wait_for_isr(cluster.brokers)
    path = first.home / "logs/state-change.log"
    wait_until(lambda: "Has changed the ISR" in path.read_text(), "the leader's line")
    topic.delete()
    text = path.read_text()
    assert all(re.fullmatch(KAFKAS_LAYOUT, line) for line in text.splitlines())
    for line in (
        r"\[Controller id=0 epoch=1] Gave orders-0 leader 1 in epoch 0 and ISR \[1,0]",
        r"\[Broker id=0] Is now a follower of orders-0, with leader 1 in epoch 0",
        r"\[Controller id=0 epoch=1] Gave orders-0 leader 0 in epoch 1 and ISR \[0]",
        r"\[Broker id=0] Is now the leader of orders-0, with leader 0 in epoch 1",
        r"\[Controller id=0 epoch=1] Gave orders-0 leader 0 in epoch \d and ISR \[0,1]",
        r"\[Broker id=0] Has changed the ISR of orders-0 from \[0] to \[0,1]",
        r"\[Broker id=0] Deletes its replica of orders-0",
    ):
        assert re.search(line, text), text


@pytest.mark.threads
def test_files_are_rotated_by_size_and_no_line_is_lost(make_cluster, tmp_path):
    settings = {"dir": tmp_path / "new", "max.bytes": 5000, "max.files": 3, "levels": " kafka.request.logger = debug ,"}
    cluster = make_cluster(1, {f"odradek.logging.{name}": value for name, value in settings.items()})
    with cluster.broker.connect() as connection:
        for number in range(500):
            connection.client_id = f"number-{number}"
            connection.call("ListGroups", 0)
    cluster.broker.stop()
    files = [tmp_path / f"new/server.log{suffix}" for suffix in (".3", ".2", ".1", "")]
    assert sorted((tmp_path / "new").glob("server.log*")) == sorted(files)
    numbers = [int(number) for file in files for number in re.findall(r'"number-(\d+)"', file.read_text())]
    assert numbers == list(range(numbers[0], 500))
    assert all(5000 <= file.stat().st_size < 8000 for file in files[:-1])
    assert len(cluster.broker.output().splitlines()) == 1


def test_a_signal_reopens_the_files(make_cluster, tmp_path):
    cluster = make_cluster(1, {"odradek.logging.dir": tmp_path, "odradek.logging.max.bytes": 0})
    files = [tmp_path / "server.log", tmp_path / "state-change.log"]
    for file in files:
        file.rename(file.with_suffix(".old"))
    cluster.broker.signal(signal.SIGUSR1)
    wait_until(lambda: all(file.exists() for file in files), "new files")
    cluster.create_topic("orders")
    wait_until(lambda: all("orders" in file.read_text() for file in files), "lines in both")


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("format", "xml", "must be one of: kafka, json"),
        ("levels", "root", "logger=LEVEL"),
        ("levels", "root=LOUD", "logger=LEVEL"),
        ("dir", "/dev/null/logs", "cannot create /dev/null/logs"),
        ("max.files", "0", "odradek.logging.max.files=0"),
    ],
)
def test_a_bad_setting_stops_the_start(make_cluster, name, value, cause):
    assert cause in make_cluster(1, {f"odradek.logging.{name}": value}, start=False).broker.start_and_fail()


def newest_connection_thread(broker):
    threads = []
    for task in Path(f"/proc/{broker.process.pid}/task").iterdir():
        with contextlib.suppress(OSError, IndexError):  # it has ended
            fields = (task / "stat").read_text().split()
            if fields[1] == "(connection)":
                threads.append((int(fields[21]), int(task.name)))
    return max(threads)[1]


def test_a_fatal_signal_names_the_version_the_thread_the_request_and_the_place(make_cluster):
    cluster = make_cluster(1, {"odradek.logging.levels": "kafka.request.logger=DEBUG"}, start=False)
    broker = cluster.broker
    broker.launch(prefix=("prlimit", "--core=0"))
    broker.wait_ready()
    topic = cluster.create_topic()
    with broker.connect() as connection:
        connection.send("Fetch", 11, **fetch_request(topic.name, max_wait_ms=600_000, min_bytes=1))
        broker.wait_for_output("Request Fetch v11")
        ctypes.CDLL(None).tgkill(broker.process.pid, newest_connection_thread(broker), signal.SIGABRT)
        assert broker.wait_for_exit() == -signal.SIGABRT

    output = broker.output()
    assert "FATAL Odradek 0.1.0 has received SIGABRT in thread connection, while serving Fetch. Backtrace:" in output
    program = Path(odradek().environment["ODRADEK_BUILD"], "odradekd")
    places = run(
        "addr2line", "-fie", program, *re.findall(r"\(\+(0x\w+)\)", "".join(re.findall(r".*odradekd.*\(\+.*", output)))
    )
    assert "serve_connection" in places.stdout


def test_systemd_is_told_when_the_broker_is_ready_and_when_it_stops(make_cluster, cleanup):
    broker = make_cluster(1, start=False).broker
    manager = cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind(f"\0odradek-notify-{broker.port}")
    manager.settimeout(120)
    broker.launch(prefix=("env", f"NOTIFY_SOCKET=@odradek-notify-{broker.port}"))
    assert manager.recv(100) == b"READY=1"
    assert broker.call("ApiVersions", 0).error_code == 0
    broker.stop()
    assert manager.recv(100) == b"STOPPING=1"
