"""Where the settings of SASL come from, what stops a start, and how brokers and commands log in."""

import dataclasses
import os
import re
import select
import socket
import subprocess
import time
from pathlib import Path

import pytest

from rig import sasl
from rig.certificates import certificates
from rig.configs import BROKER, LOGGER, alter, try_to_alter
from rig.connection import Connection
from rig.errors import Error
from rig.records import record_set
from rig.releases import RELEASES
from rig.sasl import PLAIN_MODULE, SCRAM_MODULE, LoginRefusedError
from rig.server import write_properties
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only

OWN = "listener.name.sasl_plaintext"
JAAS_FILE = f"""\ufeff/* As an editor on Windows saves it. */\r
KafkaServer {{ {PLAIN_MODULE} required user_alice="not this listener's"; }};\r
sasl_plaintext.KafkaServer {{\r
    {SCRAM_MODULE} required;\r
    {PLAIN_MODULE} required \r
        username="admin" password="${{admin.password}}"\r
        user_admin="admin-secret" user_alice="alice-secret";\r
}};\r
KafkaClient {{ {PLAIN_MODULE} required username="alice" password="alice-secret"; }};\r
"""


def with_environment(distribution, **variables):
    return dataclasses.replace(distribution, environment={**distribution.environment, **variables})


def list_topics(distribution, broker, settings, check=True):
    write_properties(path := broker.home / "client.properties", settings)
    return distribution.run(
        "kafka-topics", "--bootstrap-server", broker.address, "--command-config", path, "--list", check=check
    )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({f"{OWN}.plain.sasl.jaas.config": None}, f"Set {OWN}.plain.sasl.jaas.config, or put -Djava.security.auth"),
        (
            {f"{OWN}.plain.sasl.jaas.config": 'com.acme.Ldap required password="a-secret";'},
            "login module com.acme.Ldap",
        ),
        ({f"{OWN}.plain.sasl.jaas.config": f'{PLAIN_MODULE} required password="a-secret"'}, "the ';' that ends"),
        ({f"{OWN}.plain.sasl.jaas.config": f'{PLAIN_MODULE} required user_a="a-secret";'}, "lacks a username"),
        ({f"{OWN}.plain.sasl.server.callback.handler.class": "com.acme.Check"}, "com.acme.Check, and Odradek cannot"),
        ({"sasl.login.class": "com.acme.Login"}, "com.acme.Login, and Odradek cannot load"),
        ({f"{OWN}.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-1"}, 'unknown mechanism "SCRAM-SHA-1". Choose from'),
        ({"sasl.mechanism.inter.broker.protocol": "SCRAM-SHA-256"}, "the listener SASL_PLAINTEXT does not offer"),
    ],
)
def test_a_login_that_cannot_work_as_written_stops_the_start(make_cluster, settings, cause):
    output = make_cluster(1, sasl.broker_settings() | settings, start=False).broker.start_and_fail()
    assert cause in re.findall("ERROR Cannot start: .*", output)[0]
    assert "-secret" not in output


def test_the_broker_and_the_commands_find_their_jaas_file_in_kafka_opts(make_cluster, subject, tmp_path):
    jaas = tmp_path / "jaas.conf"
    options = f"-Djava.security.auth.login.config={jaas} -Dadmin.password=admin-secret -javaagent:jmx.jar=7071:x.yml"
    distribution = with_environment(subject, KAFKA_OPTS=options, JMX_PORT="9999")
    cluster = make_cluster([distribution], sasl.broker_settings() | {f"{OWN}.plain.sasl.jaas.config": None}, False)
    broker = cluster.broker
    assert f"Cannot read the JAAS file {jaas}" in broker.start_and_fail()

    jaas.write_text(JAAS_FILE)
    cluster.start()
    topic = cluster.create_topic()
    listed = list_topics(distribution, broker, {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN"})

    assert listed.stdout.split() == [topic.name]
    for output in (broker.output(), listed.stderr):
        assert output.count("ignored: -Dadmin.password, -javaagent:jmx.jar, JMX_PORT") == 1
        assert "-secret" not in output


@pytest.mark.threads
def test_brokers_log_in_to_each_other_by_scram_and_renew_their_sessions(make_cluster, subject):
    settings = sasl.broker_settings(["SCRAM-SHA-512", "PLAIN"]) | {
        f"{OWN}.scram-sha-512.connections.max.reauth.ms": 1300,
        "replica.fetch.wait.max.ms": 50,
    }
    cluster = make_cluster(2, settings, start=False)
    for user in ("admin", "alice"):
        cluster.write_znode(f"/config/users/{user}", sasl.stored_credentials(user))
    cluster.start()
    topic = cluster.create_topic(assignment=[[0, 1]], config={"min.insync.replicas": 2})
    topic.write([b"first"])
    alter(cluster.broker, LOGGER, 0, {"kafka.server.KafkaApis": "DEBUG"})
    cluster.broker.wait_for_output("User:admin logged in again")
    topic.write([b"second"])

    assert len(topic.batches_on(cluster.brokers[1])) == 2
    assert not any("has expired" in broker.output() for broker in cluster.brokers)
    assert list_topics(subject, cluster.broker, sasl.client_settings("alice", "SCRAM-SHA-512")).stdout.split() == [
        topic.name
    ]
    for client, cause in [
        (sasl.client_settings("alice", "PLAIN", "wrong-secret"), "Invalid username or password"),
        (sasl.client_settings("alice", "SCRAM-SHA-256"), "it offers only SCRAM-SHA-512, PLAIN"),
        (sasl.client_settings("alice") | {"sasl.jaas.config": None}, "section KafkaClient"),
        ({}, "wants a login by SASL"),
    ]:
        refused = list_topics(subject, cluster.broker, client, check=False)
        assert refused.returncode == 1
        assert cause in refused.stderr
        assert "-secret" not in refused.stderr

    follower = next(broker for broker in cluster.brokers if broker is not cluster.controller())
    answer = follower.call("AlterUserScramCredentials", deletions=[{"name": "alice", "mechanism": 1}])
    assert answer.results[0].error_code == Error.NOT_CONTROLLER


def test_the_log_says_why_a_login_failed_and_holds_no_secret(make_cluster):
    broker = make_cluster(1, sasl.broker_settings()).broker
    for user, password in [("bob", "a-wrong-secret"), ("a-misplaced-secret", "bob")]:
        with Connection(broker.port) as connection, pytest.raises(LoginRefusedError):
            sasl.log_in(connection, user, password=password)
    with Connection(broker.port) as connection, pytest.raises(ConnectionError):
        connection.call("Metadata", 1)

    broker.wait_for_output("it sent Metadata out of turn. Its security.protocol may lack SASL")
    assert "by PLAIN: the password is not that of bob" in broker.output()
    assert "-secret" not in broker.output()


def test_a_secret_among_the_arguments_works_and_is_not_in_the_process_listing(make_cluster):
    settings = sasl.broker_settings()
    entry = f"{OWN}.plain.sasl.jaas.config"
    overrides = [f"{entry}={settings.pop(entry)}", "password.encoder.secret=a-secret", "num.partitions=2"]
    broker = make_cluster(1, settings, start=False).broker
    broker.launch(*(word for each in overrides for word in ("--override", each)))
    broker.wait_ready()

    listing = Path(f"/proc/{broker.process.pid}/cmdline").read_text()
    assert f"{entry}=***" in listing
    assert "num.partitions=2" in listing
    assert "-secret" not in listing


def test_a_command_hides_a_new_password_while_it_waits(subject, cleanup):
    silent = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    silent.settimeout(60)
    arguments = ["--bootstrap-server", f"127.0.0.1:{silent.getsockname()[1]}", "--alter", "--user", "alice"]
    command = [subject.script("kafka-configs"), *arguments, "--add-config", "SCRAM-SHA-256=[password=a-secret]"]
    process = cleanup.enter_context(subprocess.Popen(command, env=os.environ | subject.environment))
    cleanup.callback(process.kill)

    with silent.accept()[0]:
        assert "SCRAM-SHA-256=[password=*********\0" in Path(f"/proc/{process.pid}/cmdline").read_text()


def test_the_login_and_not_the_certificate_names_the_user_on_sasl_ssl(make_cluster):
    stores = certificates()
    settings = (
        stores.broker_settings()
        | sasl.listener_settings("SASL_SSL")
        | {
            "security.inter.broker.protocol": "SASL_SSL",
            "sasl.mechanism.inter.broker.protocol": "PLAIN",
            "listener.name.sasl_ssl.ssl.client.auth": "required",
            "authorizer.class.name": "kafka.security.authorizer.AclAuthorizer",
            "super.users": "User:admin",
        }
    )
    cluster = make_cluster(2, settings, start=False)
    for broker in cluster.brokers:
        broker.tls = stores.context("alice")
    cluster.start()
    topic = cluster.create_topic(assignment=[[0, 1]], config={"min.insync.replicas": 2})
    topic.write([b"copied"])

    with cluster.broker.connect(user="bob") as connection:
        assert (
            connection.call("Metadata", 1, topics=[{"name": topic.name}]).topics[0].error_code
            == Error.TOPIC_AUTHORIZATION_FAILED
        )
    cluster.broker.wait_for_output("User:bob")


def test_a_login_has_a_deadline_however_steadily_its_bytes_come(make_cluster):
    broker = make_cluster(1, sasl.broker_settings() | {"connections.max.idle.ms": 700}).broker
    with Connection(broker.port) as connection:
        began = time.monotonic()
        connection.socket.sendall((100_000).to_bytes(4, "big"))
        while not select.select([connection.socket], [], [], 0.05)[0]:
            assert time.monotonic() - began < 20
            connection.socket.sendall(b"\0")
        assert connection.is_closed_by_broker()


def test_a_sasl_listener_is_added_while_the_broker_runs_and_keeps_its_settings(make_cluster):
    broker = make_cluster(1, {"password.encoder.secret": "encoder-secret"}).broker
    port = broker.reserve_port()
    added = {
        "listeners": f"{broker.settings['listeners']},NEW://127.0.0.1:{port}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,NEW:SASL_PLAINTEXT",
    }
    entry = "listener.name.new.plain.sasl.jaas.config"
    refused = try_to_alter(
        broker, BROKER, 0, added | sasl.listener_settings("NEW") | {entry: "com.acme.Ldap required;"}
    )
    assert "login module com.acme.Ldap" in refused.error_message

    alter(broker, BROKER, 0, added | sasl.listener_settings("NEW"))
    wait_until(lambda: f"Bound NEW://127.0.0.1:{port}" in broker.output(), "the new listener")
    with Connection(port) as connection, pytest.raises(LoginRefusedError):
        sasl.log_in(connection, "alice", password="wrong")
    refused = try_to_alter(broker, BROKER, 0, sasl.listener_settings("NEW", users=["bob"]))
    assert "cannot be updated dynamically for existing listener" in refused.error_message

    broker.restart()
    with Connection(port) as connection:
        sasl.log_in(connection, "alice")
        assert connection.call("ListGroups", 0).error_code == Error.NONE


def test_a_change_without_a_prefix_is_refused_if_an_open_listener_would_miss_it(make_cluster):
    broker = make_cluster(1, sasl.broker_settings()).broker
    for name, value in [
        ("sasl.mechanism.inter.broker.protocol", "SCRAM-SHA-256"),
        ("sasl.kerberos.principal.to.local.rules", "RULE:[1:$1]"),
    ]:
        refused = try_to_alter(broker, BROKER, 0, {name: value})
        assert refused.error_code == Error.INVALID_REQUEST
        assert f"existing listener ListenerName(SASL_PLAINTEXT), which has read {name}" in refused.error_message

    alter(broker, BROKER, 0, {"sasl.enabled.mechanisms": "SCRAM-SHA-256"})  # The listener has its own.
    broker.restart()
    assert broker.call("ListGroups", 0).error_code == Error.NONE


def test_a_prefix_that_reaches_no_listener_is_named(make_cluster):
    strays = {
        "listener.name.SASL_PLAINTEXT.connections.max.reauth.ms": "must be in lower case",
        f"{OWN}.PLAIN.connections.max.reauth.ms": "must be in lower case",
        "listener.name.sasl.connections.max.reauth.ms": "there is no such listener",
    }
    broker = make_cluster(1, sasl.broker_settings() | dict.fromkeys(strays, 1000)).broker
    warnings = dict(re.findall(r"WARN (listener\.name\.\S+) has no effect: (.*)", broker.output()))

    assert warnings.keys() == strays.keys()
    assert all(cause in warnings[name] for name, cause in strays.items())
    refused = try_to_alter(broker, BROKER, 0, {"listener.name.SASL_PLAINTEXT.max.connections": 5})
    assert "must be in lower case" in refused.error_message


def test_a_password_that_a_comma_splits_is_not_quoted(subject):
    arguments = ["--bootstrap-server", "127.0.0.1:1", "--alter", "--broker", "0"]
    refused = subject.run("kafka-configs", *arguments, "--add-config", "ssl.key.password=a,b-secret", check=False)
    assert 'Invalid entity config "ssl.key.password"' in refused.stderr
    assert "-secret" not in refused.stderr


@pytest.mark.full
@pytest.mark.parametrize(("release", "mechanism"), [("3.9", "SCRAM-SHA-256"), ("0.10.2", "PLAIN")])
def test_odradek_and_kafka_log_in_to_each_other(make_cluster, make_zookeeper, subject, tmp_path, release, mechanism):
    """Before 1.0 there is no SaslAuthenticate, so tokens travel bare. Before 1.1 a broker needs a JAAS file."""
    jaas = tmp_path / "jaas.conf"
    jaas.write_text(f"KafkaServer {{ {sasl.jaas_entry(mechanism, 'admin', None, sasl.USERS)} }};")
    kafka = RELEASES[release].distribution
    options = kafka.environment.get("KAFKA_OPTS", "") + f" -Djava.security.auth.login.config={jaas}"
    settings = sasl.broker_settings([mechanism]) | {"connections.max.reauth.ms": 3000}
    zookeeper = make_zookeeper(bundled_with=kafka) if RELEASES[release].is_before("2.4") else None
    cluster = make_cluster(
        [with_environment(kafka, KAFKA_OPTS=options), subject], settings, start=False, zookeeper=zookeeper
    )
    cluster.write_znode("/config/users/admin", sasl.stored_credentials("admin"))
    for broker in cluster.brokers:
        broker.start()
    wait_until(lambda: len(cluster.broker.call("Metadata", 1).brokers) == 2, "the controller to know both")

    topic = cluster.create_topic(assignment=[[0, 1], [1, 0]], config={"min.insync.replicas": 2})
    for partition in (0, 1):
        assert topic.produce(record_set(1, [b"copied"]), partition, version=2).error_code == Error.NONE
    if release == "3.9":
        alter(cluster.brokers[1], LOGGER, 1, {"kafka.server.KafkaApis": "DEBUG"})
        wait_until(lambda: cluster.brokers[1].output().count("logged in again") >= 3, "renewals")
    assert not any(re.search("ailed (to log in|(re-)?authentication)", each.output()) for each in cluster.brokers)
