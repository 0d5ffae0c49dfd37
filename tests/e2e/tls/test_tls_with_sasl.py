"""SASL over TLS, for the commands that run on librdkafka and so need both translated."""

import contextlib
from dataclasses import replace

import pytest

from rig import sasl
from rig.certificates import certificates
from rig.cluster import Cluster
from rig.server import write_properties
from rig.tls import secure

pytestmark = pytest.mark.odradek_only


@pytest.fixture(scope="module")
def shared(tmp_path_factory, zookeeper, subject):
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"), zookeeper, [subject])) as cluster:
        broker = secure(cluster, sasl.listener_settings("BOTH", sasl.MECHANISMS)).broker
        address = f"127.0.0.1:{broker.reserve_port()}"
        broker.settings["listeners"] += f",BOTH://{address}"
        broker.settings["listener.security.protocol.map"] = "SSL:SSL,BOTH:SASL_SSL"
        cluster.write_znode("/config/users/bob", sasl.stored_credentials("bob"))
        cluster.start()
        yield cluster, address


@pytest.fixture
def produce(watch, shared, subject, tmp_path):
    cluster, address = shared
    topic = watch(cluster).create_topic()

    def send_one(settings, environment=None):
        write_properties(
            tmp_path / "client", certificates().client_settings() | settings | {"security.protocol": "SASL_SSL"}
        )
        arguments = ("--bootstrap-server", address, "--topic", topic.name, "--producer.config", tmp_path / "client")
        tools = replace(subject, environment={**subject.environment, **(environment or {})})
        return tools.run("kafka-console-producer", *arguments, feed="one\n", check=False).stderr, topic.values()

    return send_one


@pytest.mark.parametrize("mechanism", sasl.MECHANISMS)
def test_a_console_client_logs_in_with_javas_settings(produce, mechanism):
    assert produce(sasl.client_settings("bob", mechanism)) == ("", [b"one"])


def test_the_login_may_be_in_a_jaas_file(produce, tmp_path):
    (tmp_path / "jaas").write_text(f"KafkaClient {{ {sasl.jaas_entry('PLAIN', 'bob')} }};")
    environment = {"KAFKA_OPTS": f"-Djava.security.auth.login.config={tmp_path / 'jaas'}"}
    assert produce({"sasl.mechanism": "PLAIN"}, environment) == ("", [b"one"])


def test_a_wrong_password_ends_it_and_is_not_shown(produce):
    complaint, values = produce(sasl.client_settings("bob", password="not-the-secret"))
    assert "Authentication failed" in complaint
    assert "not-the-secret" not in complaint
    assert values == []
