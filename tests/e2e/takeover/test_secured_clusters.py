"""`odradek migrate` reaches brokers that have TLS, SASL and ACLs, and tries what a start would load."""

import json
import re

import pytest

from rig import sasl
from rig.certificates import STORE_PASSWORD, certificates
from rig.server import write_properties
from rig.takeover import check, migrate

pytestmark = pytest.mark.odradek_only

JAAS = "listener.name.sasl_ssl.plain.sasl.jaas.config"


@pytest.fixture
def secured(make_cluster):
    settings = {
        "security.inter.broker.protocol": "SASL_SSL",
        "sasl.mechanism.inter.broker.protocol": "PLAIN",
        **sasl.listener_settings("SASL_SSL"),
        **certificates().broker_settings(),
        "authorizer.class.name": "kafka.security.authorizer.AclAuthorizer",
        "super.users": f"User:{sasl.ADMIN}",
    }
    cluster = make_cluster(1, settings, start=False)
    cluster.broker.tls = certificates().context()
    cluster.start()
    return cluster


def test_status_logs_in_as_a_broker_or_as_a_client(secured, tmp_path):
    def state(*way):
        return json.loads(migrate("status", "--json", *way).stdout)["brokers"][0]["state"]

    client = tmp_path / "client.properties"
    settings = sasl.client_settings("alice") | certificates().trust_store() | {"security.protocol": "SASL_SSL"}
    write_properties(client, settings)
    zookeeper = ("--zookeeper", secured.zookeeper_connect)

    assert state("--config", secured.broker.properties) == "up"
    assert state(*zookeeper, "--command-config", client) == "up"
    assert state(*zookeeper) == "silent"
    assert "no PLAINTEXT listener, and no settings were given" in migrate("status", *zookeeper).stdout


def test_check_names_what_would_stop_the_start_or_cut_the_broker_off(secured):
    broker, as_started = secured.broker, secured.broker.settings

    def report_with(changes):
        broker.settings = as_started | changes
        report = check(broker)
        assert not re.search(f"hunter2|{STORE_PASSWORD}|{sasl.password_of(sasl.ADMIN)}", json.dumps(report))
        return report

    assert report_with({})["go"]
    for changes, pattern in [
        ({"ssl.keystore.password": "hunter2"}, "broker.jks.*password"),
        ({JAAS: sasl.jaas_entry("PLAIN", sasl.ADMIN, "hunter2")}, "could not work with broker 0.*password"),
        ({"ssl.truststore.location": None, "ssl.truststore.password": None}, "certificate"),
        ({"listener.name.sasl_ssl.plain.sasl.server.callback.handler.class": "com.example.Ldap"}, "com.example.Ldap"),
    ]:
        obstacles = report_with(changes)["obstacles"]
        assert obstacles
        assert all(re.search(pattern, obstacle) for obstacle in obstacles), obstacles

    warnings = report_with({JAAS: sasl.jaas_entry("PLAIN", "alice")})["warnings"]
    assert any("Allow the brokers' principal DescribeConfigs" in warning for warning in warnings)

    secured.write_znode("/kafka-acl/Topic/orders", b"{")
    (obstacle,) = report_with({})["obstacles"]
    assert "Cannot load the ACLs in /kafka-acl/Topic/orders" in obstacle
