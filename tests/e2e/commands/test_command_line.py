"""What every command does alike: help, typos, completion, and addresses that lead nowhere or to the wrong server."""

import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig.distributions import CHECKOUT, odradek, run

pytestmark = pytest.mark.odradek_only


def call(*arguments):
    return run(CHECKOUT / "bin/odradek", *arguments, feed="line\n", check=False, environment=odradek().environment)


@pytest.fixture(scope="module")
def helps():
    listing = call()
    assert listing.returncode == 1
    names = re.findall(r"(?m)^  (\S+)  ", listing.stderr)
    assert {"topics", "consumer-groups"} <= set(names)
    return {name: call(name, "--help").stderr for name in names}


def examples_in(help_text):
    return [shlex.split(line) for line in re.findall(r"(?m)^  odradek (\S+ .+)", help_text)]


def test_every_command_has_an_example_whose_flags_it_knows(helps):
    for name, text in helps.items():
        assert examples_in(text), f"{name} has no example"
        for example in examples_in(text) if name != "zookeeper-shell" else []:
            assert call(*example, "--version").stdout.startswith("Odradek "), example


def test_every_command_suggests_the_flag_that_was_meant(helps):
    for name in helps:
        result = call(name, "--verison")
        assert (result.returncode, result.stdout) == (1, "")
        assert result.stderr == "verison is not a recognized option. Did you mean --version?\n"


def test_every_command_of_kafkas_has_both_its_names_and_a_row_in_the_manual(helps):
    manual = (CHECKOUT / "docs/commands.md").read_text()
    for name in helps.keys() - {"doctor", "migrate", "rescue"}:
        script = name if name.startswith("zookeeper-") else f"kafka-{name}"
        assert {(CHECKOUT / "bin" / f"{script}{end}").resolve() for end in ("", ".sh")} == {CHECKOUT / "bin/lib/tool"}
        assert f"| `{script}`" in manual


def test_output_that_cannot_be_stored_is_a_failure():
    line = '"$0" storage random-uuid >/dev/full'
    result = run("sh", "-c", line, CHECKOUT / "bin/odradek", check=False, environment=odradek().environment)
    assert result.returncode == 1
    assert "Check that its disk has room" in result.stderr


@pytest.mark.parametrize("word", ["--help", "-h", "help"])
def test_help_lists_the_commands(word):
    assert call(word).stdout == call().stderr


def test_a_mistyped_command_gets_a_suggestion():
    assert call("consumer-grous").stderr == "consumer-grous is not a command. Did you mean consumer-groups?\n"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--zoo a:1 --alt --topic t --partition 0", "Cannot parse argument '0' of option partitions"),
        ("--partition=0 -alter --topic t --zookeeper=a:1", "Cannot parse argument '0' of option partitions"),
        ("--zookeeper a:1 --de", "de is not a recognized option"),
        ("--bootstrap-server a:1 --desc", "desc is not a recognized option. Did you mean --describe?"),
        ("--list --bootstrap-server", "Missing argument for --bootstrap-server"),
    ],
)
def test_an_unambiguous_prefix_is_taken_only_with_zookeeper(arguments, complaint):
    result = call("topics", *arguments.replace("a:1", "127.0.0.1:1").split())
    assert result.returncode == 1
    assert complaint in result.stderr


@pytest.mark.parametrize(
    ("typed", "offers"),
    [
        ("odradek consumer-g", "consumer-groups"),
        ("bin/odradek topics --list --boot", "--bootstrap-server"),
        ("./kafka-topics.sh --under", "--under-replicated-partitions --under-min-isr-partitions"),
        ("kafka-consumer-groups --group topics --to-e", "--to-earliest"),
        ("kafka-transactions.sh describe-p", "describe-producers"),
        ("odradek transactions describe-producers --part", "--partition"),
        ("kafka-topics.sh --topic $(false)] --command-config ", ""),
    ],
)
def test_bash_completes_commands_and_flags(typed, offers):
    press_tab = """
        source <("$0" --completion)
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        [[ $(complete -p "${1##*/}") =~ -F\\ ([^ ]+) ]] || exit
        "${BASH_REMATCH[1]}" "$1" "${*: -1}"
        echo "${COMPREPLY[*]}"
    """
    result = run(
        "bash", "-c", press_tab, CHECKOUT / "bin/odradek", *typed.split(" "), environment=odradek().environment
    )
    assert (result.stdout, result.stderr) == (f"{offers}\n", "")


# Enough of a command line to make each connect.
WITH_BROKER = [
    "topics --list --bootstrap-server",
    "consumer-groups --list --json --bootstrap-server",
    "console-producer --topic t --bootstrap-server",
    "console-consumer --topic t --bootstrap-server",
    "configs --describe --topic t --bootstrap-server",
    "reassign-partitions --list --bootstrap-server",
    "acls --list --bootstrap-server",
    "get-offsets --broker-list",
    "transactions list --bootstrap-server",
    "consumer-perf-test --topic t --messages 1 --bootstrap-server",
]
WITH_ZOOKEEPER = [
    "topics --list --zookeeper",
    "consumer-groups --list --zookeeper",
    "console-consumer --topic t --zookeeper",
    "configs --describe --entity-type topics --zookeeper",
    "preferred-replica-election --zookeeper",
    "zookeeper-shell",
]


def test_a_wrong_address_is_named_and_a_server_of_the_other_kind_is_recognised(cluster, dead_address):
    zookeeper = cluster.zookeeper.address
    cases = [
        *((line, dead_address, dead_address) for line in WITH_BROKER + WITH_ZOOKEEPER),
        *((line, zookeeper, f"{zookeeper} is ZooKeeper, not a broker") for line in WITH_BROKER),
        *((line, cluster.bootstrap, f"{cluster.bootstrap} is a broker, not ZooKeeper") for line in WITH_ZOOKEEPER),
        (WITH_BROKER[0], cluster.zookeeper_connect, "is ZooKeeper, not a broker"),
    ]
    # Each waits a few seconds for a server that may be starting, so they wait together.
    with ThreadPoolExecutor(len(cases)) as pool:
        results = pool.map(lambda case: call(*case[0].split(), case[1]), cases)
    for (line, _, complaint), result in zip(cases, results, strict=True):
        assert result.returncode == 1, line
        assert complaint in result.stderr, line
