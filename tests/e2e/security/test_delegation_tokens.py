"""Logging in with delegation tokens, their life across brokers, and kafka-delegation-tokens."""

import hmac
import re

import pytest

from rig import sasl, tokens
from rig.connection import Connection
from rig.errors import Error
from rig.server import write_properties
from rig.waiting import wait_until

ZNODES = "/delegation_token/tokens"


@pytest.fixture
def make_issuing(make_cluster):
    def make(brokers=1, settings=None):
        usual = sasl.broker_settings(sasl.MECHANISMS) | {"connection.failed.authentication.delay.ms": 0}
        return make_cluster(brokers, usual | tokens.SECRET_SETTINGS | (settings or {}))

    return make


def issue(broker, user="alice", **terms):
    with broker.connect(user=user) as connection:
        return tokens.create(connection, **terms)


def bearer_of(broker, token, mechanism="SCRAM-SHA-256"):
    """Whom the broker takes the token's bearer for, or None."""
    with Connection(broker.port) as connection:
        try:
            tokens.log_in(connection, token, mechanism)
        except sasl.LoginRefusedError:
            return None
        return tokens.user_of(connection)


def expire(broker, token, period_ms=-1):
    with broker.connect(user="alice") as connection:
        answer = connection.call("ExpireDelegationToken", hmac=token.hmac, expiry_time_period_ms=period_ms)
    assert answer.error_code == Error.NONE


def test_a_token_stands_for_its_owner_and_cannot_prolong_itself(make_issuing):
    broker = make_issuing(settings={"connections.max.reauth.ms": 7_200_000}).broker
    token = issue(broker, lifetime_ms=600_000)

    assert token.hmac == hmac.digest(tokens.SECRET_KEY.encode(), token.token_id.encode(), "sha512")
    assert [bearer_of(broker, token, mechanism) for mechanism in sasl.SCRAM_HASHES] == ["alice", "alice"]
    with Connection(broker.port) as connection:
        assert 500_000 < tokens.log_in(connection, token).session_lifetime_ms <= 600_000
        for verb in ("Create", "Renew", "Expire", "Describe"):
            assert connection.call(f"{verb}DelegationToken").error_code == Error.DELEGATION_TOKEN_REQUEST_NOT_ALLOWED

    password = sasl.to_base64(token.hmac)
    with Connection(broker.port) as connection, pytest.raises(sasl.LoginRefusedError):
        sasl.log_in(connection, token.token_id, "SCRAM-SHA-256", password)
    token["hmac"] = issue(broker).hmac
    assert bearer_of(broker, token) is None
    assert password not in broker.output()
    assert tokens.SECRET_KEY not in broker.output()


@pytest.mark.threads
@pytest.mark.parametrize("peer", ["subject", pytest.param("kafka", marks=pytest.mark.full)])
def test_every_broker_follows_what_another_does_to_a_token(make_issuing, subject, peer, request):
    cluster = make_issuing([subject, request.getfixturevalue(peer)])

    def pass_token(first, second):
        token = issue(first)
        wait_until(lambda: bearer_of(second, token) == "alice", "the other broker to know the token")
        expire(second, token)
        assert bearer_of(second, token) is None
        wait_until(lambda: bearer_of(first, token) is None, "its issuer to forget the token")

    pass_token(*cluster.brokers)
    pass_token(*reversed(cluster.brokers))

    lasting = issue(cluster.brokers[1])
    cluster.broker.restart()
    assert bearer_of(cluster.broker, lasting) == "alice"


@pytest.mark.odradek_only
def test_an_expired_token_is_refused_before_it_is_deleted(make_issuing):
    cluster = make_issuing()
    token = issue(cluster.broker)

    expire(cluster.broker, token, 1)

    wait_until(lambda: bearer_of(cluster.broker, token) is None, "the token to expire")
    assert cluster.znodes.get_children(ZNODES) == [token.token_id]


def test_expired_tokens_are_deleted(make_issuing):
    cluster = make_issuing(settings={"delegation.token.expiry.check.interval.ms": 100})
    lasting, _ = issue(cluster.broker), issue(cluster.broker, lifetime_ms=1)

    wait_until(lambda: cluster.znodes.get_children(ZNODES) == [lasting.token_id], "the expired token to go")


@pytest.mark.odradek_only
def test_the_secret_key_decides_whether_tokens_serve(make_issuing):
    cluster = make_issuing()
    broker, token = cluster.broker, issue(cluster.broker)
    cluster.write_znode(f"{ZNODES}/torn", b'{"version":1,')

    for secret_key, master_key, user in [(None, tokens.SECRET_KEY, "alice"), ("other", None, None), (None, None, None)]:
        broker.settings |= {"delegation.token.secret.key": secret_key, "delegation.token.master.key": master_key}
        broker.restart()
        assert bearer_of(broker, token) == user
        assert (f"{ZNODES}/torn" in broker.output()) == bool(secret_key or master_key)

    for verb in ("Create", "Renew", "Expire", "Describe"):
        assert broker.call(f"{verb}DelegationToken").error_code == Error.DELEGATION_TOKEN_AUTH_DISABLED


@pytest.mark.parametrize("commands", ["subject", pytest.param("kafka", marks=pytest.mark.full)])
def test_the_command_prints_what_kafkas_does(make_issuing, commands, request, tmp_path):
    broker, commands = make_issuing().broker, request.getfixturevalue(commands)

    def run(user, *flags):
        printed = tokens.run_command(commands, broker.port, sasl.client_settings(user), tmp_path, *flags)
        return re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d", "DATE", printed).rstrip("\n")

    created = run("alice", "--create", "--max-life-time-period", -1, "--renewer-principal", "User:bob")
    token_id, secret = created.splitlines()[-1].split()[:2]
    table = (
        "\nTOKENID         HMAC                           OWNER           REQUESTER       RENEWERS                  "
        "ISSUEDATE       EXPIRYDATE      MAXDATE        \n\n"
        f"{token_id} {secret} User:alice      User:alice      [User:bob]                DATE DATE DATE"
    )
    assert created == (
        "Calling create token operation with renewers :[User:bob] , max-life-time-period :-1\n"
        f"Created delegation token with tokenId : {token_id}\n{table}"
    )
    assert run("bob", "--describe", "--owner-principal", "User:alice") == (
        f"Calling describe token operation for owners: [User:alice]\nTotal number of tokens : 1{table}"
    )
    for verb, flag in [("renew", "--renew-time-period"), ("expire", "--expiry-time-period")]:
        assert run("bob", f"--{verb}", flag, -1, "--hmac", secret) == (
            f"Calling {verb} token operation with hmac :{secret} , {verb}-time-period :-1\n"
            f"Completed {verb} operation. New expiry date : DATE"
        )
    assert not broker.call("DescribeDelegationToken", owners=None).tokens


@pytest.mark.odradek_only
def test_commands_log_in_with_a_token_and_explain_refusals(make_issuing, subject, tmp_path):
    cluster = make_issuing()
    topic, token = cluster.create_topic(), issue(cluster.broker)
    secret, file = sasl.to_base64(token.hmac), tmp_path / "client.properties"
    way = ["--bootstrap-server", cluster.bootstrap, "--command-config", file]

    def refusal(*flags, feed=""):
        result = subject.run("kafka-delegation-tokens", *way, *flags, feed=feed, check=False)
        assert result.returncode == 1
        assert secret not in result.stdout
        return result.stdout + result.stderr

    write_properties(file, tokens.client_settings(token.token_id, secret))
    assert subject.run("kafka-topics", *way, "--list").stdout.split() == [topic.name]
    assert "not with a token" in refusal("--describe")
    flags = ["--bootstrap-server", cluster.bootstrap, "--topic", topic.name, "--producer.config", file]
    assert "cannot log in with a delegation token" in subject.run("kafka-console-producer", *flags, check=False).stderr

    write_properties(file, sasl.client_settings("carol"))
    renew = ["--renew", "--renew-time-period", -1, "--hmac"]
    assert "DelegationTokenOwnerMismatchException" in refusal(*renew, "-", feed=f"{secret}\r\n")
    assert "DelegationTokenNotFoundException" in refusal(*renew, "AAAA")
    assert "is not base64" in refusal(*renew, "?")
    assert "exactly one action" in refusal("--create", "--describe")
    assert "Write it as User:alice" in refusal("--describe", "--owner-principal", "alice")
