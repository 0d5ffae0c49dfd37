"""A start either ends in the ready lines, or says what is wrong and what to do."""

import contextlib
import re
import signal
import socket
from pathlib import Path

import pytest

from rig.server import write_properties
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only


@pytest.fixture
def broker(make_cluster):
    """Not yet started."""
    return make_cluster(start=False).broker


def refusal(broker, **settings):
    """The one line of error. A double underscore in a name stands for a dot."""
    broker.settings |= {name.replace("__", "."): value for name, value in settings.items()}
    (line,) = re.findall(r"ERROR Cannot start: (.*) \(kafka", broker.start_and_fail())
    return line


def files_in(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_the_ready_lines_mean_that_clients_can_connect(broker):
    broker.launch()
    broker.wait_for_output("[KafkaServer id=0] started")

    assert [each.port for each in broker.call("Metadata").brokers] == [broker.port]
    assert "Kafka Server started" in broker.output()
    assert not re.search(" (WARN|ERROR) ", broker.output())


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("num.partitions", "three", "Write a whole number"),
        ("log.segment.bytes", "1GB", "no unit"),
        ("log.retention.hours", "24 # a day", "A comment must stand on a line of its own"),
        ("log.cleanup.policy", "compacted", "one of: compact, delete"),
        ("broker.id", "1001", "reserved.broker.max.id"),
        ("listeners", "localhost:9092", "Write NAME://host:port"),
        ("advertised.listeners", "PLAINTEXT://0.0.0.0:9092", "a name or address that clients can reach"),
        ("zookeeper.connect", "127.0.0.1:port", "host:port,host:port/chroot"),
        ("authorizer.class.name", "com.example.Gate", "not safe to run without"),
    ],
)
def test_a_bad_or_unsafe_setting_is_named_with_its_file_line_and_value(broker, name, value, advice):
    broker.settings[name] = value

    message = refusal(broker)

    line = broker.properties.read_text().splitlines().index(f"{name}={value}") + 1
    assert message.startswith(f"{broker.properties}, line {line}: {name}={value}: ")
    assert advice in message


def test_misspelt_and_ineffective_settings_are_each_named_once(broker):
    broker.settings |= {"log.retension.hours": 1, "retention.ms": 5, "num.io.threads": 8}

    broker.start()

    def lines_about(name):
        return [line for line in broker.output().splitlines() if f" {name} " in line]

    (misspelt,), (misplaced,), (ineffective,) = map(
        lines_about, ["log.retension.hours", "retention.ms", "num.io.threads"]
    )
    assert re.search(r"WARN .* Did you mean log\.retention\.hours\?", misspelt)
    assert re.search(r"WARN .* Did you mean log\.retention\.ms\?", misplaced)
    assert "has no effect: each connection has its own thread" in ineffective


def test_a_file_from_a_windows_editor_is_read_and_an_override_beats_it(broker):
    write_properties(broker.properties, broker.settings | {"num.partitions": 2, "broker.rack": "east"})
    text = broker.properties.read_text().replace("=", " = ").replace("\n", " \r\n")
    broker.properties.write_text(text, encoding="utf-8-sig")
    script = broker.distribution.script("kafka-server-start")

    broker.spawn([script, broker.properties, "--override", "broker.rack=west"], broker.distribution.environment)
    broker.wait_ready()

    assert broker.call("Metadata").brokers[0].rack == "west"
    wait_until(lambda: len(broker.call("Metadata", topics=[{"name": "new"}]).topics[0].partitions) == 2, "the topic")


def test_a_busy_port_is_named(broker):
    with socket.create_server(("127.0.0.1", broker.port)):
        message = refusal(broker)

    assert f"{broker.address}: Address already in use" in message
    assert "choose another in listeners" in message


def test_a_directory_in_use_is_named(cluster, broker):
    message = refusal(broker, log__dirs=cluster.broker.data)

    assert f'"{cluster.broker.data}" is locked' in message
    assert "Stop that broker" in message


def test_a_log_directory_that_cannot_be_made_is_named(broker):
    refusal(broker, log__dirs=broker.properties / "data")

    assert f"{broker.properties}/data: Not a directory" in broker.output()


def test_the_data_of_another_broker_or_cluster_is_left_untouched(make_cluster, cluster):
    own = make_cluster()
    broker, own_id, other_id = own.broker, *(each.read_znode("/cluster/id")["id"] for each in (own, cluster))
    own.create_topic().write([b"one"])
    broker.stop()
    before = files_in(broker.data)

    message = refusal(broker, broker__id=7)
    assert "belongs to broker 0, but this is broker 7. Set broker.id=0" in message

    message = refusal(broker, broker__id=0, zookeeper__connect=cluster.zookeeper_connect)
    assert re.search(f"InconsistentClusterIdException.*{own_id}.*{other_id}.*zookeeper.connect", message)

    message = refusal(broker, zookeeper__connect=own.zookeeper_connect + "/emptied")
    assert re.search(f"InconsistentClusterIdException.*{own_id}.*ZooKeeper has lost its data", message)
    assert own.read_znode("/emptied/cluster/id") is None

    assert files_in(broker.data) == before


def test_an_address_that_another_broker_advertises_is_refused(make_cluster, subject):
    cluster = make_cluster()
    taken = f"PLAINTEXT://{cluster.broker.address}"

    message = refusal(cluster.add_broker(subject), advertised__listeners=taken)

    assert f"{taken} is already registered by broker 0" in message


@pytest.mark.full
def test_the_id_of_a_running_broker_is_refused(make_cluster, subject):
    cluster = make_cluster()

    message = refusal(cluster.add_broker(subject), broker__id=0, zookeeper__session__timeout__ms=2000)

    assert "another running broker is registered at /brokers/ids/0" in message
    assert cluster.read_znode("/brokers/ids/0")["port"] == cluster.broker.port


def test_an_unreachable_zookeeper_is_named(broker):
    nobody = f"127.0.0.1:{broker.reserve_port()}"

    message = refusal(broker, zookeeper__connect=nobody, zookeeper__connection__timeout__ms=200)

    assert f"ZooKeeper at {nobody}" in message
    assert "Start ZooKeeper" in message


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=lambda number: number.name)
def test_a_signal_ends_the_wait_for_zookeeper(broker, number):
    broker.settings["zookeeper.connect"] = f"127.0.0.1:{broker.reserve_port()}"
    broker.settings["zookeeper.connection.timeout.ms"] = 600_000
    broker.launch()
    broker.wait_for_output("Connecting to ZooKeeper")

    broker.signal(number)

    assert broker.wait_for_exit() == 0


def test_a_signal_ends_the_wait_for_an_old_registration(make_cluster):
    cluster = make_cluster(settings={"zookeeper.session.timeout.ms": 60_000})
    cluster.broker.kill()
    cluster.broker.launch()
    cluster.broker.wait_for_output("still registered by another session")

    cluster.broker.stop()

    assert "ERROR" not in cluster.broker.output()


@pytest.mark.threads
def test_a_signal_at_any_step_of_the_start_ends_it_cleanly(make_cluster):
    cluster = make_cluster()
    broker, topic = cluster.broker, cluster.create_topic(partitions=20)
    topic.write([b"one"])
    broker.stop()

    for step in ["Starting", "Bound", "This is broker", "Loaded", "Registered"]:
        broker.launch()
        broker.wait_for_output(step)
        broker.stop()
        assert (broker.data / ".kafka_cleanshutdown").exists()
        assert cluster.read_znode("/brokers/ids/0") is None

    broker.start()
    assert topic.values() == [b"one"]


def test_an_idle_broker_hardly_ever_wakes(make_cluster):
    cluster = make_cluster()
    cluster.create_topic(partitions=50).write([b"one"])

    def wakeups():
        states = Path(f"/proc/{cluster.broker.process.pid}/task").glob("*/status")
        return sum(int(count) for state in states for count in re.findall(r"switches:\s+(\d+)", state.read_text()))

    def is_quiet():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # the thread of an earlier connection ended
            before = wakeups()
            return client.stays_silent(1) and wakeups() == before

    with cluster.broker.connect() as client:
        client.call("ApiVersions", 0)
        wait_until(is_quiet, "a second in which no thread runs")
