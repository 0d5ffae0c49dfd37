"""The login on a SASL listener, frame by frame. With `--subject kafka` the same holds of Apache Kafka."""

import contextlib
import struct
import time

import pytest

from rig import sasl
from rig.cluster import Cluster, unique_name
from rig.connection import Connection, framed
from rig.errors import Error
from rig.records import batch
from rig.sasl import LoginRefusedError, ScramKeys
from rig.topic import produce_request
from rig.waiting import wait_until

SCRAM = "SCRAM-SHA-256"
FAILURE_DELAY_MS = 20
SHORT_SESSION_MS = 1500
INVALID_CREDENTIALS = (
    f"Authentication failed during authentication due to invalid credentials with SASL mechanism {SCRAM}"
)
OTHER_IDENTITY = "Authentication failed: Client requested an authorization id that is different from username"


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory, zookeeper, subject):
    """Besides its PLAINTEXT listener it has LASTING, and BRIEF, whose sessions of PLAIN end soon."""
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"), zookeeper, [subject])) as cluster:
        broker = cluster.broker
        cluster.ports = {name: broker.reserve_port() for name in ("LASTING", "BRIEF")}
        broker.settings |= {
            "listeners": broker.settings["listeners"]
            + "".join(f",{name}://127.0.0.1:{port}" for name, port in cluster.ports.items()),
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,LASTING:SASL_PLAINTEXT,BRIEF:SASL_PLAINTEXT",
            "connection.failed.authentication.delay.ms": FAILURE_DELAY_MS,
            "listener.name.brief.connections.max.reauth.ms": 3_600_000,
            "listener.name.brief.plain.connections.max.reauth.ms": SHORT_SESSION_MS,
            **sasl.listener_settings("LASTING", sasl.MECHANISMS),
            **sasl.listener_settings("BRIEF", ["PLAIN", SCRAM], users=["alice", "bob"]),
        }
        for user in ("alice", "bob"):
            cluster.write_znode(f"/config/users/{user}", sasl.stored_credentials(user))
        cluster.start()
        yield cluster


@pytest.fixture
def cluster(watch, shared_cluster):
    return watch(shared_cluster)


@pytest.fixture
def connect(cluster, cleanup):
    return lambda listener="LASTING": cleanup.enter_context(Connection(cluster.ports[listener]))


def is_served(connection):
    try:
        return bool(connection.call("Metadata", 1, topics=[]).brokers)
    except ConnectionError:
        return False


def can_log_in(connect, user, password=None, mechanism=SCRAM):
    with connect() as connection, contextlib.suppress(LoginRefusedError):
        sasl.log_in(connection, user, mechanism, password)
        return is_served(connection)
    return False


def refusal(connection, *arguments, **options):
    with pytest.raises(LoginRefusedError) as refused:
        sasl.log_in(connection, *arguments, **options)
    assert connection.is_closed_by_broker()
    return refused.value.answer


@pytest.mark.parametrize("mechanism", sasl.MECHANISMS)
@pytest.mark.parametrize("version", [None, 0, 1, 2], ids=["bare tokens", "v0", "v1", "v2"])
def test_requests_are_served_from_the_moment_the_login_ends(connect, mechanism, version):
    connection = connect()
    answer = sasl.log_in(connection, "alice", mechanism, version=version)
    assert is_served(connection)
    assert not version or answer.session_lifetime_ms == 0


def test_a_login_and_a_request_may_arrive_in_one_packet(connect):
    connection = connect()
    handshake = connection.encode("SaslHandshake", 0, mechanism="PLAIN")
    metadata = connection.encode("Metadata", 1, topics=[])
    connection.socket.sendall(handshake + framed(b"alice\0alice\0alice-secret") + metadata)
    assert connection.receive().error_code == Error.NONE
    assert connection.receive_frame() == b""
    assert connection.receive().brokers


def test_a_client_from_the_future_is_told_the_versions_to_try_before_it_logs_in(connect):
    connection = connect()
    connection.socket.sendall(framed(struct.pack(">hhih", 18, 99, 7, -1) + b"\0 and more"))
    assert connection.receive_frame() == struct.pack(">ihihhh", 7, Error.UNSUPPORTED_VERSION, 1, 18, 0, 4)
    assert connection.newest_versions[17] == 1
    sasl.log_in(connection, "alice")
    assert is_served(connection)


@pytest.mark.parametrize(
    ("nonce_form", "is_accepted"), [("{own}{both}", True), ("{own}", False), ("{both}{own}", False)]
)
def test_the_last_nonce_must_end_with_the_brokers_since_librdkafka_repeated_its_own(connect, nonce_form, is_accepted):
    connection = connect()
    connection.call("SaslHandshake", 1, mechanism=SCRAM)
    with contextlib.nullcontext() if is_accepted else pytest.raises(LoginRefusedError):
        sasl.converse(connection, sasl.scram(SCRAM, "alice", "alice-secret", ",some=extension", nonce_form))
    assert is_served(connection) == is_accepted


@pytest.mark.parametrize(("user", "password"), [("alice", "alice-secre"), ("alice", "bob-secret"), ("nobody", "x")])
@pytest.mark.parametrize(
    ("mechanism", "message"),
    [("PLAIN", "Authentication failed: Invalid username or password"), (SCRAM, INVALID_CREDENTIALS)],
)
def test_a_wrong_password_and_an_unknown_user_get_one_answer_after_a_pause(connect, user, password, mechanism, message):
    connection = connect()
    began = time.monotonic()
    answer = refusal(connection, user, mechanism, password)
    assert time.monotonic() - began >= (FAILURE_DELAY_MS - 1) / 1000
    assert (answer.error_code, answer.error_message) == (Error.SASL_AUTHENTICATION_FAILED, message)


def test_a_wrong_bare_token_only_closes_the_connection(connect):
    with pytest.raises(ConnectionError, match="closed the connection"):
        sasl.log_in(connect(), "alice", password="wrong", version=None)


@pytest.mark.parametrize(
    ("mechanism", "token", "message"),
    [
        ("PLAIN", b"", "Invalid SASL/PLAIN response: expected 3 tokens, got 1"),
        ("PLAIN", b"\0alice\0alice-secret\0\0", "Invalid SASL/PLAIN response: expected 3 tokens, got 4"),
        ("PLAIN", b"\0\0x", "Authentication failed: username not specified"),
        ("PLAIN", b"\0nobody\0", "Authentication failed: password not specified"),
        ("PLAIN", b"admin\0alice\0alice-secret", OTHER_IDENTITY),
        (SCRAM, b"n,a=admin,n=alice,r=x", OTHER_IDENTITY),
        *[
            (SCRAM, token, INVALID_CREDENTIALS)
            for token in (b"", b"n", b"n,,n=alice", b"n,,n=a=,r=x", b"p=tls-unique,,n=alice,r=x", b"n,,n=alice\0,r=x")
        ],
        (SCRAM, b"n,,n=alice,r=x,tokenauth=true", INVALID_CREDENTIALS),
    ],
)
def test_a_malformed_token_is_refused(connect, mechanism, token, message):
    connection = connect()
    connection.call("SaslHandshake", 1, mechanism=mechanism)
    answer = connection.call("SaslAuthenticate", 2, auth_bytes=token)
    assert (answer.error_code, answer.error_message) == (Error.SASL_AUTHENTICATION_FAILED, message)
    assert connection.is_closed_by_broker()


def test_each_listener_has_its_own_mechanisms_and_users(connect):
    answer = refusal(connect("BRIEF"), "alice", "SCRAM-SHA-512")
    assert (answer.error_code, sorted(answer.mechanisms)) == (Error.UNSUPPORTED_SASL_MECHANISM, ["PLAIN", SCRAM])
    assert refusal(connect("BRIEF"), "carol").error_code == Error.SASL_AUTHENTICATION_FAILED
    assert can_log_in(connect, "carol", mechanism="PLAIN")


@pytest.mark.odradek_only
@pytest.mark.parametrize("steps", [0, 1, 2, 3], ids=["at once", "after versions", "after handshake", "mid-way"])
def test_no_request_is_served_before_the_login_ends(cluster, connect, steps):
    topic = cluster.create_topic()
    connection = connect()
    opening = [
        ("ApiVersions", 0, {}),
        ("SaslHandshake", 1, {"mechanism": SCRAM}),
        ("SaslAuthenticate", 0, {"auth_bytes": b"n,,n=alice,r=x"}),
    ]
    for api, version, body in opening[:steps]:
        assert connection.call(api, version, **body).error_code == Error.NONE
    connection.send("Produce", 7, **produce_request(topic.name, batch([b"smuggled"])))
    assert connection.is_closed_by_broker()
    assert topic.batches_on(cluster.broker) == []


def test_a_frame_before_the_login_must_be_small_and_a_later_one_need_not(cluster, connect):
    stranger = connect()
    stranger.socket.sendall(struct.pack(">i", 512 * 1024 + 1))
    assert stranger.is_closed_by_broker()

    topic = cluster.create_topic()
    known = connect()
    sasl.log_in(known, "alice")
    answer = known.call("Produce", 7, **produce_request(topic.name, batch([bytes(600_000)])))
    assert answer.responses[0].partition_responses[0].error_code == Error.NONE


def test_a_session_that_never_ends_cannot_be_renewed_and_goes_on(connect):
    connection = connect()
    sasl.log_in(connection, "alice")
    assert connection.call("SaslHandshake", 1, mechanism="PLAIN").error_code == Error.ILLEGAL_SASL_STATE
    assert is_served(connection)


def test_a_session_ends_on_time_unless_it_is_renewed_in_place(connect):
    renewing, lapsing = connect("BRIEF"), connect("BRIEF")
    sasl.log_in(renewing, "alice")
    began = time.monotonic()
    assert 0 < sasl.log_in(lapsing, "alice", version=1).session_lifetime_ms <= SHORT_SESSION_MS

    wait_until(lambda: not is_served(lapsing), "the session to end")
    assert time.monotonic() - began >= (SHORT_SESSION_MS - 1) / 1000
    assert sasl.log_in(renewing, "alice", version=1).session_lifetime_ms > 0
    assert is_served(renewing)


@pytest.mark.threads
def test_a_renewal_waits_for_the_answers_before_it(cluster, connect):
    topic = cluster.create_topic()
    connection = connect("BRIEF")
    assert sasl.log_in(connection, "alice", SCRAM, version=1).session_lifetime_ms > SHORT_SESSION_MS
    writes = [connection.encode("Produce", 7, **produce_request(topic.name, batch([b"x"]))) for _ in range(3)]
    connection.socket.sendall(b"".join(writes) + connection.encode("SaslHandshake", 1, mechanism=SCRAM))
    assert [connection.receive().responses[0].partition_responses[0].base_offset for _ in writes] == [0, 1, 2]
    assert connection.receive().error_code == Error.NONE
    sasl.converse(connection, sasl.scram(SCRAM, "alice", "alice-secret"))
    assert is_served(connection)


@pytest.mark.parametrize(
    ("user", "mechanism", "password", "message"),
    [
        ("bob", SCRAM, None, "Cannot change principals during re-authentication from User.alice: User.bob"),
        ("alice", SCRAM, "wrong", INVALID_CREDENTIALS.replace("during ", "during re-")),
    ],
)
def test_a_renewal_needs_the_same_user_and_its_password(connect, user, mechanism, password, message):
    connection = connect("BRIEF")
    sasl.log_in(connection, "alice", SCRAM)
    assert refusal(connection, user, mechanism, password).error_message == message


def test_a_renewal_needs_the_same_mechanism(connect):
    connection = connect("BRIEF")
    sasl.log_in(connection, "alice", SCRAM)
    with pytest.raises(ConnectionError):
        sasl.log_in(connection, "alice", "PLAIN")
    assert connection.is_closed_by_broker()


@pytest.mark.threads
def test_a_password_is_set_changed_and_deleted_while_the_broker_runs(cluster, connect):
    user = unique_name("a user=with,odd/signs%*")

    def alter(**changes):
        assert cluster.broker.call("AlterUserScramCredentials", **changes).results[0].error_code == Error.NONE

    alter(upsertions=[ScramKeys(SCRAM, "first").as_upsertion(user)])
    wait_until(lambda: can_log_in(connect, user, "first"), "the new user")
    assert not can_log_in(connect, user, "first", "SCRAM-SHA-512")
    alter(upsertions=[ScramKeys(SCRAM, "sécond", iterations=8192).as_upsertion(user)])
    wait_until(lambda: can_log_in(connect, user, "sécond"), "the new password")
    assert not can_log_in(connect, user, "first")
    alter(deletions=[{"name": user, "mechanism": 1}])
    wait_until(lambda: not can_log_in(connect, user, "sécond"), "the deletion")


@pytest.mark.odradek_only
@pytest.mark.parametrize("spoiled", ["salt=?", ScramKeys(SCRAM, "secret", iterations=100).as_stored()])
def test_a_credential_that_is_spoiled_in_zookeeper_lets_nobody_in(cluster, connect, spoiled):
    user = unique_name("user")

    def store(credential):
        cluster.set_config(f"users/{user}", {SCRAM: credential})

    store(ScramKeys(SCRAM, "secret").as_stored())
    wait_until(lambda: can_log_in(connect, user, "secret"), "the new user")
    store(spoiled)
    wait_until(lambda: not can_log_in(connect, user, "secret"), "the change")
