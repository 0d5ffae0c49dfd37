"""One broker with a TLS listener of each kind, and what clients and commands get from them."""

import contextlib
import os
import ssl
from pathlib import Path

import confluent_kafka
import pytest

from rig import configs
from rig.certificates import KEY_PASSWORD, STORE_PASSWORD, certificates
from rig.cluster import Cluster
from rig.commands import launch, next_line
from rig.connection import Connection
from rig.distributions import run
from rig.records import batch, read_records
from rig.server import write_properties
from rig.tls import add_listeners, greet, is_shown, secure, session_of
from rig.topic import fetch_request, produce_request
from rig.waiting import wait_until

ANYONE = {"ssl.client.auth": "none"}
OLD_SUITE = "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"
RULES = r"RULE:^CN=(alice),O=(\\w+)$/$1@$2/U, RULE:^CN=b(.*?),.*$/\\/B$1/L"


def file_of(name):
    return certificates().home / name


def inline(name):
    """As people paste it: the line breaks are lost when the file is read."""
    return file_of(name).read_text().strip().replace("\n", " \\\n  ")


@pytest.fixture(scope="module")
def ports():
    return {}


@pytest.fixture(scope="module")
def chains(tmp_path_factory):
    """middle.crt is an authority under the usual one. chain.pem is a key store with a certificate from it."""
    folder = tmp_path_factory.mktemp("chains")
    middle = sign(file_of("bob.key"), "/CN=middle", folder / "middle.crt")
    by_middle = ("-CA", middle, "-CAkey", file_of("bob.key"), "-addext", "subjectAltName=IP:127.0.0.1")
    leaf = sign(file_of("alice.key"), "/CN=leaf", folder / "leaf.crt", *by_middle)
    (folder / "chain.pem").write_text(file_of("alice.key").read_text() + leaf.read_text() + middle.read_text())
    return folder


def sign(key, subject, path, *options):
    signer = () if "-CA" in options else ("-CA", file_of("ca.crt"), "-CAkey", file_of("ca.key"))
    run("openssl", "req", "-x509", "-utf8", "-key", key, *signer, "-subj", subject, "-out", path, *options)
    return path


@pytest.fixture(scope="module")
def shared(tmp_path_factory, zookeeper, subject, ports, chains):
    stores = certificates()
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"), zookeeper, [subject])) as cluster:
        broker = secure(cluster, {"group.initial.rebalance.delay.ms": 0, "offsets.topic.num.partitions": 1}).broker
        pkcs12 = {"ssl.key.password": STORE_PASSWORD, "ssl.keystore.location": file_of("broker.p12")}
        listeners = {
            "OPTIONAL": {"ssl.client.auth": "requested"},
            "PKCS12": pkcs12 | {"ssl.keystore.type": "PKCS12", "ssl.truststore.location": file_of("truststore.p12")},
            "JAVA8": pkcs12 | {"ssl.keystore.location": file_of("broker-java8.p12")},
            "CHAINED": {"ssl.keystore.type": "PEM", "ssl.keystore.location": chains / "chain.pem"},
            "MAPPED": {"ssl.principal.mapping.rules": RULES},
            "NARROW": {"ssl.enabled.protocols": "TLSv1.2,TLSv1.1", "ssl.cipher.suites": OLD_SUITE},
            "NEWEST": {"ssl.enabled.protocols": "TLSv1.3"},
            **{holder.upper(): stores.key_store(holder) | ANYONE for holder in ("elsewhere", "expired", "stranger")},
        }
        ports |= add_listeners(broker, listeners) | {"SSL": broker.port, "PLAINTEXT": broker.reserve_port()}
        broker.settings["listeners"] += f",PLAINTEXT://127.0.0.1:{ports['PLAINTEXT']}"
        cluster.start()
        configs.alter(broker, configs.LOGGER, broker.id, {"kafka.network.SocketServer": "DEBUG"})
        yield cluster


@pytest.fixture
def cluster(watch, shared):
    return watch(shared)


@pytest.fixture(scope="module")
def written(shared):
    topic = shared.create_topic()
    topic.write([b"one"])
    return topic


def peer_of(connection):
    return "{}:{}".format(*connection.socket.getsockname())


def assert_known_as(cluster, connection, principal):
    if cluster.broker.distribution.is_odradek:
        assert f"{peer_of(connection)} has connected with TLS as {principal} (kafka." in cluster.broker.output()


def assert_logged(cluster, text):
    if cluster.broker.distribution.is_odradek:
        cluster.broker.wait_for_output(text)


@pytest.mark.parametrize("listener", ["SSL", "PKCS12", "JAVA8"])
def test_each_kind_of_store_serves_and_names_the_client(cluster, ports, listener):
    with greet(ports[listener], certificates().context("alice")) as connection:
        assert is_shown("broker", connection)
        assert session_of(connection).version() == "TLSv1.3"
        assert_known_as(cluster, connection, "User:CN=alice,O=Odradek")


@pytest.mark.parametrize(
    ("holder", "cause"),
    [(None, "peer did not return a certificate"), ("expired", "has expired"), ("stranger", "self-signed certificate")],
)
def test_a_client_without_a_good_certificate_is_refused(cluster, ports, holder, cause):
    with pytest.raises(ssl.SSLError, match="ALERT"):
        greet(ports["SSL"], certificates().context(holder))
    assert_logged(cluster, cause)


def test_a_requested_certificate_may_be_missing_but_not_bad(cluster, ports):
    for holder, principal in ((None, "User:ANONYMOUS"), ("bob", "User:CN=bob,O=Odradek")):
        with greet(ports["OPTIONAL"], certificates().context(holder)) as connection:
            assert_known_as(cluster, connection, principal)
    with pytest.raises(ssl.SSLError, match="ALERT"):
        greet(ports["OPTIONAL"], certificates().context("expired"))


@pytest.mark.odradek_only
def test_the_first_rule_that_matches_names_the_user(cluster, ports):
    for holder, principal in (("alice", "User:ALICE@ODRADEK"), ("bob", "User:/bob")):
        with greet(ports["MAPPED"], certificates().context(holder)) as connection:
            assert_known_as(cluster, connection, principal)
    with pytest.raises((ConnectionError, ssl.SSLError)):
        greet(ports["MAPPED"], issue(cluster.home, "/CN=carol"))
    assert_logged(cluster, "no rule in ssl.principal.mapping.rules applies to CN=carol")


def issue(folder, subject, *options):
    """A client's context with a certificate for that subject, which is also left in issued.pem."""
    pem = sign(file_of("alice.key"), subject, folder / "issued.pem", *options)
    context = certificates().context()
    context.set_ciphers("DEFAULT:@SECLEVEL=0")
    context.load_cert_chain(pem, file_of("alice.key"))
    return context


JAVA_NAMES = {
    "/C=DE/ST=ZH/L=Zürich/street=Main": "STREET=Main,L=Zürich,ST=ZH,C=DE",
    "/O=A, B/OU=x=y/CN=a#b": r"CN=a\#b,OU=x\=y,O=A\, B",
    "/DC=org/DC=example/CN=Al+UID=7": "CN=Al+UID=7,DC=example,DC=org",
    "/emailAddress=a@b/serialNumber=1/title=Dr": "2.5.4.12=#0c024472,2.5.4.5=#130131,1.2.840.113549.1.9.1=#1603614062",
    '/CN=  <a>;"b"\\\\\\+  ': r"CN=\ \ \<a\>\;\"b\"\\\+\ \ ",
}


@pytest.mark.odradek_only
@pytest.mark.parametrize("name", JAVA_NAMES)
def test_a_subject_is_spelt_as_java_spells_it(cluster, ports, tmp_path, name):
    with greet(ports["SSL"], issue(tmp_path, name)) as connection:
        assert_known_as(cluster, connection, f"User:{JAVA_NAMES[name]}")


@pytest.mark.full
def test_those_spellings_are_javas(tmp_path):
    (tmp_path / "Name.java").write_text("""
        import java.security.cert.*;
        class Name { public static void main(String[] files) throws Exception {
            var read = CertificateFactory.getInstance("X.509").generateCertificate(System.in);
            System.out.write(((X509Certificate) read).getSubjectX500Principal().getName().getBytes("UTF-8"));
            System.out.flush();
        }}""")
    for name, spelling in JAVA_NAMES.items():
        issue(tmp_path, name)
        assert run("java", tmp_path / "Name.java", feed=(tmp_path / "issued.pem").read_text()).stdout == spelling


def test_a_private_authority_may_still_sign_with_sha1(cluster, ports, tmp_path):
    with greet(ports["SSL"], issue(tmp_path, "/CN=old", "-sha1")) as connection:
        assert_known_as(cluster, connection, "User:CN=old")


def test_only_the_chosen_protocols_and_suites_are_offered(cluster, ports):
    context = certificates().context("alice")
    with greet(ports["NARROW"], context) as connection:
        assert session_of(connection).cipher()[:2] == ("ECDHE-RSA-AES128-GCM-SHA256", "TLSv1.2")
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises(ssl.SSLError, match="PROTOCOL_VERSION"):
        greet(ports["NEWEST"], context)
    context.set_ciphers("ECDHE-RSA-AES256-GCM-SHA384")
    with pytest.raises(ssl.SSLError, match="HANDSHAKE_FAILURE"):
        greet(ports["NARROW"], context)
    assert_logged(cluster, "no shared cipher")
    assert_logged(cluster, "The protocol TLSv1.1 is not offered")


def test_plain_text_to_tls_and_the_reverse_are_explained_in_the_log(cluster, ports):
    with Connection(ports["SSL"]) as plain:
        plain.send("ApiVersions", 0)
        assert plain.socket.recv(100)[:2] == b"\x15\x03"
        assert_logged(cluster, f"{peer_of(plain)}: it speaks plain text, not TLS")
    with pytest.raises((ConnectionError, ssl.SSLError)):
        greet(ports["PLAINTEXT"], certificates().context())
    assert_logged(cluster, "seems to speak TLS, and this listener does not")


def test_a_record_that_was_tampered_with_ends_the_connection(cluster):
    with greet(cluster.broker.port, certificates().context("alice")) as connection:
        os.write(connection.socket.fileno(), b"\x17\x03\x03\x00\x20" + bytes(32))
        assert connection.is_closed_by_broker()
        assert_logged(cluster, f"{peer_of(connection)}: TLS failed")


@pytest.mark.threads
def test_pipelined_writes_of_every_size_come_back_whole(cluster):
    topic = cluster.create_topic()
    values = [os.urandom(size) for size in [1, 16_300, 16_384, 70, 900_000, 245_760, 3] * 3 + [5] * 200]
    with cluster.broker.connect() as connection:
        requests = [connection.encode("Produce", 9, **produce_request(topic.name, batch([each]))) for each in values]
        connection.socket.sendall(b"".join(requests))
        offsets = [connection.receive().responses[0].partition_responses[0].base_offset for _ in values]
    assert offsets == list(range(len(values)))
    assert topic.values() == values


@pytest.mark.threads
def test_a_request_that_came_behind_a_waiting_fetch_is_answered_after_it(cluster):
    topic = cluster.create_topic()
    with cluster.broker.connect() as connection:
        fetch = connection.encode("Fetch", 11, **fetch_request(topic.name, max_wait_ms=50_000, min_bytes=1))
        connection.socket.sendall(fetch + b"".join(connection.encode("ApiVersions", 0) for _ in range(500)))
        topic.write([b"wake"])
        assert [record.value for record in read_records(connection.receive().responses[0].partitions[0].records)] == [
            b"wake"
        ]
        assert all(connection.receive().api_keys for _ in range(500))


def is_open_at_broker(port, client_port):
    lines = [line.split() for name in ("tcp", "tcp6") for line in Path("/proc/net", name).read_text().splitlines()]
    ends = (f":{port:04X}", f":{client_port:04X}")
    return any(
        local.endswith(ends[0]) and peer.endswith(ends[1]) and state in ("01", "08")
        for _, local, peer, state, *_ in lines
    )


@pytest.mark.odradek_only
@pytest.mark.threads
def test_hanging_up_ends_a_waiting_fetch(cluster):
    topic = cluster.create_topic()
    with cluster.broker.connect() as connection:
        client_port = connection.socket.getsockname()[1]
        connection.send("Fetch", 11, **fetch_request(topic.name, max_wait_ms=600_000, min_bytes=1))
        assert is_open_at_broker(cluster.broker.port, client_port)
    wait_until(lambda: not is_open_at_broker(cluster.broker.port, client_port), "the broker to close its end")


def test_librdkafka_writes_and_reads(cluster):
    topic = cluster.create_topic()
    settings = {"bootstrap.servers": cluster.bootstrap, **certificates().librdkafka_settings("bob")}
    values = [os.urandom(1000) for _ in range(3000)]
    producer = confluent_kafka.Producer(settings)
    for value in values:
        producer.produce(topic.name, value)
    assert producer.flush(60) == 0
    with contextlib.closing(confluent_kafka.Consumer({**settings, "group.id": topic.name})) as consumer:
        consumer.assign([confluent_kafka.TopicPartition(topic.name, 0, 0)])
        assert [message.value() for message in consumer.consume(len(values), 60)] == values


@pytest.fixture
def client_file(tmp_path):
    def write(settings):
        write_properties(tmp_path / "client.properties", settings)
        return tmp_path / "client.properties"

    return write


def run_console_clients(tools, address, topic, properties):
    common = ("--bootstrap-server", address, "--topic", topic.name)
    tools.run("kafka-console-producer", *common, "--producer.config", properties, feed="one\ntwo\n")
    reading = ("--consumer.config", properties, "--from-beginning", "--max-messages", 2)
    assert tools.run("kafka-console-consumer", *common, *reading).stdout == "one\ntwo\n"


@pytest.mark.full
@pytest.mark.parametrize("listener", ["SSL", "NARROW"])
def test_javas_clients_write_and_read(cluster, ports, kafka, client_file, listener):
    properties = client_file(certificates().client_settings("alice"))
    run_console_clients(kafka, f"127.0.0.1:{ports[listener]}", cluster.create_topic(), properties)


def test_the_console_clients_take_javas_stores(cluster, subject, client_file):
    properties = client_file(certificates().client_settings("alice"))
    run_console_clients(subject, cluster.bootstrap, cluster.create_topic(), properties)


@pytest.mark.odradek_only
def test_the_console_clients_take_librdkafkas_own_settings(cluster, subject, client_file):
    properties = client_file(certificates().librdkafka_settings("alice"))
    run_console_clients(subject, cluster.bootstrap, cluster.create_topic(), properties)


@pytest.mark.odradek_only
def test_the_console_clients_show_a_whole_chain_and_trust_an_intermediate(cluster, ports, subject, client_file, chains):
    pem = {"security.protocol": "SSL", "ssl.keystore.type": "PEM", "ssl.truststore.type": "PEM"}
    stores = {"ssl.keystore.location": chains / "chain.pem", "ssl.truststore.location": chains / "middle.crt"}
    run_console_clients(subject, f"127.0.0.1:{ports['CHAINED']}", cluster.create_topic(), client_file(pem | stores))


@pytest.mark.odradek_only
@pytest.mark.parametrize(
    "line",
    [
        "kafka-broker-api-versions --command-config {file}",
        "kafka-cluster cluster-id --config {file}",
        "kafka-configs --command-config {file} --entity-type brokers --entity-name 0 --describe --all",
        "kafka-consumer-groups --command-config {file} --list",
        "kafka-get-offsets --command-config {file} --topic {topic}",
        "kafka-leader-election --admin.config {file} --election-type preferred --all-topic-partitions",
        "kafka-log-dirs --command-config {file} --describe",
        "kafka-reassign-partitions --command-config {file} --list",
        "kafka-transactions --command-config {file} list",
        "kafka-consumer-perf-test --consumer.config {file} --topic {topic} --messages 1",
    ],
    ids=lambda line: line.split()[0],
)
def test_each_command_speaks_tls_and_shows_no_password(cluster, subject, client_file, written, line):
    name, *words = line.format(file=client_file(certificates().client_settings("alice")), topic=written.name).split()
    words.insert(
        next(at for at, word in enumerate(words) if word.startswith("--")), f"--bootstrap-server={cluster.bootstrap}"
    )
    result = subject.run(name, *words)
    assert result.stderr == ""
    assert not any(secret in result.stdout + cluster.broker.output() for secret in (STORE_PASSWORD, KEY_PASSWORD))


@pytest.mark.odradek_only
def test_replicas_are_verified_over_tls(cluster, client_file, written, cleanup):
    client = (
        "--bootstrap-server",
        cluster.bootstrap,
        "--command-config",
        client_file(certificates().client_settings("alice")),
    )
    reading = ("--topics-include", written.name, "--time", -2, "--report-interval-ms", 50, "--max-wait-ms", 50)
    process = launch(cleanup, "kafka-replica-verification", *client, *reading)
    assert b"is started" in next_line(process.stdout)
    assert b"max lag is 0 for partition" in next_line(process.stdout)


@pytest.mark.odradek_only
def test_the_commands_that_measure_writes_speak_tls(cluster, subject, client_file):
    topic, properties = cluster.create_topic(), client_file(certificates().client_settings("alice"))
    load = ("--topic", topic.name, "--num-records", 5, "--record-size", 9, "--throughput", -1)
    client = ("--producer.config", properties, "--producer-props", f"bootstrap.servers={cluster.bootstrap}")
    subject.run("kafka-producer-perf-test", *load, *client)
    subject.run("kafka-e2e-latency", cluster.bootstrap, topic.name, 3, "all", 9, properties)
    assert len(topic.values()) == 8


@pytest.mark.odradek_only
@pytest.mark.parametrize(
    ("listener", "change", "cause"),
    [
        ("ELSEWHERE", {}, "IP address mismatch"),
        ("SSL", {}, "certificate required"),
        ("SSL", {"ssl.truststore.password": "not-the-secret"}, "the store's password is wrong"),
        pytest.param("SSL", {"security.protocol": None}, "speaks TLS, and was sent plain", marks=pytest.mark.full),
    ],
)
def test_a_console_client_ends_when_it_is_refused(cluster, ports, subject, client_file, listener, change, cause):
    properties = client_file(certificates().client_settings() | change)
    arguments = (
        "--bootstrap-server",
        f"127.0.0.1:{ports[listener]}",
        "--topic",
        "any",
        "--producer.config",
        properties,
    )
    result = subject.run("kafka-console-producer", *arguments, feed="one\n", check=False)
    assert result.returncode == 1
    assert cause in result.stderr
    assert "not-the-secret" not in result.stderr


@pytest.mark.odradek_only
def test_librdkafka_checks_each_broker_that_it_goes_on_to(cluster, ports, subject, client_file):
    """The command's own first look is at the first address only."""
    servers = f"127.0.0.1:{cluster.broker.reserve_port()},127.0.0.1:{ports['ELSEWHERE']}"
    settings = certificates().client_settings() | {"max.block.ms": 1500}

    def send(properties):
        arguments = ("--bootstrap-server", servers, "--topic", cluster.create_topic().name)
        return subject.run(
            "kafka-console-producer", *arguments, "--producer.config", properties, feed="1\n", check=False
        )

    assert "certificate verify failed" in send(client_file(settings)).stderr
    unchecked = {"ssl.endpoint.identification.algorithm": "", "max.block.ms": 60_000}
    assert send(client_file(settings | unchecked)).returncode == 0


def list_topics(subject, port, properties, host="127.0.0.1"):
    arguments = ("--bootstrap-server", f"{host}:{port}", "--command-config", properties, "--list")
    return subject.run("kafka-topics", *arguments, check=False)


@pytest.mark.odradek_only
def test_commands_take_pem_in_files_and_inline(cluster, ports, subject, client_file, tmp_path):
    topic = cluster.create_topic()
    sealed = tmp_path / "sealed.pem"
    sealing = ("-topk8", "-v1", "PBE-MD5-DES", "-provider", "legacy", "-provider", "default")
    key = run("openssl", "pkcs8", *sealing, "-in", file_of("alice.key"), "-passout", f"pass:{KEY_PASSWORD}").stdout
    sealed.write_text("\ufeff" + key + file_of("alice.crt").read_text(), newline="\r\n")
    pem = {"security.protocol": "ssl", "ssl.keystore.type": "PEM", "ssl.truststore.type": "PEM"}
    in_files = {
        "ssl.keystore.location": sealed,
        "ssl.key.password": KEY_PASSWORD,
        "ssl.truststore.location": file_of("ca.crt"),
    }
    pasted = {
        "ssl.keystore.key": inline("alice.key"),
        "ssl.keystore.certificate.chain": inline("alice.crt"),
        "ssl.truststore.certificates": inline("ca.crt"),
    }
    for settings in (in_files, pasted):
        result = list_topics(subject, ports["SSL"], client_file(pem | settings), "localhost")
        assert (result.returncode, result.stderr) == (0, "")
        assert topic.name in result.stdout.split()


@pytest.mark.odradek_only
@pytest.mark.parametrize(
    ("listener", "holder", "change"),
    [
        ("ELSEWHERE", None, {"ssl.endpoint.identification.algorithm": ""}),
        ("OPTIONAL", "stranger", {}),  # it is not shown, since the broker names the authorities that it trusts
        ("NARROW", "alice", {"ssl.protocol": "TLSv1.2"}),
        ("STRANGER", None, {"ssl.truststore.location": "stranger.p12"}),
    ],
)
def test_a_command_connects_where_java_would(cluster, ports, subject, client_file, listener, holder, change):
    change = {name: file_of(value) if name.endswith("location") else value for name, value in change.items()}
    result = list_topics(subject, ports[listener], client_file(certificates().client_settings(holder) | change))
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.odradek_only
@pytest.mark.parametrize(
    ("listener", "holder", "change", "cause"),
    [
        ("ELSEWHERE", None, {}, "its certificate is refused: IP address mismatch"),
        ("EXPIRED", None, {}, "its certificate is refused: certificate has expired"),
        ("STRANGER", None, {}, "self-signed certificate. Check that the trust store"),
        ("SSL", None, {}, "certificate required. Give a valid certificate"),
        ("SSL", "expired", {}, "certificate expired"),
        ("SSL", "alice", {"security.protocol": None}, "speaks TLS, and was sent plain text"),
        ("SSL", "alice", {"ssl.truststore.location": None, "ssl.truststore.password": None}, "certificate is refused"),
        ("NEWEST", "alice", {"ssl.protocol": "TLSv1.2"}, "a protocol in common"),
        pytest.param("PLAINTEXT", None, {}, "as a listener without TLS does", marks=pytest.mark.full),
    ],
)
def test_a_command_says_why_it_cannot_connect(cluster, ports, subject, client_file, listener, holder, change, cause):
    result = list_topics(subject, ports[listener], client_file(certificates().client_settings(holder) | change))
    assert result.returncode == 1
    assert cause in result.stdout + result.stderr
