"""What can be shown of the way into a secured ZooKeeper without one, and without the rebuilt client library."""

import dataclasses
import re
from pathlib import Path

import pytest

from rig.distributions import CHECKOUT, odradek, run
from rig.secured_zookeeper import client_section
from rig.server import write_properties

pytestmark = pytest.mark.odradek_only

REMEDY = "Run bin/build-zookeeper-client"


def test_the_distributions_library_stops_what_needs_the_rebuilt_one(make_cluster, tmp_path):
    folder = next(Path("/usr/lib").glob("*/libzookeeper_mt.so.2")).parent
    jaas, tls_file = tmp_path / "jaas.conf", tmp_path / "tls.properties"
    jaas.write_text(client_section())
    write_properties(tls_file, {"zookeeper.ssl.client.enable": "true"})
    environment = {"LD_LIBRARY_PATH": str(folder), "KAFKA_OPTS": f"-Djava.security.auth.login.config={jaas}"}
    unequipped = dataclasses.replace(odradek(), environment={**odradek().environment, **environment})
    cluster = make_cluster([unequipped], start=False)

    output = cluster.broker.start_and_fail()
    assert re.search(f"section Client asks for SASL to ZooKeeper, which {folder}/.* lacks. {REMEDY}", output)
    way = ("--zookeeper", cluster.zookeeper_connect, "--zk-tls-config-file", tls_file)
    result = unequipped.run("kafka-topics", *way, "--list", check=False)
    assert result.returncode == 1
    assert re.search(f"ask for TLS to ZooKeeper.* {REMEDY}", result.stderr)


def test_every_command_that_takes_zookeeper_takes_its_tls_file():
    def help_of(*words):
        result = run(CHECKOUT / "bin/odradek", *words, "--help", check=False, environment=odradek().environment)
        return result.stdout + result.stderr

    names = [*re.findall(r"^  (\S+)", help_of(), re.MULTILINE), "migrate status", "migrate safe-to-stop"]
    helps = {name: help_of(*name.split()) for name in names}
    with_zookeeper = {name for name, text in helps.items() if re.search(r"^ +--zookeeper\b", text, re.MULTILINE)}
    assert {"topics", "console-consumer", "migrate status"} < with_zookeeper
    assert [name for name in with_zookeeper if "--zk-tls-config-file" not in helps[name]] == []
