"""Where the settings name no trust store, the one in KAFKA_OPTS is trusted, and the system's authorities are not."""

import contextlib
import dataclasses
import ssl

import pytest

from rig.certificates import STORE_PASSWORD, certificates
from rig.connection import Connection
from rig.oauth import Issuer
from rig.server import write_properties

pytestmark = pytest.mark.odradek_only


@pytest.fixture
def trusting(subject):
    """The system trusts the stranger, and the JVM's store has the authority."""
    home = certificates().home
    flags = f"-Djavax.net.ssl.trustStore={home}/truststore.p12 -Djavax.net.ssl.trustStorePassword={STORE_PASSWORD}"
    added = {"KAFKA_OPTS": flags, "SSL_CERT_FILE": str(home / "stranger.pem")}
    return dataclasses.replace(subject, environment={**subject.environment, **added})


def test_a_listener_and_a_command_trust_it_alone(make_cluster, trusting, tmp_path):
    cluster = make_cluster([trusting], certificates().key_store("broker") | {"ssl.client.auth": "required"}, False)
    port = cluster.broker.add_listener("SECURE", "SSL")
    cluster.start()

    with pytest.raises(OSError), Connection(port, tls=certificates().context("stranger")) as connection:  # noqa: PT011
        connection.call("Metadata", 1)
    write_properties(tmp_path / "client", {"security.protocol": "SSL", **certificates().key_store("alice")})
    trusting.run(
        "kafka-topics", "--bootstrap-server", f"localhost:{port}", "--command-config", tmp_path / "client", "--list"
    )
    assert "javax.net.ssl" not in cluster.broker.output()


@pytest.mark.parametrize("holder", ["broker", "stranger"])
def test_it_decides_about_an_issuer_of_tokens(make_cluster, trusting, holder):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates().home / f"{holder}.pem")
    with contextlib.closing(Issuer(context)) as issuer:
        cluster = make_cluster([trusting], issuer.listener_settings("BEARER"), False)
        cluster.broker.add_listener("BEARER", "SASL_PLAINTEXT")

        if holder == "broker":
            cluster.start()
            assert issuer.requests == ["/keys"]
        else:
            assert "self-signed" in cluster.broker.start_and_fail()
