"""TLS, SASL and ACLs towards ZooKeeper, for the broker and for the commands."""

import asyncio
import contextlib
import os
import re
import shutil
import ssl
import threading
from pathlib import Path

import pytest
from kazoo.exceptions import NoAuthError

from rig import configs
from rig.certificates import STORE_PASSWORD, certificates
from rig.distributions import CHECKOUT, odradek, run
from rig.kerberos import BROKER_PRINCIPAL, REALM, Kdc
from rig.secured_zookeeper import (
    BY_CERTIFICATE,
    BY_LOGIN,
    OPEN,
    PASSWORDS,
    READABLE,
    SecuredZooKeeper,
    acls_under,
    assert_closed,
    client_section,
    equipped,
    tls_settings,
)
from rig.server import write_properties
from rig.waiting import wait_until
from rig.zookeeper import ZooKeeper

pytestmark = [pytest.mark.odradek_only, pytest.mark.full]


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    with contextlib.closing(SecuredZooKeeper(tmp_path_factory.mktemp("zookeeper"))) as shared:
        shared.start()
        yield shared


@pytest.fixture(scope="module")
def superuser(secured):
    client = secured.connect()
    yield client
    client.stop()
    client.close()


@pytest.fixture
def jaas(tmp_path):
    path = tmp_path / "jaas.conf"
    path.write_text(client_section())
    return path


@pytest.fixture
def tls_file(tmp_path):
    path = tmp_path / "zookeeper-tls.properties"
    write_properties(path, tls_settings())
    return path


@pytest.fixture
def make_secured(make_cluster, secured):
    def make(distribution, settings=None, address=None, start=True):
        cluster = make_cluster([distribution], {"zookeeper.set.acl": "true", **(settings or {})}, False, secured)
        cluster.zookeeper_connect = (address or secured.address) + cluster.chroot
        cluster.broker.settings["zookeeper.connect"] = cluster.zookeeper_connect
        if start:
            cluster.start()
        return cluster

    return make


class Front:
    """Speaks TLS with a certificate of the test's choice, in front of ZooKeeper's plain port.

    It gathers replies for a moment, so that several share one TLS record.
    """

    def __init__(self, cleanup, zookeeper, holder="broker", demands_certificate=False):
        self.port_behind = zookeeper.nodes[0].port
        self.subjects = []
        self.bytes_passed = 0
        self.is_open = True
        self._writers = []
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificates().home / f"{holder}.pem")
        context.load_verify_locations(certificates().home / "ca.crt")
        context.verify_mode = ssl.CERT_REQUIRED if demands_certificate else ssl.CERT_OPTIONAL
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0, ssl=context))
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()
        cleanup.callback(self._close)

    async def _pass_on(self, reader, writer, pause):
        with contextlib.suppress(OSError):
            while data := await asyncio.sleep(pause) or await reader.read(1 << 20):
                self.bytes_passed += len(data)
                writer.write(data)
        writer.transport.abort()

    async def _serve(self, reader, writer):
        if not self.is_open:
            writer.transport.abort()
            return
        self.subjects.append(dict(part[0] for part in (writer.get_extra_info("peercert") or {}).get("subject", ())))
        self._writers.append(writer)
        behind, onward = await asyncio.open_connection("127.0.0.1", self.port_behind)
        await asyncio.gather(self._pass_on(reader, onward, 0), self._pass_on(behind, writer, 0.005))

    def cut(self):
        for writer in self._writers:
            self._loop.call_soon_threadsafe(writer.transport.abort)

    def _close(self):
        async def finish():
            self._server.close()
            await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)

        self.is_open = False
        self.cut()
        asyncio.run_coroutine_threadsafe(finish(), self._loop).result(60)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


@pytest.fixture
def make_front(secured):
    """Outlives the brokers, if a test names it first."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **named: Front(stack, secured, *arguments, **named)


def assert_no_secret_in(text):
    assert not [secret for secret in (STORE_PASSWORD, "hunter2", *PASSWORDS.values()) if secret in text]


@pytest.mark.threads
def test_only_the_creator_may_change_a_znode_and_others_may_read_all_but_secrets(
    make_secured, secured, jaas, tls_file, cleanup
):
    tools = equipped(odradek(), jaas)
    cluster = make_secured(tools, tls_settings(), secured.tls_address)
    cluster.create_topic("by-request").write([b"a"])
    configs.alter(cluster.broker, configs.BROKER, 0, {"log.retention.ms": 1000})
    way = ("--zookeeper", cluster.zookeeper_connect, "--zk-tls-config-file", tls_file)
    tools.run("kafka-topics", *way, "--create", "--topic", "by-command", "--partitions", 1, "--replication-factor", 1)
    tools.run("kafka-configs", *way, "--alter", "--topic", "by-command", "--add-config", "retention.ms=5")
    cluster.topic("by-command").leader()

    found = assert_closed(cluster, {BY_LOGIN, BY_CERTIFICATE})
    assert {"/controller", "/odradek/brokers/0", "/config/brokers/0", "/config/topics/by-command"} < found.keys()
    anybody = ZooKeeper.connect(secured, cluster.chroot)
    cleanup.callback(anybody.close)
    cleanup.callback(anybody.stop)
    assert anybody.get("/brokers/ids/0")[0]
    with pytest.raises(NoAuthError):
        anybody.get("/config/brokers/0")
    with pytest.raises(NoAuthError):
        anybody.create("/admin/delete_topics/by-request")
    assert_no_secret_in(cluster.broker.output())
    assert "zookeeper.ssl" not in cluster.broker.output()


def test_kafka_acls_closes_what_it_creates_and_a_stranger_changes_nothing(make_secured, jaas, tls_file, secured):
    tools = equipped(odradek(), jaas)
    authorizer = {"authorizer.class.name": "kafka.security.authorizer.AclAuthorizer", "super.users": "User:ANONYMOUS"}
    cluster = make_secured(tools, tls_settings() | authorizer, secured.tls_address, start=False)
    cluster.znodes.ensure_path("/")
    way = ("--authorizer-properties", f"zookeeper.connect={cluster.zookeeper_connect}")
    grant = ("--add", "--operation", "Read", "--topic", "orders", "--allow-principal")

    tools.run("kafka-acls", *way, "--zk-tls-config-file", tls_file, *grant, "User:alice")
    cluster.start()
    plain = ("--authorizer-properties", f"zookeeper.connect={secured.address}{cluster.chroot}")
    refused = odradek().run("kafka-acls", *plain, *grant, "User:mallory", check=False)

    assert refused.returncode == 1
    closed = {BY_LOGIN, BY_CERTIFICATE, READABLE}
    assert [path for path, acl in acls_under(cluster.znodes).items() if "/kafka-acl" in path and acl != closed] == []
    listed = odradek().run("kafka-acls", "--bootstrap-server", cluster.broker.address, "--list").stdout
    assert "User:alice" in listed
    assert "User:mallory" not in listed


def test_a_login_alone_is_an_identity_and_its_section_may_have_another_name(make_secured, jaas):
    module = "org.apache.kafka.common.security.plain.PlainLoginModule"
    section = f'Mine {{\n  {module} required\n  username="kafka"\n  password="{PASSWORDS["kafka"]}";\n}};\n'
    jaas.write_text(section + client_section("mallory"), encoding="utf-8-sig", newline="\r\n")
    assert_closed(make_secured(equipped(odradek(), jaas, "-Dzookeeper.sasl.clientconfig=Mine")), {BY_LOGIN})


def test_a_certificate_alone_is_an_identity_and_may_come_from_kafka_opts(make_secured, secured, jaas, tmp_path):
    store = tmp_path / "a,b.pem"
    shutil.copy(certificates().home / "alice.pem", store)
    flags = [
        "-Dzookeeper.sasl.client=false",
        "-Dzookeeper.client.secure=true",
        f"-Dzookeeper.ssl.keyStore.location={store}",
        f"-Dzookeeper.ssl.trustStore.location={certificates().home}/truststore.p12",
        f"-Dzookeeper.ssl.trustStore.password={STORE_PASSWORD}",
    ]
    assert_closed(make_secured(equipped(odradek(), jaas, *flags), address=secured.tls_address), {BY_CERTIFICATE})


@pytest.mark.threads
def test_every_connection_logs_in_again_and_shows_a_renewed_certificate(make_front, make_secured, jaas, tmp_path):
    front = make_front()
    store = tmp_path / "store.p12"
    shutil.copy(certificates().home / "alice.p12", store)
    settings = {"zookeeper.ssl.keystore.location": store, "zookeeper.session.timeout.ms": 4000}
    cluster = make_secured(equipped(odradek(), jaas), tls_settings() | settings, front.address, start=False)
    # The chroot counts towards each watch, so that a few topics fill a connection.
    cluster.chroot += "-" * 20_000
    cluster.broker.settings["zookeeper.connect"] = front.address + cluster.chroot
    cluster.start()
    one, two = ({"version": 1, "partitions": dict.fromkeys(numbers, (0,))} for numbers in ("0", "01"))
    topics = [cluster.topic(f"topic-{number}") for number in range(28)]
    for topic in topics:
        cluster.write_znode(f"/brokers/topics/{topic.name}", one)
    topics[-1].leader()
    assert len(front.subjects) == 3, "the look before the start, the session, and one more for watches"

    shutil.copy(certificates().home / "bob.p12", store)
    front.cut()
    wait_until(lambda: [subject["commonName"] for subject in front.subjects[3:]] == ["bob", "bob"], "both to be back")
    cluster.create_topic()

    front.is_open = False
    front.cut()
    wait_until(lambda: not cluster.znodes.exists("/brokers/ids/0"), "the session to expire")
    front.is_open = True
    wait_until(lambda: cluster.znodes.exists("/controller"), "a new session")
    cluster.write_znode(f"/brokers/topics/{topics[-1].name}", two)
    topics[-1].leader(1)
    assert acls_under(cluster.znodes, "/controller") == {"/controller": {BY_LOGIN, READABLE}}


@pytest.mark.parametrize(
    ("section", "settings", "cause"),
    [
        ("", {}, "zookeeper.set.acl is true, but nothing tells ZooKeeper who this is"),
        ("", tls_settings(None), "zookeeper.set.acl is true, but nothing tells"),
        (client_section("kafka", "hunter2"), {}, "refused the login of the JAAS section Client"),
        ('Client { com.example.Mine required password="hunter2"; };', {}, "login module com.example.Mine"),
        (client_section().replace("username", "user"), {}, "lacks username or password"),
        ('Client { Mine required password="hunter2" };', {}, "jaas.conf"),
        ("", {**tls_settings(), "zookeeper.ssl.keystore.password": "hunter2"}, "alice.p12.*password"),
        ("", {**tls_settings(), "zookeeper.ssl.truststore.location": "/nowhere.jks"}, "/nowhere.jks.*No such file"),
        ("", {**tls_settings(), "zookeeper.ssl.truststore.location": None}, "its certificate is not trusted"),
        ("", {**tls_settings(), "zookeeper.ssl.cipher.suites": "TLS_MINE"}, "zookeeper.ssl.*TLS_MINE"),
        ("", {**tls_settings(), "zookeeper.ssl.crl.enable": "true"}, "cannot check whether a certificate is revoked"),
        ("", tls_settings("stranger"), "TLS handshake.*zookeeper.ssl.keystore.location"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_bad_credentials_stop_the_start(make_secured, secured, superuser, jaas, section, settings, cause):
    jaas.write_text(section or "Other { Mine required; };")
    address = secured.tls_address if settings else secured.address
    settings = {**settings, "zookeeper.connection.timeout.ms": 5000}
    cluster = make_secured(equipped(odradek(), jaas), settings, address, start=False)

    output = cluster.broker.start_and_fail()
    assert re.search(cause, output), output
    assert_no_secret_in(output)
    assert cluster.chroot[1:] not in superuser.get_children("/")


def test_another_identity_cannot_take_a_cluster_over(make_secured, jaas):
    cluster = make_secured(equipped(odradek(), jaas))
    cluster.broker.stop()
    jaas.write_text(client_section("mallory"))

    assert re.search("its ACL forbids that. Use the brokers' identity", cluster.broker.start_and_fail())


def list_root(address, tls_file, jaas=None):
    return equipped(odradek(), jaas).run(
        "zookeeper-shell", address, "-zk-tls-config-file", tls_file, "ls", "/", check=False
    )


@pytest.mark.parametrize(
    ("holder", "cause"),
    [
        ("elsewhere", "is not for 127.0.0.1"),
        ("expired", "not trusted.*expired"),
        ("stranger", "not trusted.*self-signed"),
    ],
)
def test_a_server_with_a_bad_certificate_is_told_nothing(make_front, tls_file, jaas, holder, cause):
    front = make_front(holder)
    result = list_root(front.address, tls_file, jaas)

    assert re.search(f"Cannot connect to ZooKeeper at {front.address}: .*its certificate .*{cause}", result.stderr)
    assert (result.returncode, front.bytes_passed) == (1, 0)


def test_one_bad_server_is_passed_over_and_the_host_check_can_be_turned_off(make_front, tls_file):
    bad, good = make_front("elsewhere"), make_front()
    assert "zookeeper" in list_root(f"{bad.address},{good.address}", tls_file).stdout.splitlines()[-1]

    write_properties(tls_file, {**tls_settings(None), "zookeeper.ssl.endpoint.identification.algorithm": ""})
    assert "zookeeper" in list_root(bad.address, tls_file).stdout.splitlines()[-1]


def test_tls_1_3_works_when_it_is_asked_for(make_front, tls_file):
    write_properties(tls_file, {**tls_settings(), "zookeeper.ssl.protocol": "TLSv1.3"})
    assert list_root(make_front(demands_certificate=True).address, tls_file).returncode == 0


def test_the_wrong_port_is_explained(make_secured, secured, jaas):
    impatient = {"zookeeper.connection.timeout.ms": 1000}
    plain = make_secured(equipped(odradek(), jaas), impatient, secured.tls_address, start=False)
    assert "If that is its TLS port, set zookeeper.ssl.client.enable=true" in plain.broker.start_and_fail()
    encrypted = make_secured(equipped(odradek(), jaas), impatient | tls_settings(), start=False)
    assert re.search("TLS handshake.*secureClientPort", encrypted.broker.start_and_fail())


def test_an_open_cluster_is_closed_and_opened_again(make_secured, secured, jaas, tls_file):
    tools = equipped(odradek(), jaas)
    cluster = make_secured(tools, {"zookeeper.set.acl": "false"})
    cluster.create_topic()
    assert set().union(*acls_under(cluster.znodes).values()) == {OPEN}

    def migrate(distribution, wanted, connect=cluster.zookeeper_connect):
        flags = ("--zookeeper.acl", wanted, f"--zookeeper.connect={connect}", "--enable.path.check")
        return distribution.run("zookeeper-security-migration", *flags, check=False)

    assert "needs the identity that the brokers have" in migrate(odradek(), "secure").stderr
    assert "takes secure or unsecure" in migrate(tools, "closed").stderr
    assert "Nothing was changed" in migrate(tools, "secure", secured.address).stderr
    assert acls_under(cluster.znodes)["/"] == {OPEN}

    report = migrate(tools, "secure").stdout
    found = assert_closed(cluster, {BY_LOGIN})
    assert report == f"{len(found) - len(['/consumers'])} znodes are now secure.\n"
    cluster.create_topic().write([b"a"])

    jaas.write_text(client_section("mallory"))
    assert "Cannot set the ACL of / in ZooKeeper: its ACL forbids" in migrate(tools, "unsecure").stderr
    jaas.write_text(client_section())
    assert migrate(tools, "unsecure").returncode == 0
    assert set().union(*acls_under(cluster.znodes).values()) == {OPEN}


def test_kafka_and_its_migration_tool_give_the_same_acls(make_secured, secured, kafka, jaas, tls_file):
    owners = {BY_LOGIN, BY_CERTIFICATE}
    cluster = make_secured(equipped(kafka, jaas), tls_settings(), secured.tls_address)
    cluster.create_topic()
    configs.alter(cluster.broker, configs.BROKER, 0, {"log.retention.ms": 1000})
    assert_closed(cluster, owners)

    def migrate(distribution, wanted):
        way = ("--zookeeper.connect", cluster.zookeeper_connect, "--zk-tls-config-file", tls_file)
        equipped(distribution, jaas).run("zookeeper-security-migration", "--zookeeper.acl", wanted, *way)

    migrate(odradek(), "unsecure")
    migrate(odradek(), "secure")
    ours = assert_closed(cluster, owners)
    migrate(kafka, "secure")
    assert ours.items() <= acls_under(cluster.znodes).items()


def test_a_kerberos_login_gives_the_identity_that_kafka_has(cleanup, make_cluster, kafka, jaas, tmp_path):
    kdc = Kdc(tmp_path / "kdc")
    cleanup.callback(kdc.close)
    kdc.start()
    realm = f"-Djava.security.krb5.conf={kdc.config}"
    zookeeper = SecuredZooKeeper(tmp_path, kdc.jaas("zookeeper/localhost"))
    cleanup.callback(zookeeper.close)
    zookeeper.node.jvm_flags.append(realm)
    zookeeper.start()
    jaas.write_text(f"Client {{ {kdc.jaas(BROKER_PRINCIPAL)} }};")
    owner = f"sasl:{BROKER_PRINCIPAL}@{REALM}:31"

    cluster = make_cluster([equipped(kafka, jaas, realm)], {"zookeeper.set.acl": "true"}, zookeeper=zookeeper)
    cluster.broker.swap(equipped(odradek(), jaas, realm))
    zookeeper.kill()
    zookeeper.start()
    wait_until(lambda: cluster.znodes.connected, "the test's own client to be back")
    cluster.create_topic().write([b"a"])
    assert_closed(cluster, {owner})

    def read_secrets(*flags, address=zookeeper.address):
        tools = equipped(odradek(), jaas, realm, *flags)
        way = ("-zk-tls-config-file", tmp_path / "tls.properties") if address == zookeeper.tls_address else ()
        return tools.run("zookeeper-shell", address + cluster.chroot, *way, "ls", "/config/users", check=False)

    write_properties(tmp_path / "tls.properties", tls_settings())
    assert read_secrets(address=zookeeper.tls_address).returncode == 0
    assert read_secrets(f"-Dzookeeper.server.principal=zookeeper/localhost@{REALM}").returncode == 0
    assert read_secrets("-Dzookeeper.sasl.client=false").returncode == 1
    assert "not found in Kerberos database" in read_secrets("-Dzookeeper.sasl.client.username=other").stderr


def test_the_script_leaves_apt_as_it_was(tmp_path):
    def state():
        files = [path for root in ("/etc/apt", "/var/lib/apt/lists") for path in Path(root).rglob("*")]
        return {path: path.lstat().st_mtime_ns for path in files}

    equipped(odradek())  # installs any missing package
    before = state()
    run(CHECKOUT / "bin/build-zookeeper-client", tmp_path / "a folder")

    assert os.listdir(tmp_path / "a folder") == ["libzookeeper_mt.so.2"]
    assert state() == before
