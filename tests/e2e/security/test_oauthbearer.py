"""OAUTHBEARER, with an issuer of the test's own on loopback."""

import base64
import contextlib
import dataclasses
import json
import ssl
import time
from http import HTTPStatus

import jwt
import pytest

from rig import oauth, sasl
from rig.certificates import certificates
from rig.connection import Connection
from rig.console import pass_record, reconnecting_consumer
from rig.oauth import Issuer, claims_of, published_key, signed, unsigned
from rig.server import write_properties
from rig.tokens import SECRET_SETTINGS, user_of, user_of_command
from rig.waiting import wait_until

PREFIX = "listener.name.bearer.oauthbearer"
KEYS = "sasl.oauthbearer.jwks.endpoint"


@pytest.fixture
def issuer():
    with contextlib.closing(Issuer()) as made:
        yield made


@pytest.fixture
def make_guarded(make_cluster, issuer, subject):
    """Returns a cluster, and the port of its first broker's OAUTHBEARER listener."""

    def make(settings=None, brokers=(subject,), start=True):
        usual = {
            **issuer.listener_settings("BEARER"),
            **SECRET_SETTINGS,
            "connection.failed.authentication.delay.ms": 0,
        }
        cluster = make_cluster(brokers, usual | (settings or {}), start=False)
        ports = [broker.add_listener("BEARER", "SASL_PLAINTEXT") for broker in cluster.brokers]
        if start:
            cluster.start()
        return cluster, ports[0]

    return make


def bearer_of(port, token, **options):
    """Whom the broker takes the token's bearer for, or None."""
    with Connection(port) as connection:
        try:
            oauth.log_in(connection, token, **options)
        except sasl.LoginRefusedError:
            return None
        return user_of(connection)


def sound_tokens():
    now = int(time.time())
    return {
        **{name: signed(claims_of("alice"), "first", name) for name in ("RS256", "RS512", "PS256", "PS384")},
        **{name: signed(claims_of("alice"), name, name) for name in oauth.CURVES},
        "one of its audiences": signed(claims_of("alice", aud=["web", oauth.AUDIENCE])),
        "nearly valid": signed(claims_of("alice", nbf=now + 20)),
    }


def faulty_tokens():
    now, claims = int(time.time()), claims_of("alice")
    header, _, signature = signed(claims).split(".")
    return {
        "unsigned": unsigned(claims, kid="first"),
        "without its signature": signed(claims).rpartition(".")[0] + ".",
        "altered": ".".join([header, signed(claims_of("admin")).split(".")[1], signature]),
        "by another key": signed(claims, "second", kid="first"),
        "by an unknown key": signed(claims, "second"),
        "with its own key": signed(claims, "second", jwk=published_key("second")),
        "by the public key as a secret": jwt.encode(claims, published_key("first")["n"], "HS256", {"kid": "first"}),
        "by a key of another kind": signed(claims, "ES256", "ES256", kid="first"),
        "by a key for encryption": signed(claims, "second", kid="sealing"),
        "with an unknown extension": signed(claims, crit=["x"], x=1),
        "expired": signed(claims_of("alice", iat=now - 100, exp=now - 31)),
        "not yet valid": signed(claims_of("alice", nbf=now + 600)),
        "from another issuer": signed(claims_of("alice", iss="https://other.test")),
        "for another audience": signed(claims_of("alice", aud="web")),
        **{f"without {claim}": signed(claims_of("alice", **{claim: None})) for claim in claims},
        "with a blank user": signed(claims_of(" ")),
        "with text for a time": signed(claims_of("alice", exp="never")),
        "opaque": "mF_9.B5f-4.1JqM",
        "of two parts": f"{header}.{signature}",
    }


def test_only_sound_tokens_from_the_issuer_are_taken(make_guarded, issuer):
    issuer.keys += [*map(published_key, oauth.CURVES), published_key("second", kid="sealing", use="enc")]
    cluster, port = make_guarded()
    sound, faulty = sound_tokens(), faulty_tokens()

    users = {name: bearer_of(port, token) for name, token in (sound | faulty).items()}

    assert users == dict.fromkeys(sound, "alice") | dict.fromkeys(faulty)
    assert bearer_of(port, sound["RS256"], acts_as="alice", extensions="trace=1\1") == "alice"
    assert bearer_of(port, sound["RS256"], acts_as="admin") is None
    if cluster.broker.distribution.is_odradek:
        assert not any(token in cluster.broker.output() for token in (sound | faulty).values())


@pytest.mark.odradek_only
def test_the_clock_skew_extends_a_session_and_the_log_says_why_a_token_is_refused(make_guarded):
    cluster, port = make_guarded()

    assert bearer_of(port, signed(claims_of("alice", -1, iat=0))) == "alice"
    assert bearer_of(port, signed(claims_of("alice", aud="web"))) is None

    cluster.broker.wait_for_output("no audience in sasl.oauthbearer.expected.audience")


@pytest.mark.odradek_only
def test_malformed_greetings_are_refused(make_guarded):
    _, port = make_guarded()
    auth = f"auth=Bearer {signed(claims_of('alice'))}\1"
    header, claims, _ = signed(claims_of("alice")).split(".")
    padded_too_early = [f"eyJhb=.{claims}.", f"{header}.e=.", f"{header}.{claims}.A="]
    huge = f"auth=Bearer {signed(claims_of('alice', padding='x' * 65536))}\1"

    for text in [
        "",
        "\1",
        "n,\1\1",
        "n,,\1\1",
        f"p,,\1{auth}\1",
        f"n,,\1{auth}",
        f"n,,\1{auth}{auth}\1",
        f"n,,\1{huge}\1",
        *(f"n,,\1auth=Bearer {token}\1\1" for token in padded_too_early),
    ]:
        with Connection(port) as connection:
            connection.call("SaslHandshake", 1, mechanism="OAUTHBEARER")
            with pytest.raises(sasl.LoginRefusedError):
                sasl.converse(connection, (each for each in [text.encode(), b"\1"]))


@pytest.mark.odradek_only
def test_keys_come_from_a_file_and_another_claim_may_name_the_user(make_guarded, tmp_path):
    secret, file = b"s" * 32, tmp_path / "the keys.json"
    shared = {"kty": "oct", "kid": "shared", "k": base64.urlsafe_b64encode(secret).decode().rstrip("=")}
    text = json.dumps({"keys": [published_key("first"), shared, shared | {"k": "AAAAA="}]}, indent=2)
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    _, port = make_guarded({f"{KEYS}.url": file.as_uri(), "sasl.oauthbearer.sub.claim.name": "email"})
    claims = claims_of("1234", email="zoë@example.test")

    assert bearer_of(port, signed(claims)) == "zoë@example.test"
    assert bearer_of(port, jwt.encode(claims, secret, "HS256", {"kid": "shared"})) == "zoë@example.test"
    assert bearer_of(port, signed(claims_of("alice"))) is None
    assert bearer_of(port, jwt.encode(claims, secret, "HS256", {"kid": "shared"})[:-39]) is None


@pytest.mark.odradek_only
@pytest.mark.threads
def test_a_new_key_serves_at_once_and_strangers_cannot_flood_the_issuer(make_guarded, issuer):
    _, port = make_guarded({f"{KEYS}.retry.backoff.max.ms": 600_000})
    issuer.keys = [published_key("second")]

    assert bearer_of(port, signed(claims_of("alice"), "second")) == "alice"
    for number in range(10):
        assert bearer_of(port, signed(claims_of("alice"), "second", kid=f"unknown-{number}")) is None

    assert issuer.requests == ["/keys", "/keys"]


@pytest.mark.odradek_only
def test_keys_outlast_an_outage_and_a_withdrawn_one_stops_serving(make_guarded, issuer):
    cluster, port = make_guarded({f"{KEYS}.refresh.ms": 100})
    token = signed(claims_of("alice"))

    issuer.outage = HTTPStatus.SERVICE_UNAVAILABLE
    cluster.broker.wait_for_output("status 503")
    assert bearer_of(port, token) == "alice"

    issuer.keys, issuer.outage = [published_key("second")], None
    wait_until(lambda: bearer_of(port, token) is None, "the old key to be dropped")


def test_a_session_ends_with_its_token(make_guarded):
    _, port = make_guarded({"connections.max.reauth.ms": 7_200_000, "sasl.oauthbearer.clock.skew.seconds": 0})

    with Connection(port) as connection:
        assert 500_000 < oauth.log_in(connection, signed(claims_of("alice", 600))).session_lifetime_ms <= 600_000


def test_a_command_gets_its_token_from_the_issuer_or_from_a_file(make_guarded, issuer, subject, tmp_path):
    _, port = make_guarded()
    settings = issuer.client_settings("alice", scope="read write", extension_trace="1")

    assert user_of_command(subject, port, settings, tmp_path) == "User:alice"
    assert issuer.forms[-1] == {"grant_type": "client_credentials", "scope": "read write"}

    (tmp_path / "token").write_text(signed(claims_of("bob")) + "\n")
    settings["sasl.oauthbearer.token.endpoint.url"] = (tmp_path / "token").as_uri()
    assert user_of_command(subject, port, settings, tmp_path) == "User:bob"


@pytest.mark.full
@pytest.mark.odradek_only
def test_a_console_consumer_outlives_its_token(make_guarded, issuer, subject, tmp_path):
    issuer.lifetime = 2
    cluster, port = make_guarded({"sasl.oauthbearer.clock.skew.seconds": 0})

    with reconnecting_consumer(subject, cluster, port, issuer.client_settings("alice"), tmp_path):
        wait_until(lambda: len(issuer.forms) >= 4, "the first token to be long gone")


def test_the_console_clients_log_in(make_guarded, issuer, subject, tmp_path):
    cluster, port = make_guarded()

    pass_record(subject, cluster, port, issuer.client_settings("alice"), tmp_path)


@pytest.mark.odradek_only
def test_a_command_that_fails_is_told_why(make_guarded, issuer, subject, tmp_path):
    _, port = make_guarded()
    file, token = tmp_path / "client.properties", tmp_path / "token"
    token.write_text(signed(claims_of("alice", aud="web")))

    for settings, words in [
        (issuer.client_settings("alice", "wrong-secret"), "status 401. Check clientId and clientSecret"),
        (issuer.client_settings("alice") | {"sasl.oauthbearer.token.endpoint.url": None}, "url is not set"),
        (issuer.client_settings("alice") | {"sasl.oauthbearer.token.endpoint.url": token.as_uri()}, "invalid_token"),
        (issuer.client_settings("alice") | {"sasl.login.callback.handler.class": None}, "names no user"),
    ]:
        write_properties(file, settings)
        flags = ["--bootstrap-server", f"localhost:{port}", "--command-config", file, "--list"]
        result = subject.run("kafka-topics", *flags, check=False)
        assert result.returncode == 1
        assert words in result.stdout + result.stderr
        assert "-secret" not in result.stdout + result.stderr


@pytest.mark.threads
@pytest.mark.parametrize("peer", ["subject", pytest.param("kafka", marks=pytest.mark.full)])
def test_brokers_log_in_to_each_other_and_replace_their_tokens(make_guarded, issuer, subject, peer, request):
    issuer.lifetime = 3
    settings = {
        "inter.broker.listener.name": "BEARER",
        "sasl.mechanism.inter.broker.protocol": "OAUTHBEARER",
        "connections.max.reauth.ms": 1000,
    }
    cluster, _ = make_guarded(settings, [subject, request.getfixturevalue(peer)])
    topic = cluster.create_topic(assignment=[[0, 1], [1, 0]], config={"min.insync.replicas": 2})
    before = len(issuer.forms)

    wait_until(lambda: len(issuer.forms) >= before + 2, "two more tokens")

    for partition in (0, 1):
        topic.write([b"copied"], partition)
        assert all(topic.batches_on(broker, partition) for broker in cluster.brokers)


def test_without_a_handler_class_tokens_are_unsigned(make_guarded, subject, tmp_path):
    entry = oauth.jaas_entry(unsecuredLoginStringClaim_sub="admin", unsecuredValidatorRequiredScope="kafka")
    classes = {f"{PREFIX}.sasl.{side}.callback.handler.class": None for side in ("server", "login")}
    cluster, port = make_guarded({f"{PREFIX}.sasl.jaas.config": entry, **classes})
    own = oauth.jaas_entry(unsecuredLoginStringClaim_sub="bob", unsecuredLoginListClaim_scope="|web|kafka")
    client = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "OAUTHBEARER", "sasl.jaas.config": own}

    assert user_of_command(subject, port, client, tmp_path) == "User:bob"
    assert bearer_of(port, unsigned(claims_of("alice", scope="kafka"))) == "alice"
    assert bearer_of(port, unsigned(claims_of("alice", scope="web"))) is None
    assert bearer_of(port, unsigned(claims_of("alice", -1, scope="kafka"))) is None
    assert bearer_of(port, signed(claims_of("alice", scope="kafka"))) is None
    assert not subject.is_odradek or "ANYBODY CAN LOG IN" in cluster.broker.output()


@pytest.mark.odradek_only
def test_keys_that_cannot_be_read_stop_the_start(make_guarded, issuer, dead_address, tmp_path):
    cluster, _ = make_guarded({f"{KEYS}.retry.backoff.max.ms": 200}, start=False)
    files = {"page": "<html>", "empty": '{"keys": [{"kty": "RSA"}]}', "huge": " " * (2 << 20)}
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    for url, words in {
        None: "url is not set",
        "issuer.test/keys": "not a URL that can be fetched",
        f"{issuer.url}/other?key=hidden": "/other: it answered with status 404",
        f"http://{dead_address}/keys": "Connection refused",
        f"file://{tmp_path}/none": "No such file",
        f"file://{tmp_path}/page": 'not a JSON object with a list of "keys"',
        f"file://{tmp_path}/empty": "no key that can check a signature",
        f"file://{tmp_path}/huge": "larger than 1024 KiB",
    }.items():
        cluster.broker.settings[f"{KEYS}.url"] = url
        assert words in cluster.broker.start_and_fail()
        assert "hidden" not in cluster.broker.output()


@pytest.mark.odradek_only
@pytest.mark.parametrize(
    ("holder", "refusal"),
    [("broker", None), ("stranger", "self-signed"), ("expired", "has expired"), ("elsewhere", "hostname mismatch")],
)
def test_an_issuer_behind_https_must_prove_who_it_is(make_guarded, holder, refusal):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates().home / f"{holder}.pem")
    with contextlib.closing(Issuer(context)) as issuer:
        cluster, port = make_guarded(issuer.listener_settings("BEARER", **certificates().trust_store()), start=False)

        if refusal:
            assert refusal in cluster.broker.start_and_fail()
        else:
            cluster.start()
            assert bearer_of(port, signed(claims_of("alice"))) == "alice"


@pytest.mark.odradek_only
def test_kafka_opts_may_limit_the_urls(make_guarded, issuer, subject):
    flag = f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={issuer.url}/token,{issuer.url}/keys"
    limited = dataclasses.replace(subject, environment={**subject.environment, "KAFKA_OPTS": flag})
    cluster, port = make_guarded({f"{KEYS}.url": f"{issuer.url}/keys?other"}, [limited], start=False)

    assert "is not among -Dorg.apache.kafka.sasl.oauthbearer.allowed.urls" in cluster.broker.start_and_fail()
    assert issuer.requests == []

    cluster.broker.settings[f"{KEYS}.url"] = f"{issuer.url}/keys"
    cluster.start()
    assert bearer_of(port, signed(claims_of("alice"))) == "alice"


@pytest.mark.odradek_only
def test_an_issuer_that_insists_on_http_1_1_is_explained(make_guarded, issuer):
    issuer.outage = HTTPStatus.UPGRADE_REQUIRED
    cluster, _ = make_guarded(start=False)

    assert "accept HTTP/1.0" in cluster.broker.start_and_fail()
