"""The set-ups of docs/security.md for PLAIN and SCRAM, with nothing changed but the addresses."""

import os
import re
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.odradek_only

MANUAL = Path(__file__).parents[3] / "docs/security.md"


def blocks_under(heading):
    section = MANUAL.read_text().split(f"\n### {heading}\n")[1].split("\n### ")[0]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


@pytest.mark.parametrize("heading", ["PLAIN", "SCRAM"])
def test_a_set_up_works_as_written(make_cluster, subject, tmp_path, heading):
    cluster = make_cluster(1, start=False)
    cluster.znodes.ensure_path("/")
    broker = cluster.broker
    (tmp_path / "bin").symlink_to(subject.script("kafka-topics").parent)

    def run(script):
        environment = os.environ | subject.environment
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, check=True, timeout=120)

    for written in blocks_under(heading):
        block = written.replace("localhost:9092", broker.address).replace("localhost:2181", cluster.zookeeper_connect)
        if block.startswith("# server.properties"):
            broker.settings |= dict(line.split("=", 1) for line in block.replace("\\\n", "").splitlines()[1:])
            broker.start()
        elif block.startswith("# client.properties"):
            (tmp_path / "client.properties").write_text(block)
        else:
            run(block)

    assert "failed to log in" not in broker.output()
    with broker.connect(user="alice") as connection:
        assert connection.call("Metadata", 1).brokers
