"""Odradek outside the checkout, installed in each way of docs/installation.md and run by a user who is not root."""

import os
import shlex
import subprocess

import pytest

from rig.distributions import CHECKOUT, odradek, run
from rig.manual import blocks_under

pytestmark = pytest.mark.odradek_only

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="a scratch machine has users of its own")
BUILD_AND_INSTALL, START_AND_TRY = blocks_under("installation", "## From source")


def make(*arguments):
    run("make", "-s", "-C", odradek().environment["ODRADEK_BUILD"], *arguments)


def as_newcomer(script):
    return f"runuser -u newcomer -- bash -euxc {shlex.quote(script)}\n"


def on_scratch_machine(folder, script):
    folder.chmod(0o755)
    command = [CHECKOUT / "tests/rig/scratch-machine", folder, script]
    result = subprocess.run(command, capture_output=True, text=True, timeout=850, check=False)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-5000:]
    return result.stdout.splitlines()


def files_under(folder):
    return [path for path in folder.rglob("*") if path.is_symlink() or path.is_file()]


def test_an_installation_stays_under_its_folder_and_can_be_removed(tmp_path):
    places = (f"DESTDIR={tmp_path}", "prefix=/opt/odradek")
    make("install", *places)
    prefix = tmp_path / "opt/odradek"
    files = files_under(tmp_path)
    assert all(path.resolve().is_relative_to(prefix) for path in files)
    # That one is for a ZooKeeper client with TLS, which is built later or never.
    assert [path.name for path in files if not path.exists()] == ["lib"]
    for name in ("odradek", "odradekd", "kafka-topics", "kafka-server-start.sh"):
        page = run("man", "--warnings", "-M", prefix / "share/man", name)
        assert ("SYNOPSIS" in page.stdout, page.stderr) == (True, "")
    completion = prefix / "share/bash-completion/completions/kafka-topics.sh"
    assert run("bash", "-c", 'source "$0" && complete -p kafka-topics.sh', completion).stdout
    make("uninstall", *places)
    assert files_under(tmp_path) == []


@needs_root
def test_an_installation_that_has_moved_passes_a_record(tmp_path):
    make("install", f"DESTDIR={tmp_path}", "prefix=/odradek")
    assert "hello" in on_scratch_machine(tmp_path, as_newcomer(f"cp -a odradek ~\n{START_AND_TRY}"))


@needs_root
@pytest.mark.full
def test_from_a_clone_and_from_the_archive_that_it_makes(tmp_path):
    run("git", "clone", "--quiet", "--bare", CHECKOUT, tmp_path / "odradek.git")
    clone = "cd && git clone file:///srv/odradek.git clone && cd clone && autoreconf -i\n"
    unpack = "cd ~/clone && make dist && cd && tar xf clone/odradek-*.tar.gz && rm -rf clone odradek && cd odradek-*\n"
    # Stopping does not wait, and the second pair of servers needs the same ports.
    ends = "while pgrep -u newcomer; do sleep 0.1; done\nrm -rf /tmp/kafka-logs /tmp/zookeeper\n"
    script = "chown -R newcomer odradek.git\n" + ends.join(
        as_newcomer(source + BUILD_AND_INSTALL + START_AND_TRY) for source in (clone, unpack)
    )
    assert on_scratch_machine(tmp_path, script).count("hello") == 2


# As systemd would, but for its limits and its care of the process.
RUN_THE_UNITS = r"""
run_line() {
    runuser -u odradek -- env LOG_DIR=/var/log/odradek $(sed -n "s/^$2=//p" "/lib/systemd/system/$1.service")
}
systemd-analyze verify --man=no /lib/systemd/system/odradek*.service 2>&1 | tee /tmp/remarks
test ! -s /tmp/remarks
run_line odradek-zookeeper ExecStart >/dev/null &
run_line odradek-zookeeper ExecStartPost
run_line odradek ExecStart >/dev/null &
"""


@needs_root
@pytest.mark.full
def test_from_the_debian_package(tmp_path):
    _, install = blocks_under("installation", "## The Debian package")
    subprocess.run([CHECKOUT / "bin/build-package", tmp_path / "build-package"], timeout=800, check=True)
    records = "".join(line.replace("bin/", "") for line in START_AND_TRY.splitlines(True) if "console" in line)
    afterwards = """
        runuser -u odradek -- odradek doctor /etc/odradek/server.properties --min-free-percent 0
        grep -q greetings-0 /var/log/odradek/state-change.log
        test -s /usr/share/odradek/config/server.properties
        apt-get install ./build-package/odradek-dbgsym_*.deb
        addr2line -fe /usr/bin/odradekd "$(readelf -h /usr/bin/odradekd | sed -n 's/.*Entry point address: *//p')"
        apt-get --yes purge odradek
        test ! -e /etc/odradek -a ! -e /usr/bin/kafka-topics.sh -a -d /var/lib/odradek/data/greetings-0
    """
    output = on_scratch_machine(tmp_path, install + RUN_THE_UNITS + as_newcomer(records) + afterwards)
    assert {"hello", "_start"} <= set(output)
