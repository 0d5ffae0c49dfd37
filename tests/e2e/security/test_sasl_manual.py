"""The set-ups of docs/security.md for SASL, with nothing changed but addresses, realms and paths."""

import contextlib
import os
import re
import subprocess

import pytest

from rig.kerberos import BROKER_PRINCIPAL, REALM
from rig.manual import blocks_under
from rig.oauth import ISSUER, Issuer

pytestmark = pytest.mark.odradek_only

TOPICS = "bin/kafka-topics.sh --bootstrap-server localhost:9092 --command-config client.properties"
CREATE_AND_LIST = (f"{TOPICS} --create --topic made", f"{TOPICS} --list")


class Reader:
    """Does what the manual says, on a broker of its own."""

    def __init__(self, make_cluster, distribution, folder, changes=None):
        cluster = make_cluster([distribution], start=False)
        cluster.znodes.ensure_path("/")
        self.broker, self.folder = cluster.broker, folder
        self.environment = os.environ | distribution.environment
        self.changes = {
            **(changes or {}),
            "localhost:9092": f"localhost:{self.broker.port}",
            "localhost:2181": cluster.zookeeper_connect,
        }
        (folder / "bin").symlink_to(distribution.script("kafka-topics").parent)

    def follow(self, *blocks):
        """Returns what the last command printed."""
        printed = ""
        for written in blocks:
            block = re.sub("|".join(map(re.escape, self.changes)), lambda found: str(self.changes[found[0]]), written)
            if block.startswith("# server.properties"):
                self.broker.settings |= dict(line.split("=", 1) for line in block.replace("\\\n", "").splitlines()[1:])
                self.broker.stop()
                self.broker.launch()
                self.broker.wait_for_output("Kafka Server started")
            elif block.startswith("# "):
                (self.folder / block.split()[1]).write_text(block)
            else:
                printed = subprocess.check_output(
                    ["sh", "-ec", block], cwd=self.folder, env=self.environment, text=True, timeout=120
                )
        assert "failed to log in" not in self.broker.output()
        return printed


@pytest.mark.parametrize("heading", ["PLAIN", "SCRAM"])
def test_passwords(make_cluster, subject, tmp_path, heading):
    reader = Reader(make_cluster, subject, tmp_path)

    reader.follow(*blocks_under("security", f"### {heading}"))

    with reader.broker.connect(user="alice") as connection:
        assert connection.call("Metadata", 1).brokers


def test_kerberos(make_cluster, subject, kdc, tmp_path):
    changes = {
        "kafka/broker1.example.com": BROKER_PRINCIPAL,
        "EXAMPLE.COM": REALM,
        "/etc/kafka/kafka.keytab": kdc.keytab(BROKER_PRINCIPAL),
        "/home/alice/alice.keytab": kdc.keytab("alice"),
    }
    reader = Reader(make_cluster, kdc.known_to(subject), tmp_path, changes)
    reader.changes["broker1.example.com:9092"] = reader.changes["localhost:9092"]

    assert "made" in reader.follow(*blocks_under("security", "### GSSAPI"), *CREATE_AND_LIST)


def test_oauth(make_cluster, subject, tmp_path):
    with contextlib.closing(Issuer()) as issuer:
        changes = {"https://issuer.example.com/": f"{issuer.url}/", "https://issuer.example.com": ISSUER}
        reader = Reader(make_cluster, subject, tmp_path, changes)

        assert "made" in reader.follow(*blocks_under("security", "### OAUTHBEARER"), *CREATE_AND_LIST)


def test_delegation_tokens(make_cluster, subject, tmp_path):
    reader = Reader(make_cluster, subject, tmp_path)
    *issuing, job = blocks_under("security", "### Delegation tokens")

    token_id, hmac, *_ = reader.follow(*blocks_under("security", "### SCRAM"), *issuing).splitlines()[-1].split()
    reader.changes |= {"TOKENID": token_id, "HMAC": hmac}

    assert "made" in reader.follow(job, CREATE_AND_LIST[0], CREATE_AND_LIST[1].replace("client.", "job."))
