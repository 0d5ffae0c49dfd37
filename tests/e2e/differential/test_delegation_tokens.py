"""The four requests about delegation tokens, from users who have logged in."""

import contextlib

import pytest

from rig import acls
from rig.errors import Error
from rig.records import now_ms
from rig.tokens import principals
from rig.twins import Twins, every_version
from rig.waiting import wait_until

MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
FOR_BOB = {"owner_principal_type": "User", "owner_principal_name": "bob"}


def delete_tokens(cluster):
    for token in cluster.broker.call("DescribeDelegationToken", owners=principals("alice", "bob")).tokens:
        with cluster.broker.connect(user=token.principal_name) as owner:
            owner.call("ExpireDelegationToken", hmac=token.hmac, expiry_time_period_ms=-1)


@pytest.fixture
def twins(guarded_clusters, watch, cleanup):
    """As admin. Alice and bob start with no rights and no tokens."""
    for cluster in guarded_clusters:
        acls.revoke_all(watch(cluster))
        delete_tokens(cluster)
        cleanup.callback(delete_tokens, cluster)
    return cleanup.enter_context(contextlib.closing(Twins(*guarded_clusters)))


def in_minutes_from_now(answer):
    for struct in acls.structs_in(answer):
        for field, value in struct.items():
            if "timestamp" in field.lower() and value > 0:
                struct[field] = round((value - now_ms()) / MINUTE)


def make_comparable(answer):
    in_minutes_from_now(answer)
    if "tokens" in answer:
        ours = (token for token in answer.tokens if token.principal_name in ("alice", "bob"))
        answer["tokens"] = sorted(ours, key=lambda token: token.max_timestamp)


def ask(twins, user, verb, version, **body):
    with contextlib.closing(twins.as_user(user)) as theirs:
        return theirs.ask(f"{verb}DelegationToken", version, (user, body), make_comparable, **body)


def create(twins, user, lifetime_ms, *renewers, **owner):
    return ask(twins, user, "Create", 3, max_lifetime_ms=lifetime_ms, renewers=principals(*renewers), **owner)


@every_version("CreateDelegationToken")
def test_create(twins, version):
    for lifetime_ms in (-1, 0, HOUR, 2 * DAY, 8 * DAY, 2**63 - 1):
        assert ask(twins, "alice", "Create", version, max_lifetime_ms=lifetime_ms).error_code == Error.NONE
    ask(twins, "alice", "Create", version, renewers=principals("bob", "", "bob"))
    group = [{"principal_type": "Group", "principal_name": "staff"}]
    assert ask(twins, "alice", "Create", version, renewers=group).error_code == Error.INVALID_PRINCIPAL_TYPE
    if version >= 3:
        for user in ("admin", "alice", "bob"):
            ask(twins, user, "Create", version, **FOR_BOB)
        ask(twins, "alice", "Create", version, owner_principal_type="User", owner_principal_name="")


def check_changes(twins, verb, version, period_field):
    def change(user, token, period_ms):
        return ask(twins, user, verb, version, hmac=token.hmac, **{period_field: period_ms}).error_code

    token = create(twins, "admin", 2 * DAY, "carol", **FOR_BOB)
    for user in ("admin", "alice"):
        assert change(user, token, HOUR) == Error.DELEGATION_TOKEN_OWNER_MISMATCH
    for user, period_ms in [("bob", HOUR), ("carol", 3 * DAY), ("carol", -1)]:
        assert change(user, token, period_ms) == Error.NONE
        ask(twins, "bob", "Describe", 3, owners=None)
    change("bob", token, HOUR)

    brief, made_ms = create(twins, "bob", 1), now_ms()
    wait_until(lambda: now_ms() > made_ms + 1, "the token to expire")
    assert change("bob", brief, HOUR) == Error.DELEGATION_TOKEN_EXPIRED
    change("bob", brief, -1)
    for hmac in (b"", bytes(64)):
        assert ask(twins, "bob", verb, version, hmac=hmac).error_code == Error.DELEGATION_TOKEN_NOT_FOUND


@every_version("RenewDelegationToken")
def test_renew(twins, version):
    check_changes(twins, "Renew", version, "renew_period_ms")


@every_version("ExpireDelegationToken")
def test_expire(twins, version):
    check_changes(twins, "Expire", version, "expiry_time_period_ms")


@every_version("DescribeDelegationToken")
def test_describe(twins, version):
    create(twins, "alice", HOUR)
    create(twins, "alice", 2 * HOUR, "bob")
    create(twins, "admin", 3 * HOUR, "carol", **FOR_BOB)

    for user, count in {"admin": 3, "alice": 2, "bob": 2, "carol": 1}.items():
        assert len(ask(twins, user, "Describe", version, owners=None).tokens) == count
        for owners in ([], ["bob"], ["admin"], ["carol", "alice"], ["nobody"]):
            ask(twins, user, "Describe", version, owners=principals(*owners))


def test_a_token_is_stored_and_announced_alike(twins):
    def stored(cluster, token):
        notice = max(cluster.znodes.get_children("/delegation_token/token_changes"))
        assert cluster.znodes.get(f"/delegation_token/token_changes/{notice}")[0].decode() == token.token_id
        content = cluster.read_znode(f"/delegation_token/tokens/{token.token_id}")
        assert content.pop("tokenId") == token.token_id
        in_minutes_from_now(content)
        return notice.rstrip("0123456789"), content

    made = twins.ask_apart("CreateDelegationToken", 3, renewers=principals("CN=Zoë *,O=a+b", "carol"), **FOR_BOB)

    twins.compare("znode", "", *(list(stored(*pair)) for pair in zip(twins.clusters, made, strict=True)))
