"""GSSAPI, with MIT's KDC on loopback."""

import contextlib
import time

import pytest

from rig import sasl
from rig.connection import Connection
from rig.console import pass_record, reconnecting_consumer
from rig.kerberos import BROKER_PRINCIPAL, LOGIN_MODULE, REALM, Kdc
from rig.server import write_properties
from rig.tokens import SECRET_SETTINGS, user_of_command
from rig.waiting import wait_until

JAAS_SETTING = "listener.name.realm.gssapi.sasl.jaas.config"
RULES_SETTING = "sasl.kerberos.principal.to.local.rules"


@pytest.fixture
def make_realm(make_cluster, kdc, subject):
    """Returns a cluster that is not started, and the port of its first broker's Kerberos listener."""

    def make(settings=None, brokers=(subject,)):
        settings = {**kdc.listener_settings("REALM"), **SECRET_SETTINGS, **(settings or {})}
        cluster = make_cluster([kdc.known_to(each) for each in brokers], settings, start=False)
        ports = [broker.add_listener("REALM", "SASL_PLAINTEXT") for broker in cluster.brokers]
        return cluster, ports[0]

    return make


@pytest.fixture
def list_topics(kdc, subject, tmp_path):
    def list_topics(port, settings):
        write_properties(tmp_path / "client.properties", settings)
        flags = ["--bootstrap-server", f"localhost:{port}", "--command-config", tmp_path / "client.properties"]
        return kdc.known_to(subject).run("kafka-topics", *flags, "--list", check=False)

    return list_topics


def test_the_rules_decide_who_a_principal_is(make_realm, list_topics, kdc, subject, tmp_path):
    rules = f"RULE:[2:$1-$2](.*-batch)/U,RULE:[1:$1@$0](a.*@{REALM})s/@.*//"
    cluster, port = make_realm({RULES_SETTING: rules})
    cluster.start()

    for principal, user in {"alice": "User:alice", "bob/batch": "User:BOB-BATCH"}.items():
        assert user_of_command(kdc.known_to(subject), port, kdc.client_settings(principal), tmp_path) == user

    assert list_topics(port, kdc.client_settings("carol")).returncode == 1
    cluster.broker.wait_for_output(f"carol@{REALM}")


def test_a_command_logs_in_with_a_ticket_from_kinit(make_realm, kdc, subject, tmp_path):
    cluster, port = make_realm()
    cluster.start()
    kdc.kinit("bob", tmp_path / "tickets")
    entry = f'{LOGIN_MODULE} required useTicketCache=true ticketCache="{tmp_path}/tickets" serviceName=kafka;'

    settings = {"security.protocol": "SASL_PLAINTEXT", "sasl.jaas.config": entry}

    assert user_of_command(kdc.known_to(subject), port, settings, tmp_path) == "User:bob"


@pytest.mark.parametrize("by_keytab", [True, False], ids=["keytab", "kinit"])
def test_the_console_clients_log_in(make_realm, kdc, subject, tmp_path, by_keytab):
    cluster, port = make_realm()
    cluster.start()
    settings = kdc.client_settings("alice")
    if not by_keytab:
        kdc.kinit("alice", tmp_path / "tickets")
        settings["sasl.jaas.config"] = f'{LOGIN_MODULE} required useTicketCache=true ticketCache="{tmp_path}/tickets";'

    pass_record(kdc.known_to(subject), cluster, port, settings, tmp_path)


@pytest.mark.full
@pytest.mark.odradek_only
def test_a_console_consumer_outlives_its_ticket(make_realm, kdc, subject, tmp_path):
    cluster, port = make_realm()
    cluster.start()
    settings = kdc.client_settings("fleeting")
    kdc.administer("modprinc", "-maxlife", "3 seconds", "fleeting")

    with reconnecting_consumer(kdc.known_to(subject), cluster, port, settings, tmp_path):
        expiry, before = time.time() + 4, kdc.logins_of("fleeting")
        wait_until(lambda: time.time() > expiry, "the ticket to expire")

    assert kdc.logins_of("fleeting") > before


@pytest.mark.threads
@pytest.mark.parametrize("peer", ["subject", pytest.param("kafka", marks=pytest.mark.full)])
def test_brokers_log_in_to_each_other(make_realm, subject, peer, request):
    cluster, _ = make_realm({"inter.broker.listener.name": "REALM"}, [subject, request.getfixturevalue(peer)])
    cluster.start()
    topic = cluster.create_topic(assignment=[[0, 1], [1, 0]], config={"min.insync.replicas": 2})

    for partition in (0, 1):
        topic.write([b"copied"], partition)
        assert all(topic.batches_on(broker, partition) for broker in cluster.brokers)


@pytest.mark.odradek_only
def test_a_broker_gets_a_new_ticket_once_its_own_has_run_out(make_realm, kdc, subject):
    principal = "brief/localhost"
    settings = {
        JAAS_SETTING: kdc.jaas(principal),
        "sasl.kerberos.service.name": "brief",
        "inter.broker.listener.name": "REALM",
    }
    kdc.administer("modprinc", "-maxlife", "3 seconds", principal)
    cluster, _ = make_realm(settings | {"connections.max.reauth.ms": 500}, [subject, subject])
    cluster.start()
    topic = cluster.create_topic(assignment=[[0, 1]], config={"min.insync.replicas": 2})
    before = kdc.logins_of(principal)

    wait_until(lambda: kdc.logins_of(principal) >= before + 2, "two more tickets")

    topic.write([b"copied"])
    assert topic.batches_on(cluster.brokers[1])


@pytest.mark.odradek_only
def test_a_new_key_in_the_keytab_serves_without_a_restart(make_realm, list_topics, kdc, tmp_path):
    principal = "changing/localhost"
    cluster, port = make_realm({JAAS_SETTING: kdc.jaas(principal)})
    cluster.start()
    client = kdc.client_settings("alice") | {"sasl.kerberos.service.name": "changing"}

    kdc.administer("ktadd", "-k", tmp_path / "new.keytab", principal)
    assert list_topics(port, client).returncode == 1
    cluster.broker.wait_for_output("Kerberos refused its ticket")

    (tmp_path / "new.keytab").replace(kdc.keytab(principal))
    assert list_topics(port, client).returncode == 0


@pytest.mark.odradek_only
def test_a_client_that_fails_is_told_why(make_realm, list_topics, kdc, tmp_path):
    cluster, port = make_realm()
    cluster.start()
    alice, stale = kdc.client_settings("alice"), kdc.client_settings("stale")
    kdc.administer("cpw", "-randkey", "stale")
    kdc.keytab("web/localhost")
    no_ticket = f'{LOGIN_MODULE} required useTicketCache=true ticketCache="{tmp_path}/none";'

    for settings, words in [
        (stale, "Cannot get a Kerberos ticket for stale@"),
        (alice | {"sasl.jaas.config": no_ticket}, "kinit"),
        (alice | {"sasl.kerberos.service.name": None}, "Set sasl.kerberos.service.name"),
        (alice | {"sasl.kerberos.service.name": "absent"}, f"absent/localhost@{REALM} not found"),
        (alice | {"sasl.kerberos.service.name": "web"}, "Authentication failed"),
    ]:
        result = list_topics(port, settings)
        assert result.returncode == 1
        assert words in result.stdout + result.stderr


@pytest.mark.odradek_only
def test_what_is_not_a_ticket_is_refused(make_realm):
    cluster, port = make_realm()
    cluster.start()

    for token in (b"", b"\0alice\0alice-secret", b"\x60\x82\xff\xff" + bytes(100)):
        with Connection(port) as connection:
            connection.call("SaslHandshake", 1, mechanism="GSSAPI")
            with pytest.raises(sasl.LoginRefusedError):
                sasl.converse(connection, (each for each in [token]))


@pytest.mark.odradek_only
def test_a_fault_in_the_set_up_stops_the_start_and_is_named(make_realm, kdc, tmp_path):
    cluster, _ = make_realm()
    broker, sound = cluster.broker, cluster.broker.settings
    entry, keytab = kdc.jaas(BROKER_PRINCIPAL), str(kdc.keytab(BROKER_PRINCIPAL))

    for fault, words in [
        ({JAAS_SETTING: entry.replace(keytab, f"{tmp_path}/none")}, f"from the keytab {tmp_path}/none"),
        ({JAAS_SETTING: entry.replace(keytab, str(kdc.keytab("alice")))}, f"the key of {BROKER_PRINCIPAL}@{REALM}"),
        ({JAAS_SETTING: entry.replace("useKeyTab=true", "")}, "Set useKeyTab=true"),
        ({RULES_SETTING: "RULE:[1:$2]"}, f'{RULES_SETTING}: "RULE:[1:$2]" refers to a part'),
    ]:
        broker.settings = sound | fault
        assert words in broker.start_and_fail()


@pytest.mark.odradek_only
def test_a_broker_that_must_log_in_does_not_start_without_the_kdc(make_cluster, subject, tmp_path):
    with contextlib.closing(Kdc(tmp_path / "kdc")) as silent:
        settings = silent.listener_settings("REALM") | {"inter.broker.listener.name": "REALM"}
        broker = make_cluster([silent.known_to(subject)], settings, start=False).broker
        broker.add_listener("REALM", "SASL_PLAINTEXT")

        assert "Cannot contact any KDC" in broker.start_and_fail()

        silent.config.unlink()
        assert f"Cannot read {silent.config}" in broker.start_and_fail()
