"""The scripts in bin/. Servers start from copies of the installation, so that a stop script ends no other test's."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from rig.distributions import CHECKOUT, assert_no_crash_report, odradek, run
from rig.server import Server
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only


def processes_naming(text):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if text.encode() in path.read_bytes():
                found.append(int(path.parent.name))
    return found


class Installation(Server):
    def __init__(self, home, keeps_links=True):
        super().__init__(home)
        for folder in ("bin", "etc"):
            shutil.copytree(CHECKOUT / folder, home / folder, symlinks=keeps_links)
        self.environment = {**odradek().environment, "LOG_DIR": ""}

    def run(self, name, *arguments, check=True):
        return run(self.home / "bin" / name, *arguments, check=check, environment=self.environment)

    def broker_arguments(self, zookeeper_connect):
        overrides = [
            f"listeners=PLAINTEXT://{self.address}",
            f"log.dirs={self.home}/data",
            f"zookeeper.connect={zookeeper_connect}/{self.port}",
        ]
        return [self.home / "etc/server.properties", *(word for pair in overrides for word in ("--override", pair))]

    def servers(self):
        return processes_naming(f"{self.home}/etc/")

    def close(self):
        for pid in self.servers():
            os.kill(pid, signal.SIGKILL)
        super().close()


@pytest.fixture
def install(tmp_path, cleanup):
    return lambda name, **how: cleanup.enter_context(contextlib.closing(Installation(tmp_path / name, **how)))


@pytest.mark.parametrize("suffix", ["", ".sh"])
@pytest.mark.parametrize("name", ["topics", "console-producer", "console-consumer", "consumer-groups"])
def test_a_command_alone_lists_its_options(name, suffix):
    result = run(CHECKOUT / f"bin/kafka-{name}{suffix}", check=False, environment=odradek().environment)
    assert (result.returncode, result.stdout) == (1, "")
    assert "--bootstrap-server" in result.stderr


@pytest.mark.parametrize(("suffix", "keeps_links"), [("", True), (".sh", False)])
@pytest.mark.parametrize("server", ["kafka", "zookeeper"])
def test_server_scripts_say_when_there_is_nothing_to_do(install, server, suffix, keeps_links):
    copy = install("copy", keeps_links=keeps_links)
    stopped = copy.run(f"{server}-server-stop{suffix}", "-daemon", "ignored", check=False)
    assert (stopped.returncode, stopped.stdout) == (1, f"No {server} server to stop\n")
    assert copy.run(f"{server}-server-start{suffix}", check=False).stdout.startswith("USAGE:")
    missing = copy.run(f"{server}-server-start{suffix}", "-daemon", "missing.properties", check=False)
    assert missing.returncode == 1
    assert "cannot read missing.properties" in missing.stderr


@pytest.mark.parametrize("keeps_links", [True, False], ids=["checkout", "release archive"])
def test_a_command_works_through_a_link_of_any_name(install, tmp_path, keeps_links):
    copy = install("copy", keeps_links=keeps_links)
    (tmp_path / "first").symlink_to(copy.home / "bin/kafka-console-consumer.sh")
    (tmp_path / "second").symlink_to("first")
    assert "--from-beginning" in run(tmp_path / "second", check=False, environment=odradek().environment).stderr


def test_a_missing_build_names_the_remedy(tmp_path):
    result = run(CHECKOUT / "bin/kafka-topics.sh", "--list", check=False, environment={"ODRADEK_BUILD": str(tmp_path)})
    assert result.returncode == 1
    assert "bin/quickstart" in result.stderr


@pytest.mark.full
def test_configure_names_every_missing_package_in_one_command(tmp_path):
    without_libraries = os.environ | {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""}
    result = subprocess.run(
        [CHECKOUT / "configure"], cwd=tmp_path, env=without_libraries, capture_output=True, text=True, check=False
    )
    assert result.returncode == 1
    (command,) = (line for line in result.stderr.splitlines() if "sudo apt-get install" in line)
    assert {"libglib2.0-dev", "libzstd-dev", "librdkafka-dev"} <= set(command.split())


def test_the_stop_script_ends_only_the_brokers_of_its_installation(install, zookeeper):
    foreground, daemon = install("kafka"), install("kafka [2] *")
    foreground.spawn(
        [foreground.home / "bin/kafka-server-start.sh", *foreground.broker_arguments(zookeeper.address)],
        foreground.environment,
    )
    started = daemon.run("kafka-server-start.sh", "-daemon", *daemon.broker_arguments(zookeeper.address))
    assert started.stdout + started.stderr == ""
    log = daemon.home / "logs/server.log"
    wait_until(lambda: "[KafkaServer id=0] started" in log.read_text(), "the daemon to start")
    foreground.wait_for_output("Kafka Server started")
    assert foreground.servers() == [foreground.process.pid], "the script should have become the broker"

    foreground.run("kafka-server-stop.sh")
    foreground.wait_for_exit()
    assert daemon.servers()
    socket.create_connection(("127.0.0.1", daemon.port)).close()

    daemon.run("kafka-server-stop.sh")
    wait_until(lambda: not daemon.servers(), "the daemon to stop")
    assert_no_crash_report(log.read_text() + foreground.output(), "a broker")


def test_zookeeper_starts_and_stops(install, zookeeper):
    copy = install("copy")
    settings = copy.home / "etc/zookeeper.properties"
    with settings.open("a") as file:
        file.write(f"dataDir={copy.home}/data\nclientPort={copy.port}\nclientPortAddress=127.0.0.1\n")
    copy.run("zookeeper-server-start.sh", "-daemon", "-name", "keeper", settings)

    def is_serving():
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", copy.port), 1) as connection:
            connection.sendall(b"srvr")
            return b"Mode: standalone" in connection.makefile("rb").read()

    wait_until(is_serving, "ZooKeeper to serve")
    assert str(copy.port) in (copy.home / "logs/keeper.out").read_text()
    assert copy.run("kafka-server-stop.sh", check=False).returncode == 1
    copy.run("zookeeper-server-stop.sh")
    wait_until(lambda: not copy.servers(), "ZooKeeper to stop")
    assert all(node.running() for node in zookeeper.nodes)
