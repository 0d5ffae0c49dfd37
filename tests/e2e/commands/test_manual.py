"""The manual's examples, typed as they stand, on the shipped settings."""

import contextlib
import json
import re

import pytest

from rig.distributions import CHECKOUT, apache_kafka
from rig.manual import blocks_under, commands_in
from rig.sandbox import Sandbox, why_no_sandbox
from rig.waiting import wait_until

pytestmark = [pytest.mark.odradek_only, pytest.mark.full]

BROKER = "--bootstrap-server localhost:9092"
WITH_ACLS = "authorizer.class.name=kafka.security.authorizer.AclAuthorizer\nsuper.users=User:ANONYMOUS\n"
WITH_KEYS = "--property parse.key=true --property key.separator=:"
ORDERS_0 = {"topic": "orders", "partition": 0}
FILES = {
    "file.txt": "one\ntwo\n",
    "commands.txt": "ls /brokers/ids\n",
    "admin.properties": "",
    "topics.json": json.dumps({"topics": [{"topic": "orders"}]}),
    "plan.json": json.dumps({"partitions": [ORDERS_0 | {"replicas": [0, 1, 2]}]}),
    "offsets.json": json.dumps({"partitions": [ORDERS_0 | {"offset": 1}]}),
}
# What an example takes for granted.
PREPARATIONS = {
    "--describe --group billing": f"seq -f %g:x 100 | bin/kafka-console-producer.sh {BROKER} --topic orders {WITH_KEYS}"
    f" && bin/kafka-console-consumer.sh {BROKER} --topic orders --group billing --from-beginning --max-messages 1",
}
UNTIL_CTRL_C = ("--topic lines --from-beginning", "kafka-replica-verification")
# A hanging transaction is staged, and aborted in this way, where doctor is tested.
REFUSALS = {"--start-offset 1250": "Could not find any open transactions"}


@pytest.fixture
def shell(tmp_path):
    if reason := why_no_sandbox():
        pytest.skip(f"ports 2181 and 9092 need a network namespace: {reason}")
    with contextlib.closing(Sandbox(tmp_path, ".")) as made:
        for name, text in FILES.items():
            (made.home / name).write_text(text)
        start_zookeeper(made)
        yield made


def start_zookeeper(shell):
    shell.type("bin/zookeeper-server-start.sh -daemon etc/zookeeper.properties")
    shell.type("bin/lib/await-zookeeper etc/zookeeper.properties")


def wait_for_brokers(shell, count):
    listing = f"bin/kafka-broker-api-versions.sh {BROKER}"
    wait_until(lambda: shell.type(listing, check=False).stdout.count("(id: ") == count, f"{count} brokers")


def start_other_brokers(shell, file):
    for number in (1, 2):
        own = [f"broker.id={number}", f"listeners=PLAINTEXT://:{9092 + number}", f"log.dirs=/tmp/other-{number}"]
        shell.type(f"bin/kafka-server-start.sh -daemon -name {number} {file} --override " + " --override ".join(own))


def wait_for_end(shell, program):
    """By its name, since a process loses its command line before it has closed its ports."""
    wait_until(lambda: not shell.type(f"grep -lsx {program} /proc/*/comm", check=False).stdout, f"no {program}")


def stop(shell, server, program):
    shell.type(f"grep -qsx {program} /proc/*/comm && bin/{server}-server-stop.sh")
    wait_for_end(shell, program)


def follow(shell, line):
    for words, preparation in PREPARATIONS.items():
        if words in line:
            shell.type(preparation)
    if any(words in line for words in UNTIL_CTRL_C):
        assert shell.type(f"timeout --signal INT 5 {line}", check=False).returncode == 124
    elif refusal := next((text for words, text in REFUSALS.items() if words in line), None):
        assert refusal in shell.type(line, check=False).stderr
    else:
        shell.type(line, feed="".join(f"{key}:value\n" for key in range(500)))


def test_the_commands_of_a_running_cluster(shell):
    with (shell.home / "etc/server.properties").open("a") as file:
        file.write(WITH_ACLS)
    start, *settings = commands_in("configuration")
    shell.type(f"{start} >broker.out 2>&1 &")
    start_other_brokers(shell, "etc/server.properties")
    wait_for_brokers(shell, 3)
    for line in commands_in("operations"):
        follow(shell, f"{line} --min-free-percent 0")
    examples = [line for line in commands_in("commands") if not re.search("quickstart|server-stop|migrate", line)]
    for line in [*examples, *settings, *commands_in("reliability")[2:3]]:
        follow(shell, line)
    for heading in ("## ACLs", "## Quotas"):
        shell.type("set -e\n" + next(block for block in blocks_under("security", heading) if "bin/" in block))
    assert "ReplicationFactor" in shell.type(f"bin/kafka-topics.sh {BROKER} --describe --topic orders").stdout


def test_a_rescue(shell):
    start = "bin/kafka-server-start.sh -daemon server.properties"
    shell.type(f"cp etc/server.properties . && {start}")
    wait_for_brokers(shell, 1)
    shell.type(f"bin/kafka-console-producer.sh {BROKER} --topic orders", feed="kept\n")
    stop(shell, "kafka", "odradekd")
    stop(shell, "zookeeper", "java")
    shell.type("rm -r /tmp/zookeeper")
    start_zookeeper(shell)
    scan, plan, restore, *afterwards = commands_in("rescue")
    for line in (scan, plan, restore, start):
        shell.type(line)
    wait_for_brokers(shell, 1)
    for line in afterwards:
        shell.type(line)
    read = f"bin/kafka-console-consumer.sh {BROKER} --topic orders --from-beginning --max-messages 1"
    assert shell.type(read).stdout == "kept\n"


def test_a_swap_and_the_way_back(shell):
    kafka = apache_kafka()
    variables = f"set -e; ODRADEK=$PWD KAFKA={kafka.home} FILE=$PWD/server.properties ID=0; export LOG_DIR=$PWD/logs\n"
    blocks = re.findall(r"```sh\n(.*?)```", (CHECKOUT / "docs/migration.md").read_text(), re.DOTALL)
    _, _, check, status, canary, spare, stopped, start, in_sync, restart, back = blocks
    # The rig's copy of Kafka has no -daemon, and no script to stop it.
    back = back.replace('-daemon "$FILE"', '"$FILE" >kafka.out 2>&1 & echo $! >kafka.pid')
    shell.environment |= kafka.environment
    shell.type("cp etc/server.properties .")
    shell.type(variables + back.splitlines()[0])
    wait_for_brokers(shell, 1)
    start_other_brokers(shell, "server.properties")
    wait_for_brokers(shell, 3)
    shell.type(f"bin/kafka-topics.sh {BROKER} --create --topic orders --replication-factor 3")
    for block in (check, status, canary, spare):
        shell.type(variables + block)
    shell.type("kill $(<kafka.pid)")
    wait_until(lambda: shell.type(variables + stopped, check=False).returncode == 0, "Kafka's end")
    assert shell.type(variables + start + in_sync).stdout.count("Odradek") >= 3

    shell.type(variables + restart)
    wait_for_end(shell, "odradekd")
    start_other_brokers(shell, "server.properties")
    assert re.search(r"^0 +up +Kafka", shell.type(variables + back).stdout, re.MULTILINE)
