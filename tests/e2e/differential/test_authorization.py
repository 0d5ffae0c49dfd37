"""Every type of request is sent with no rights, with each right that it needs denied in turn, and with just those."""

import contextlib
from dataclasses import replace
from uuid import uuid4

import pytest

from rig import acls
from rig.acls import DENY, Operation, structs_in
from rig.cluster import unique_name
from rig.errors import Error
from rig.groups import Group
from rig.rights import CASES, Scene
from rig.transactions import Transactor
from rig.twins import CLOSED, Twins
from rig.wire import APIS

NAME_FIELDS = {"name", "topic", "topic_name", "resource_name", "group_id", "key", "transactional_id"}


@pytest.fixture(scope="module")
def as_admin(guarded_clusters):
    """Has topics with an offset committed and a transaction open. No right is ever granted on the secret ones."""
    with contextlib.closing(Twins(*guarded_clusters)) as admin:
        topic_ids = dict(admin.create_topic(name=name) for name in ("secret", "topic"))
        producer_ids = {}
        for cluster in guarded_clusters:
            for name in ("secret", "group"):
                for version in (0, None):
                    Group(cluster, name).commit({(topic, 0): 7 for topic in topic_ids}, version)
            for name in ("secret", "txn"):
                producer = Transactor(cluster, name, 900_000).init()
                for topic in topic_ids:
                    producer.add(cluster.topic(topic), 0)
            producer_ids[cluster] = producer.producer_id
            with cluster.broker.connect(user="carol") as carol:
                carol.call("CreateDelegationToken", 2, max_lifetime_ms=-1)
        admin.pair("producer_id", *producer_ids.values())
        yield admin, topic_ids, producer_ids[guarded_clusters[0]]


@pytest.fixture
def twins(as_admin, guarded_clusters, watch):
    with contextlib.closing(as_admin[0].as_user("alice")) as alice:
        alice.differences = []
        for cluster in guarded_clusters:
            watch(cluster)
        yield alice


def make_comparable(case):
    def adjust(answer):
        for struct in structs_in(answer):
            for field in struct.keys() & set(case.ignored):
                struct[field] = bool(struct[field]) and field != "error_message"
            # Kafka quotes the whole request here.
            if str(struct.get("error_message")).endswith("is not authorized."):
                struct["error_message"] = "Cluster authorization failed."
            # It also lists what it refuses apart from the rest.
            for items in struct.values():
                if isinstance(items, list) and items and isinstance(items[0], dict):
                    items.sort(key=lambda item: [str(item[field]) for field in sorted(NAME_FIELDS & item.keys())])

    return adjust


def ask(twins, case, version, scene, label):
    adjust = make_comparable(case)

    def adjust_offset_fetch(answer):
        """A deliberate difference: in v1 Kafka has no place for the group's error, and answers with nothing."""
        if acls.error_codes(answer) == {Error.GROUP_AUTHORIZATION_FAILED}:
            answer["topics"] = []
        adjust(answer)

    is_special = (case.api, version) == ("OffsetFetch", 1)
    return twins.ask(case.api, version, label, adjust_offset_fetch if is_special else adjust, **case.body(scene))


def without_names(answer):
    return [
        {field: value for field, value in struct.items() if field not in NAME_FIELDS and not isinstance(value, list)}
        for struct in structs_in(answer)
    ]


def allow_only(twins, rights):
    for cluster in twins.clusters:
        acls.revoke_all(cluster)
        acls.grant(cluster, *rights)


def check_rights(twins, as_admin, case, versions):
    admin, topic_ids, producer_id = as_admin

    def spare_topic():
        return admin.create_topic(name=unique_name("new"))

    usual = Scene({"topic": topic_ids["topic"]}, ["group"], ["txn"], producer_id, spare_topic)
    partly_secret = Scene(topic_ids, ["secret", "group"], ["secret", "txn"], producer_id, spare_topic)
    absent = Scene({"absent": uuid4()}, ["absent"], ["absent"], producer_id, lambda: ("absent", uuid4()))

    allow_only(twins, [])
    for version in versions if case.rights else []:
        refused = ask(twins, case, version, usual, "with no rights")
        assert not case.is_served(refused)
        # An id cannot be guessed, so whoever has one knows that its topic existed.
        if "by id" not in case.name and not (case.api == "Fetch" and version >= 13):
            assert without_names(ask(twins, case, version, absent, "about nothing")) == without_names(refused)

    # Every other operation is allowed, or a check for a weaker right than Kafka's would pass unseen.
    for lacking in case.rights:
        all_but_it = [replace(lacking, operation=Operation.ALL), replace(lacking, permission_type=DENY)]
        allow_only(twins, [*case.rights, *all_but_it])
        for version in versions:
            answer = ask(twins, case, version, usual, f"without {lacking}")
            assert bool(case.is_served(answer)) == case.has_stand_in

    allow_only(twins, case.rights)
    for version in versions:
        served = ask(twins, case, version, usual, "with the rights")
        assert case.is_served(served)
        assert (served is CLOSED) == (case.api == "Envelope")
        if case.rights:
            ask(twins, case, version, partly_secret, "with some rights")


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_oldest_and_newest_versions_need_the_rights_that_they_do_in_kafka(twins, as_admin, case):
    check_rights(twins, as_admin, case, sorted({case.versions[0], case.versions[-1]}))


@pytest.mark.full
@pytest.mark.parametrize("case", [case for case in CASES if len(case.versions) > 2], ids=str)
def test_the_versions_between_need_the_same(twins, as_admin, case):
    check_rights(twins, as_admin, case, case.versions[1:-1])


@pytest.mark.odradek_only
def test_every_request_that_is_served_has_a_case(guarded_clusters):
    names = {api.key: api.name for api in APIS.values()}
    served = {(names[key], newest) for key, newest in guarded_clusters[1].broker.connect().newest_versions.items()}
    missing = served - {(case.api, version) for case in CASES for version in case.versions}
    assert not missing, f"tests/rig/rights.py does not say what rights {sorted(missing)} need"
