"""The requests of SASL outside a login, and those about SCRAM credentials."""

from urllib.parse import quote

from rig.cluster import unique_name
from rig.errors import Error
from rig.sasl import ScramKeys
from rig.twins import every_version

SHA_256, SHA_512 = ScramKeys("SCRAM-SHA-256", "one"), ScramKeys("SCRAM-SHA-512", "two", iterations=16384)


@every_version("SaslHandshake")
def test_a_handshake_where_there_is_no_sasl(twins, version):
    assert twins.ask("SaslHandshake", version, mechanism="PLAIN").error_code == Error.ILLEGAL_SASL_STATE


@every_version("SaslAuthenticate")
def test_a_token_where_there_is_no_sasl(twins, version):
    assert twins.ask("SaslAuthenticate", version, auth_bytes=b"any").error_code == Error.ILLEGAL_SASL_STATE


@every_version("AlterUserScramCredentials")
def test_alter_user_scram_credentials(twins, version):
    user, other = unique_name("CN=ü, a*b/c"), unique_name("user")
    znode = "/config/users/" + quote(user, safe="")

    def alter(case, upsertions=(), deletions=()):
        answer = twins.ask(
            "AlterUserScramCredentials",
            version,
            case,
            lambda answer: answer.results.sort(key=lambda result: result.user),
            upsertions=list(upsertions),
            deletions=[{"name": name, "mechanism": mechanism} for name, mechanism in deletions],
        )
        twins.compare_znodes(znode, f"/config/users/{other}")
        return [result.error_code for result in answer.results]

    sound = SHA_256.as_upsertion(user)
    assert alter("nothing") == []
    assert alter("both", [sound, SHA_512.as_upsertion(user)]) == [Error.NONE]
    for fault in ({"name": ""}, {"mechanism": 0}, {"mechanism": -1}, {"iterations": 4095}, {"iterations": 16385}):
        alter(fault, [sound | {"salt": b"new"} | fault])
    alter("faulty deletions", deletions=[("", 1), (user, 3), (other, 1)])
    alter("twice", [sound, sound, SHA_256.as_upsertion(other)])
    alter("set and deleted", [sound], [(user, 1)])
    alter("twice, and faulty", [sound, sound | {"iterations": 1}])
    alter("half of it missing", [SHA_256.as_upsertion(other) | {"salt": b"new"}], [(other, 2)])
    alter("one for the other", [SHA_512.as_upsertion(other)], [(other, 1)])
    assert alter("the last", deletions=[(user, 1), (user, 2)]) == [Error.NONE]

    for cluster in twins.clusters:
        cluster.write_znode(znode, {"version": 1, "config": {"producer_byte_rate": "1000"}})
    alter("beside a quota", [sound])
    alter("leaving the quota", deletions=[(user, 1)])


@every_version("DescribeUserScramCredentials")
def test_describe_user_scram_credentials(twins, version):
    stem = unique_name("user")
    both, one, quota_only, absent = (stem + end for end in (" both", "=one", "-quota", "-absent"))
    upsertions = [SHA_512.as_upsertion(both), SHA_256.as_upsertion(both), SHA_512.as_upsertion(one)]
    for cluster in twins.clusters:
        cluster.broker.call("AlterUserScramCredentials", upsertions=upsertions)
        cluster.write_znode(f"/config/users/{quota_only}", {"version": 1, "config": {"producer_byte_rate": "1000"}})

    def only_ours(answer):
        answer["results"] = [result for result in answer.results if result.user.startswith(stem)]

    for everyone in (None, []):
        answer = twins.ask("DescribeUserScramCredentials", version, everyone, only_ours, users=everyone)
        assert [len(result.credential_infos) for result in answer.results] == [2, 1]
    for names in ([one, absent, both, quota_only], [both, "", one, both, ""]):
        twins.ask("DescribeUserScramCredentials", version, names, users=[{"name": name} for name in names])
