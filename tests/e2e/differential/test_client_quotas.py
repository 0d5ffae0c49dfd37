"""DescribeClientQuotas and AlterClientQuotas, and the znodes that they leave."""

import itertools

import pytest

from rig.cluster import unique_name
from rig.errors import Error
from rig.quotas import DEFAULT, alteration
from rig.twins import every_version

# The brokers are shared, so no quota here is low enough to hold anybody back.
HIGH = 10**9
NAME, THE_DEFAULT, ANY = range(3)


def in_order(answer):
    for entry in answer.entries or []:
        entry.entity.sort(key=str)
    (answer.entries or []).sort(key=lambda entry: str(entry.entity))


def alter(twins, version, entity, quotas, **fields):
    entries = [alteration(entity, quotas)]
    return twins.ask("AlterClientQuotas", version, (entity, quotas), in_order, entries=entries, **fields).entries[0]


def stored(cluster, path):
    node = cluster.znodes.exists(path)
    return node and [node.numChildren, node.dataLength and cluster.read_znode(path)]


def last_notice(cluster):
    return cluster.read_znode("/config/changes/" + max(cluster.znodes.get_children("/config/changes")))


@every_version("AlterClientQuotas")
def test_quotas_are_stored_and_their_znodes_go_with_the_last(twins, version):
    stem = unique_name()
    name, node = f"{stem} é/*+~,CN=<a>", f"{stem}%20%C3%A9%2F%2A%2B%7E%2CCN%3D%3Ca%3E"
    user, client, both = {"user": name}, {"client-id": name}, {"user": name, "client-id": name}
    paths = [f"/config/{path}" for path in (f"users/{node}", f"clients/{node}", f"users/{node}/clients/{node}")]
    everything = {
        "producer_byte_rate": 2.0**63,
        "consumer_byte_rate": 1024.0000001,
        "request_percentage": 12.5,
        "controller_mutation_rate": 1e7,
    }
    for entity, quotas in [
        (user, everything),
        (client, {"producer_byte_rate": 0, "request_percentage": 0.0001}),
        (both, {"consumer_byte_rate": 5}),
        (user, dict.fromkeys(everything)),
        (both, {"consumer_byte_rate": None, "unknown": None}),
        (client, {"producer_byte_rate": None}),
        (client, {"request_percentage": None}),
        (client, {}),
        ({"ip": "127.9.9.9"}, {"connection_creation_rate": 5}),
        ({"ip": "127.9.9.9"}, {"connection_creation_rate": None}),
    ]:
        assert alter(twins, version, entity, quotas).error_code == Error.NONE
        for path in [*paths, "/config/ips/127.9.9.9"]:
            twins.compare(path, str((entity, quotas)), *(stored(cluster, path) for cluster in twins.clusters))
        twins.compare("notice", "", *(last_notice(cluster) for cluster in twins.clusters))
    assert [stored(twins.clusters[0], path) for path in paths] == [None] * 3

    alter(twins, version, user, everything, validate_only=True)
    assert stored(twins.clusters[1], paths[0]) is None


@every_version("AlterClientQuotas")
def test_bad_alterations(twins, version):
    user, address = {"user": unique_name()}, {"ip": "127.9.9.8"}
    for entity, quotas in [
        ({}, {"producer_byte_rate": HIGH}),
        ({"group": "a"}, {"producer_byte_rate": HIGH}),
        ({"user": ""}, {"producer_byte_rate": HIGH}),
        ({**user, **address}, {"producer_byte_rate": HIGH}),
        ({"ip": "no address"}, {"connection_creation_rate": HIGH}),
        (user, {"producer_byte_rate": HIGH, "unknown": 1}),
        (user, {"connection_creation_rate": 1}),
        (user, {"producer_byte_rate": 1.5}),
        (user, {"producer_byte_rate": -5}),
        (user, {"producer_byte_rate": 1e30}),
        (address, {"producer_byte_rate": 1}),
        (address, {"connection_creation_rate": 2.0**31}),
        (address, {"connection_creation_rate": -1}),
    ]:
        assert alter(twins, version, entity, quotas).error_code != Error.NONE, (entity, quotas)
    twins.compare_znodes(f"/config/users/{user['user']}", "/config/ips/127.9.9.8")


@pytest.mark.odradek_only
def test_what_kafka_lets_through_by_accident_is_refused(cluster):
    user = {"user": unique_name()}
    entries = [
        alteration(user, {"request_percentage": float("nan")}),
        alteration(user, {"producer_byte_rate": float("nan")}),
        alteration(user, {"SCRAM-SHA-256": None}),
    ]
    answers = cluster.broker.call("AlterClientQuotas", entries=entries).entries
    assert [each.error_code for each in answers] == [Error.INVALID_REQUEST] * 3


def component(kind, match_type, name=None):
    return {"entity_type": kind, "match_type": match_type, "match": name}


@every_version("DescribeClientQuotas")
def test_every_filter(twins, version, cleanup):
    name = unique_name("a/b c")
    names = [name, DEFAULT]
    entities = [{kind: each} for kind in ("user", "client-id") for each in names]
    entities += [{"user": user, "client-id": client} for user in names for client in names]
    stored_quotas = [
        (each, {"producer_byte_rate": HIGH + n, "request_percentage": 1e4}) for n, each in enumerate(entities)
    ]
    stored_quotas += [({"ip": each}, {"connection_creation_rate": HIGH}) for each in ("127.9.9.7", DEFAULT)]
    for entity, quotas in stored_quotas:
        alter(twins, 1, entity, quotas)
        cleanup.callback(alter, twins, 1, entity, dict.fromkeys(quotas))

    def only_this_tests(answer):
        if answer.entries:
            ours = {name, DEFAULT, "127.9.9.7"}
            answer.entries[:] = [each for each in answer.entries if {part.entity_name for part in each.entity} <= ours]
        in_order(answer)

    def choices(kind, given):
        matches = [(NAME, given), (NAME, "absent"), (THE_DEFAULT,), (ANY,)]
        return [[], *([component(kind, *match)] for match in matches)]

    filters = [user + client for user, client in itertools.product(choices("user", name), choices("client-id", name))]
    filters += choices("ip", "127.9.9.7")
    filters += [[component(kind, ANY)] * 2 for kind in ("user", "client-id", "ip")]
    filters += [[component("user", ANY), component("ip", ANY)], [component("", ANY)], [component("group", ANY)]]
    filters += [[component("user", 3)], [component("user", NAME)]]
    for components, strict in itertools.product(filters, (True, False)):
        twins.ask(
            "DescribeClientQuotas", version, (components, strict), only_this_tests, components=components, strict=strict
        )
    assert len(twins.ask("DescribeClientQuotas", version, "", only_this_tests).entries) == len(stored_quotas)
