"""zookeeper-shell.sh, each test under a chroot of its own."""

import os
import pty
import re
import subprocess

import pytest

from rig.cluster import unique_name
from rig.commands import launch, next_line
from rig.distributions import odradek

TOOLS = odradek()
CONNECTED = "\nWATCHER::\n\nWatchedEvent state:SyncConnected type:None path:null\n"
SCRIPT = """\
create /a hello
create /a/b "two words"
create /a/c 'x "y"'
create /a/b/z
create /a
create /n/o
create -s /a/s- q
create -e /a/e q
create /a/e/x
create -c /container
ls /a
ls -R /a
ls -s /a
ls /nope
ls nope
ls /a/
ls
get /a/b/z
get /a/c
get -s /a/b
set /a {"a":1}
get /a
set -s /a v2
set -v 0 /a v3
stat /a
getAcl -s /a
setAcl /a/c world:anyone:r
set /a/c x
getAcl /a/c
addauth digest user:secret
setAcl -R /a/b auth::cdrwa
getAcl /a/b/z
delete /a
delete -v 5 /a/c
getAllChildrenNumber /a
sync /a

deleteall /a
deleteall /a
"""


@pytest.fixture
def znodes(zookeeper, cleanup):
    client = zookeeper.connect()
    cleanup.callback(client.close)
    cleanup.callback(client.stop)
    client.chroot = client.create("/" + unique_name("shell"))
    return client


@pytest.fixture
def address(zookeeper, znodes):
    return zookeeper.address + znodes.chroot


def shell(address, *words, feed="", check=True, tools=TOOLS):
    return tools.run("zookeeper-shell", address, *words, feed=feed, check=check)


def answers(result):
    return result.stdout.partition(CONNECTED)[2]


def test_a_script_gets_what_zookeepers_own_shell_prints(address, kafka):
    def play(tools):
        result = shell(address, feed=SCRIPT, check=False, tools=tools)
        shell(address, "delete", "/container")
        steady = re.sub(r"Zxid = 0x[0-9a-f]+|\d\d:\d\d:\d\d", "", result.stdout)
        remarks = [line for line in result.stderr.splitlines() if "Exiting JVM" not in line]
        return [result.returncode, *steady.split("\n"), *remarks]

    assert play(TOOLS) == play(kafka)


def test_the_last_line_of_one_command_is_its_answer(address, znodes):
    large = b"x" * 300_000
    znodes.create("/brokers/ids/1", large, makepath=True)
    znodes.create("/brokers/ids/0")
    assert shell(address, "ls", "/brokers/ids").stdout == f"Connecting to {address}\n{CONNECTED}[0, 1]\n"
    assert answers(shell(address, "ls -R /")) == "/\n/brokers\n/brokers/ids\n/brokers/ids/0\n/brokers/ids/1\n"
    assert answers(shell(address, "get", "/brokers/ids/1")) == large.decode() + "\n"


def test_the_commands_of_zookeeper_3_4_still_work(address, znodes):
    znodes.create("/old/child", makepath=True)
    result = shell(
        address, feed="set /old new 0\nget /old\nls2 /old\ndelete /old/child 7\nrmr /old\nquit\ncreate /late"
    )
    assert answers(result).startswith("new\n[child]\ncZxid = ")
    assert result.stderr == "version No is not valid : /old/child\n"
    assert znodes.get_children("/") == []


def test_a_script_from_windows_does_the_same(address, znodes):
    shell(address, feed="\ufeffcreate /a  值 \r\n\r\n  create /b -1\r\n")
    assert (znodes.get("/a")[0].decode(), znodes.get("/b")[0]) == ("值", b"-1")


def test_bad_lines_are_explained_and_change_nothing(address, znodes):
    znodes.create("/a", b"kept")
    causes = {
        "set /a two words": '"words" is not a version',
        'set /a "open': "quote at column 8 is never closed",
        "set /a " + "x" * 2**20: "less than 1 MiB",
        "set /a " + "x" * 2**22: "Line 4 is longer than 2 MiB",
        "set /a x\0y": "NUL",
        "delete /a -v": "Missing argument for option: v",
        "deleteall -x /a": "Unrecognized option: -x",
        "deleteall /a /b": '"/b" is one word too many',
        "create /b x world:anyone:rx": "does not have the form scheme:id:perm",
        "create sibling": "Path must start with / character",
        "getacl /a": "Did you mean getAcl?",
    }
    result = shell(address, feed="\n".join(causes), check=False)
    assert result.returncode == 1
    assert [cause for cause in causes.values() if cause not in result.stderr] == []
    assert (znodes.get_children("/"), znodes.get("/a")[0]) == (["a"], b"kept")


def test_a_watch_tells_of_anothers_change_and_ephemerals_end_with_the_shell(address, znodes, cleanup):
    process = launch(cleanup, "zookeeper-shell", address)
    process.stdin.write(b"create -e /mine first\nget -w /mine\n")
    while (line := next_line(process.stdout)) != b"first\n":
        assert line
    znodes.set("/mine", b"second")
    event = b"".join(next_line(process.stdout) for _ in range(4))
    assert event == b"\nWATCHER::\n\nWatchedEvent state:SyncConnected type:NodeDataChanged path:/mine\n"
    process.stdin.close()
    assert process.wait(60) == 0
    assert not znodes.exists("/mine")


def test_a_terminal_gets_a_prompt(address):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"ls /\nquit\n")
    command, environment = [TOOLS.script("zookeeper-shell"), address], os.environ | TOOLS.environment
    subprocess.run(command, stdin=terminal, stdout=terminal, env=environment, timeout=60, check=True)
    os.close(terminal)
    with open(keyboard, "rb", buffering=0) as screen:
        shown = b""
        while b" 1] " not in shown:
            shown += next_line(screen) if b"[]" not in shown else screen.read(999)
    assert f"[zk: {address} 0] []\r\n".encode() in shown


def test_a_missing_chroot_is_named(zookeeper):
    result = shell(zookeeper.address + "/nowhere", "ls", "/", check=False)
    assert result.returncode == 1
    assert "/nowhere" in result.stderr


@pytest.mark.full
def test_an_address_where_nobody_listens_is_named_or_passed_over(address, dead_address):
    result = shell(dead_address, "ls", "/", check=False)
    assert result.returncode == 1
    assert dead_address in result.stderr
    for _ in range(4):  # the library picks a server at random
        assert answers(shell(f"{dead_address},{address}", "ls", "/")) == "[]\n"
