"""bin/quickstart, with its data and ports moved out of the way."""

import contextlib
import filecmp
import os
import random
import socket
import subprocess

import pytest

from rig.distributions import CHECKOUT, assert_no_crash_report, odradek
from rig.server import PORTS, Server

pytestmark = pytest.mark.odradek_only

MOST_BROKERS = 3


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def is_free(port):
    with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def free_ports_in_a_row(count):
    """The first of them. They lie above the other tests' ports, and below the ephemeral ones."""
    starts = random.sample(range(PORTS.stop, 32_760), 100)
    return next(start for start in starts if all(map(is_free, range(start, start + count))))


class Quickstart(Server):
    def __init__(self, home):
        super().__init__(home)
        self.zookeeper_port = self.port
        self.port = free_ports_in_a_row(MOST_BROKERS)
        self.address = f"127.0.0.1:{self.port}"
        self.environment = {
            **os.environ,
            **odradek().environment,
            "QUICKSTART_DIR": str(home / "quick dätä"),
            "QUICKSTART_PORT": str(self.port),
            "QUICKSTART_ZOOKEEPER_PORT": str(self.zookeeper_port),
        }

    def run(self, name, *arguments, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE):
        result = subprocess.run(
            [CHECKOUT / "bin" / name, *map(str, arguments)],
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            cwd=self.home,
            env=self.environment,
            timeout=900,
            check=False,
        )
        assert not check or result.returncode == 0, f"{name} failed:\n{result.stdout}\n{result.stderr}"
        return result

    def client(self, name, topic, *arguments, **streams):
        return self.run(name, "--bootstrap-server", self.address, "--topic", topic, *arguments, **streams)

    def close(self):
        self.run("quickstart", "stop")
        super().close()
        for log in self.home.glob("*/logs/*.out"):
            assert_no_crash_report(log.read_text(errors="replace"), log.name)


@pytest.fixture
def quickstart(tmp_path):
    with contextlib.closing(Quickstart(tmp_path / "home")) as made:
        yield made


def write_prose(path, size):
    """Lines of many lengths, some empty, each unlike the others. Returns how many."""
    chance = random.Random(1)
    words = ["spool", "thread", "star", "Treppe", "Hausvater", "süß", "\tindented", "线轴", "a"]
    sentences = [" ".join(chance.choices(words, k=chance.randrange(30))) for _ in range(1000)]
    count = 0
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < size:
            file.writelines(f"{count + at} {text}\n" if text else "\n" for at, text in enumerate(sentences))
            count += len(sentences)
    return count


@pytest.mark.full
def test_a_large_file_comes_back_identical_before_and_after_a_restart(quickstart, tmp_path):
    quickstart.environment["ODRADEK_BUILD"] = str(CHECKOUT / "build")
    original, copy = tmp_path / "original.txt", tmp_path / "copy.txt"
    lines = write_prose(original, 100 << 20)

    def comes_back_identical():
        with copy.open("wb") as output:
            flags = ["--from-beginning", "--max-messages", lines, "--timeout-ms", 60_000]
            quickstart.client("kafka-console-consumer.sh", "book", *flags, stdout=output)
        filecmp.clear_cache()
        return filecmp.cmp(original, copy, shallow=False)

    quickstart.run("quickstart")
    with original.open("rb") as feed:
        quickstart.client("kafka-console-producer.sh", "book", stdin=feed)
    assert comes_back_identical()

    quickstart.run("quickstart", "stop")
    quickstart.run("quickstart")
    assert comes_back_identical()


def test_three_brokers_replicate_and_later_runs_find_them_and_their_data(quickstart):
    first_run = quickstart.run("quickstart", "--brokers", 3).stdout
    assert "Third record" in first_run
    assert "earlier records" not in first_run
    assert "ReplicationFactor: 3" in quickstart.client("kafka-topics.sh", "quickstart", "--describe").stdout
    assert quickstart.run("quickstart").stdout.count("already running") == 3

    quickstart.run("quickstart", "stop")
    assert not any(is_listening(quickstart.port + number) for number in range(3))
    assert not is_listening(quickstart.zookeeper_port)

    after_the_stop = quickstart.run("quickstart").stdout
    assert after_the_stop.count("Starting broker") == 3
    assert "6 earlier records" in after_the_stop


def test_a_busy_port_is_named_before_anything_starts(quickstart):
    with socket.create_server(("127.0.0.1", quickstart.port)):
        result = quickstart.run("quickstart", check=False)
    assert result.returncode == 1
    assert f"port {quickstart.port}, for broker-0, is in use" in result.stderr
    assert "Nothing is running" in quickstart.run("quickstart", "stop").stdout


@pytest.mark.parametrize("arguments", ["--brokers 0", "--brokers", "--brokers 30", "halt"])
def test_bad_arguments_get_the_usage(quickstart, arguments):
    result = quickstart.run("quickstart", *arguments.split(), check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("Usage:")
