"""Real clients connect by each mechanism that they have, with and without TLS, and what is wrong is refused.

Only alice may use topics, so a client that writes and reads has been taken for the right user.
"""

import contextlib
import functools
import os
import re
import signal
import subprocess
from dataclasses import dataclass

import pytest

from e2e.clients.drivers import Consumer, java, stored
from rig import acls, oauth, sasl, tokens
from rig.certificates import certificates
from rig.cluster import Cluster
from rig.connection import Connection
from rig.kerberos import REALM
from rig.server import write_properties
from rig.tls import for_listener
from rig.waiting import wait_until

pytestmark = pytest.mark.full

PASSWORDS = tuple(sasl.MECHANISMS)
MECHANISMS = {
    "java-0.10.2": (*PASSWORDS, "GSSAPI"),
    "java-2.8": (*PASSWORDS, "GSSAPI", "token"),
    "java-3.9": (*PASSWORDS, "GSSAPI", "OAUTHBEARER", "token"),
    "java-4.1": (*PASSWORDS, "GSSAPI", "OAUTHBEARER", "token"),
    "kcat": (*PASSWORDS, "GSSAPI"),
    "confluent-kafka": (*PASSWORDS, "OAUTHBEARER"),
    "sarama": (*PASSWORDS, "GSSAPI", "OAUTHBEARER"),
    "franz-go": (*PASSWORDS, "GSSAPI", "OAUTHBEARER", "token"),
    "kafka-go": PASSWORDS,
}
JAVA_RELEASES = {"java-0.10.2": "0.10.2.2", "java-2.8": "2.8.2", "java-3.9": "3.9.1", "java-4.1": "4.1.1"}
# Java 0.10.2 cannot be told of a refusal, and tries again for ever.
TOLD_OF_REFUSALS = [name for name in MECHANISMS if name != "java-0.10.2"]

# The certificate that a broker shows, and a pattern for how each client words its refusal.
FAULTY_BROKERS = {
    "expired": "expired|validity check failed|certificate verify failed",
    "stranger": "unable to find valid certification path|unknown authority|certificate verify failed",
    "elsewhere": "No subject alternative DNS name|valid for elsewhere.test|certificate verify failed",
}
VALUE = b"hello"


@dataclass
class Login:
    """The settings for one way in, by Java's names and by librdkafka's, which the Go driver reads too."""

    listener: str
    java: dict[str, object]
    native: dict[str, object]


class Scene:
    def __init__(self, cluster, kdc, issuer):
        self.cluster, self.kdc, self.issuer = cluster, kdc, issuer
        self.ports = {}

    def start(self):
        broker, stores = self.cluster.broker, certificates()
        for name in ("SASL_PLAINTEXT", "SASL_SSL"):
            self.ports[name] = broker.add_listener(name, name)
            broker.settings |= sasl.listener_settings(name, PASSWORDS) | self.kdc.listener_settings(name)
            broker.settings |= self.issuer.listener_settings(name)
            broker.settings |= for_listener(name, {"sasl.enabled.mechanisms": ",".join(MECHANISMS["sarama"])})
        for holder in ("broker", *FAULTY_BROKERS):
            self.ports[holder] = broker.add_listener(holder.upper(), "SSL")
            broker.settings |= for_listener(holder, stores.key_store(holder) | {"ssl.client.auth": "required"})
        broker.settings |= stores.broker_settings() | tokens.SECRET_SETTINGS
        broker.settings |= {
            "ssl.principal.mapping.rules": "RULE:^CN=(.*),O=Odradek$/$1/",
            "authorizer.class.name": acls.AUTHORIZER,
            "super.users": "User:ANONYMOUS",
        }
        self.cluster.start()
        for mechanism in sasl.SCRAM_HASHES:
            keys = sasl.ScramKeys(mechanism, sasl.password_of("alice"))
            broker.call("AlterUserScramCredentials", upsertions=[keys.as_upsertion("alice")])
        for kind in (acls.Resource.TOPIC, acls.Resource.GROUP):
            acls.grant(self.cluster, acls.Acl(acls.Operation.ALL, kind, "*"))

    def by_password(self, mechanism, password=None):
        return sasl.client_settings("alice", mechanism, password), sasl.librdkafka_settings(
            "alice", mechanism, password
        )

    def by_kerberos(self):
        return self.kdc.client_settings("alice"), {
            "sasl.mechanism": "GSSAPI",
            "sasl.kerberos.service.name": "kafka",
            "sasl.kerberos.principal": f"alice@{REALM}",
            "sasl.kerberos.keytab": self.kdc.keytab("alice"),
        }

    def by_oauth(self):
        return self.issuer.client_settings("alice"), {
            "sasl.mechanism": "OAUTHBEARER",
            "sasl.oauthbearer.method": "oidc",
            "sasl.oauthbearer.client.id": "alice",
            "sasl.oauthbearer.client.secret": sasl.password_of("alice"),
            "sasl.oauthbearer.token.endpoint.url": f"{self.issuer.url}/token",
            "sasl.oauthbearer.config": oauth.signed(oauth.claims_of("alice")),
        }

    def by_token(self):
        with Connection(self.ports["SASL_PLAINTEXT"]) as connection:
            sasl.log_in(connection, "alice")
            token = tokens.create(connection)
        secret = sasl.to_base64(token.hmac)
        native = sasl.librdkafka_settings(token.token_id, "SCRAM-SHA-256", secret) | {"tokenauth": "true"}
        return tokens.client_settings(token.token_id, secret), native

    def with_sasl(self, protocol, settings):
        (for_java, native), stores, chosen = settings, certificates(), {"security.protocol": protocol}
        return Login(protocol, stores.trust_store() | for_java | chosen, stores.librdkafka_settings() | native | chosen)

    def with_certificate(self, holder, shown_by_broker="broker"):
        stores = certificates()
        return Login(shown_by_broker, stores.client_settings(holder), stores.librdkafka_settings(holder))

    def server(self, login):
        return f"localhost:{self.ports[login.listener]}"


@pytest.fixture(scope="module")
def shared_scene(tmp_path_factory, zookeeper, subject, kdc):
    with (
        contextlib.closing(oauth.Issuer()) as issuer,
        contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"), zookeeper, [kdc.known_to(subject)])) as cluster,
    ):
        scene = Scene(cluster, kdc, issuer)
        scene.start()
        yield scene


@pytest.fixture
def scene(shared_scene, watch):
    watch(shared_scene.cluster)
    return shared_scene


class JavaLogins:
    """One JVM, which makes a new producer and consumer for each attempt."""

    def __init__(self, release, scene, folder):
        self.scene, self.file = scene, folder / "client.properties"
        program, *arguments = java(release, "Logins")(folder)
        allowed = f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={scene.issuer.url}/token"
        command = [program, scene.kdc.jvm_flag, allowed, *arguments]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def close(self):
        with self.process:
            self.process.kill()

    def echo(self, login, topic):
        write_properties(self.file, login.java | {"bootstrap.servers": self.scene.server(login)})
        print(self.file, topic.name, VALUE.decode(), file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip().encode()

    def expect_refusal(self, login, topic, pattern):
        assert re.search(f"AuthenticationException.*({pattern})", self.echo(login, topic).decode())


class NativeLogins:
    """A process of the driver for each attempt."""

    def __init__(self, driver, scene, folder):
        self.scene, self.file, self.log = scene, folder / "client.properties", folder / "driver.log"
        environment = {**scene.kdc.environment, "DRIVER_SETTINGS": self.file}
        self.command = ["env", *(f"{name}={value}" for name, value in environment.items()), *driver.command]

    @contextlib.contextmanager
    def producer(self, login, topic):
        write_properties(self.file, login.native)
        command = [*self.command, "produce", self.scene.server(login), topic.name, "none"]
        with (
            self.log.open("w") as log,
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, text=True, start_new_session=True) as process,
        ):
            try:
                process.stdin.write(f"00 {VALUE.hex()}\n")
                process.stdin.close()
                yield process
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                print(self.log.read_text()[:4000])

    def echo(self, login, topic):
        with self.producer(login, topic) as producer:
            assert producer.wait(60) == 0
        with contextlib.closing(Consumer([*self.command, "consume", self.scene.server(login), topic.name])) as consumer:
            consumer.wait_for(1)
            return consumer.finish()[0].value

    def expect_refusal(self, login, topic, pattern):
        """Most of them go on trying."""
        with self.producer(login, topic):
            wait_until(lambda: re.search(pattern, self.log.read_text()), f"the client to say {pattern!r}")


@pytest.fixture(scope="module")
def clients(shared_scene, drivers, tmp_path_factory):
    with contextlib.ExitStack() as cleanup:

        @functools.cache
        def client(name):
            folder = tmp_path_factory.mktemp(name)
            if name in JAVA_RELEASES:
                return cleanup.enter_context(contextlib.closing(JavaLogins(JAVA_RELEASES[name], shared_scene, folder)))
            return NativeLogins(drivers(name), shared_scene, folder)

        yield client


@pytest.fixture
def topic(scene):
    return scene.cluster.create_topic(partitions=2)


@pytest.mark.parametrize("protocol", ["SASL_PLAINTEXT", "SASL_SSL"])
@pytest.mark.parametrize(("name", "mechanism"), [(name, each) for name in MECHANISMS for each in MECHANISMS[name]])
def test_a_client_logs_in(scene, clients, topic, name, mechanism, protocol):
    ways = {"GSSAPI": scene.by_kerberos, "OAUTHBEARER": scene.by_oauth, "token": scene.by_token}
    settings = ways[mechanism]() if mechanism in ways else scene.by_password(mechanism)

    assert clients(name).echo(scene.with_sasl(protocol, settings), topic) == VALUE


@pytest.mark.parametrize("name", MECHANISMS)
def test_a_client_is_known_by_its_certificate(scene, clients, topic, name):
    assert clients(name).echo(scene.with_certificate("alice"), topic) == VALUE


@pytest.mark.parametrize("mechanism", PASSWORDS)
@pytest.mark.parametrize("name", TOLD_OF_REFUSALS)
def test_a_wrong_password_is_refused(scene, clients, topic, name, mechanism):
    login = scene.with_sasl("SASL_SSL", scene.by_password(mechanism, "wrong"))

    clients(name).expect_refusal(login, topic, "Authentication [Ff]ailed")

    assert not stored(topic)


@pytest.mark.parametrize("holder", ["expired", "stranger"])
@pytest.mark.parametrize("name", TOLD_OF_REFUSALS)
def test_a_clients_faulty_certificate_is_refused(scene, clients, topic, name, holder):
    alerts = "(?i:certificate.(expired|required|unknown)|(bad|expired|unknown).certificate|unknown.ca)"

    clients(name).expect_refusal(scene.with_certificate(holder), topic, alerts)

    assert not stored(topic)


@pytest.mark.parametrize("holder", FAULTY_BROKERS)
@pytest.mark.parametrize("name", TOLD_OF_REFUSALS)
def test_a_client_refuses_a_brokers_faulty_certificate(scene, clients, topic, name, holder):
    clients(name).expect_refusal(scene.with_certificate("alice", holder), topic, FAULTY_BROKERS[holder])

    assert not stored(topic)
