"""DescribeAcls, CreateAcls and DeleteAcls, the znodes that they leave, and what ACLs add up to."""

import contextlib
import itertools
import random
from dataclasses import replace

import pytest

from rig import acls
from rig.acls import ALLOW, ANY, DENY, EVERYTHING, LITERAL, MATCH, PREFIXED, Acl, Operation, Resource
from rig.errors import Error
from rig.topic import fetch_request
from rig.twins import CLOSED, Twins, every_version

READS_ORDERS = Acl(Operation.READ, Resource.TOPIC, "orders")
SAMPLES = [
    READS_ORDERS,
    replace(READS_ORDERS, principal="User:bob", host="10.0.0.1", permission_type=DENY),
    replace(READS_ORDERS, resource_name="*", operation=Operation.ALL),
    replace(READS_ORDERS, resource_name="ord", resource_pattern_type=PREFIXED),
    replace(READS_ORDERS, resource_pattern_type=PREFIXED, principal="User:*"),
    replace(READS_ORDERS, resource_type=Resource.GROUP),
    Acl(Operation.WRITE, Resource.TRANSACTIONAL_ID, 'a:b c%2F"é\\', principal='User:CN=é, O="x"\n'),
    Acl(Operation.WRITE, Resource.TRANSACTIONAL_ID, 'a:b "é', PREFIXED),
    Acl(Operation.DESCRIBE, Resource.DELEGATION_TOKEN, "token"),
    Acl(Operation.CREATE_TOKENS, Resource.USER, "User:bob"),
    acls.on_cluster(Operation.CLUSTER_ACTION, "Group:brokers"),
]
FILTERS = [
    *(
        EVERYTHING | {"resource_type_filter": kind, "resource_name_filter": name, "pattern_type_filter": pattern}
        for kind, name, pattern in itertools.product(
            (ANY, Resource.TOPIC), (None, "", "*", "ord", "orders", "orders2"), (ANY, MATCH, LITERAL, PREFIXED)
        )
    ),
    *(acl.as_filter() for acl in SAMPLES),
    *(EVERYTHING | {"principal_filter": principal} for principal in ("User:bob", "User:*", "")),
    *(EVERYTHING | {"host_filter": host} for host in ("*", "10.0.0.1")),
    *(EVERYTHING | {"operation": operation} for operation in (Operation.ALL, Operation.READ, 99, -1)),
    *(EVERYTHING | {"permission_type": permission} for permission in (DENY, ALLOW, 99)),
    EVERYTHING | {"resource_type_filter": 99},
]


@pytest.fixture
def twins(guarded_clusters, watch):
    with contextlib.closing(Twins(*map(watch, guarded_clusters))) as made:
        for cluster in guarded_clusters:
            acls.revoke_all(cluster)
        yield made


def grant(twins, *granted):
    for cluster in twins.clusters:
        acls.grant(cluster, *granted)


def in_order(answer):
    for struct in reversed(list(acls.structs_in(answer))):
        for field in struct.keys() & {"resources", "acls", "matching_acls"}:
            struct[field].sort(key=repr)


def without_causes(answer):
    """Odradek says why, where Kafka says only that it failed."""
    for result in answer.results:
        if result.error_code == Error.UNKNOWN_SERVER_ERROR or result.error_message.startswith("Failed to create ACL"):
            result["error_message"] = ""


def ask_what_is_left(twins):
    return acls.listed(twins.ask("DescribeAcls", 3, "what is left", in_order, **EVERYTHING))


@every_version("DescribeAcls", quick=[0, 3])
def test_describe_acls(twins, version):
    grant(twins, *SAMPLES)
    for wanted in FILTERS:
        twins.ask("DescribeAcls", version, wanted, in_order, **wanted)
    assert ask_what_is_left(twins) == set(SAMPLES)
    assert twins.ask("DescribeAcls", version, **EVERYTHING | {"operation": 0}) is CLOSED


@every_version("CreateAcls", quick=[0, 3])
def test_create_acls(twins, version):
    def create(*wanted):
        creations = [acl.as_creation() for acl in wanted]
        answer = twins.ask("CreateAcls", version, wanted, without_causes, creations=creations)
        return answer if answer is CLOSED else [result.error_code for result in answer.results]

    assert create() == []
    assert set(create(*SAMPLES, READS_ORDERS)) == set(create(READS_ORDERS)) == {Error.NONE}
    faults = [
        *({"resource_name": name} for name in ("", "a/b", ".", "..", "a\0b", "a\nb", "\U0001f600")),
        *({field: code} for field in ("resource_type", "operation", "permission_type") for code in (ANY, 99, -1)),
        {"resource_type": Resource.CLUSTER},
        {"resource_name": "other", "principal": "alice"},
        *({"resource_pattern_type": code} for code in ((ANY, MATCH, 99) if version else ())),
    ]
    for number, fault in enumerate(faults):
        assert create(replace(READS_ORDERS, **fault), replace(READS_ORDERS, host=f"10.0.1.{number}"))[0] != Error.NONE
    assert create(replace(READS_ORDERS, operation=0)) is CLOSED
    ask_what_is_left(twins)


@every_version("DeleteAcls", quick=[0, 3])
def test_delete_acls(twins, version):
    def delete(*filters):
        return twins.ask("DeleteAcls", version, filters, in_order, filters=list(filters))

    for filters in [[], *([wanted] for wanted in FILTERS[version::4]), FILTERS[::-1]]:
        grant(twins, *SAMPLES)
        delete(*filters)
        left = ask_what_is_left(twins)
    assert len(left) == (0 if version else sum(acl.resource_pattern_type == PREFIXED for acl in SAMPLES))
    assert delete(EVERYTHING | {"permission_type": 0}) is CLOSED


def test_the_znodes_and_notices_are_kafkas(twins):
    def last_notice(cluster, acl):
        queue = "/kafka-acl-changes" if acl.resource_pattern_type == LITERAL else "/kafka-acl-extended-changes"
        return cluster.znodes.get(f"{queue}/{max(cluster.znodes.get_children(queue))}")[0].decode()

    for acl in SAMPLES:
        grant(twins, acl)
        twins.compare_znodes(acl.path)
        twins.compare("notice", acl.path, *(last_notice(cluster, acl) for cluster in twins.clusters))
        twins.ask("DeleteAcls", 3, filters=[acl.as_filter()])
        assert not any(cluster.znodes.exists(acl.path) for cluster in twins.clusters)


@pytest.mark.parametrize("version", range(4))
def test_without_an_authorizer_the_requests_are_refused(kafka_cluster, cluster, version):
    bodies = {
        "DescribeAcls": EVERYTHING,
        "CreateAcls": {"creations": [READS_ORDERS.as_creation()] * 2},
        "DeleteAcls": {"filters": [EVERYTHING] * 2},
    }
    with contextlib.closing(Twins(kafka_cluster, cluster)) as plain:
        for api, body in bodies.items():
            assert acls.error_codes(plain.ask(api, version, **body)) == {Error.SECURITY_DISABLED}
        assert plain.differences == []


def test_random_acls_add_up_to_the_same_rights(twins):
    """Prefixes within prefixes, wildcards, hosts, denials and implied operations."""
    chance = random.Random(1)
    names = ["".join(letters) for length in (1, 2, 3) for letters in itertools.product("ab", repeat=length)]
    operations = [operation for operation in Operation if operation < Operation.IDEMPOTENT_WRITE]

    def random_acl():
        return Acl(
            chance.choice([*operations, Operation.WRITE, Operation.WRITE, Operation.ALL]),
            chance.choice([Resource.TOPIC] * 5 + [Resource.GROUP]),
            chance.choice([*names, *names[:6], "*"]),
            chance.choice([LITERAL, PREFIXED]),
            chance.choice(["User:alice", "User:alice", "User:*", "User:bob", "Group:*"]),
            chance.choice(["*", "*", "127.0.0.1", "127.0.0.2"]),
            chance.choice([ALLOW, ALLOW, DENY]),
        )

    topics = [{"name": name} for name in [*names, "abab", "c", "*"]]
    seen, may_write = set(), set()
    with contextlib.closing(twins.as_user("alice")) as alice:
        for _ in range(40):
            chosen = [random_acl() for _ in range(chance.choice([3, 10, 30]))]
            twins.ask("DeleteAcls", 3, "", in_order, filters=[EVERYTHING])
            grant(twins, *chosen)
            fields = {"topics": topics, "allow_auto_topic_creation": False, "include_topic_authorized_operations": True}
            seen |= {topic.topic_authorized_operations for topic in alice.ask("Metadata", 12, chosen, **fields).topics}
            # With an id but no epoch, a request that is allowed is invalid.
            may_write.add(alice.ask("InitProducerId", 4, chosen, transactional_id=None, producer_id=1).error_code)
    assert len(seen) > 10
    assert may_write == {Error.INVALID_REQUEST, Error.CLUSTER_AUTHORIZATION_FAILED}


def test_a_fetch_session_hears_at_once_that_a_right_is_gone_or_back(twins):
    name, _ = twins.create_topic()
    right = Acl(Operation.READ, Resource.TOPIC, name)
    grant(twins, right)
    with contextlib.closing(twins.as_user("alice")) as alice:
        session_id = alice.ask("Fetch", 12, **fetch_request(name, session_epoch=0)).session_id
        assert alice.ask("Fetch", 12, session_id=session_id, session_epoch=1).responses == []
        twins.ask("DeleteAcls", 3, filters=[right.as_filter()])
        answer = alice.ask("Fetch", 12, session_id=session_id, session_epoch=2)
        assert Error.TOPIC_AUTHORIZATION_FAILED in acls.error_codes(answer)
        grant(twins, right)
        (topic,) = alice.ask("Fetch", 12, session_id=session_id, session_epoch=3).responses
        assert topic.partitions[0].error_code == Error.NONE
