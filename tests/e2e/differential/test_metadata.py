"""ApiVersions, Metadata, DescribeCluster and DescribeConfigs."""

from uuid import UUID

from rig.cluster import unique_name
from rig.configs import BROKER, TOPIC
from rig.errors import Error
from rig.twins import CLOSED, every_version

ILLEGAL_NAMES = ["", ".", "..", "a/b", "a b", "ü", "a\0b", "x" * 250]


def without_table(answer):
    """It has a test of its own."""
    answer["api_keys"] = bool(answer.api_keys)


@every_version("ApiVersions")
def test_api_versions(twins, version):
    for name, release in [("client", "1.0"), ("a-b.c", "x"), ("", "1"), ("a b", "1"), ("client", "-1"), ("client", "")]:
        fields = {"client_software_name": name, "client_software_version": release}
        twins.ask("ApiVersions", version, fields, without_table, **fields)


def test_the_table_of_requests_is_kafkas(twins):
    theirs, ours = (connection.call("ApiVersions", 0).api_keys for connection in twins.connections)
    assert ours == theirs


@every_version("Envelope")
def test_an_envelope_closes_the_connection(twins, version):
    assert twins.ask("Envelope", version, request_data=b"any", client_host_address=bytes(4)) is CLOSED


@every_version("Metadata")
def test_metadata(twins, version):
    name, topic_id = twins.create_topic(partitions=3)

    def only_ours(answer):
        answer["topics"] = [topic for topic in answer.topics if topic.name == name]

    def ask(case, topics, adjust=None, **fields):
        return twins.ask("Metadata", version, case, adjust, topics=topics, allow_auto_topic_creation=False, **fields)

    assert len(ask("all", None if version else [], only_ours).topics[0].partitions) == 3
    ask("none", [], only_ours)
    ask("twice", [{"name": name}] * 2)
    operations = {"include_topic_authorized_operations": True, "include_cluster_authorized_operations": True}
    ask("operations", [{"name": name}], **operations)
    ask("illegal names", [{"name": each} for each in [name, *ILLEGAL_NAMES]])
    if version >= 4:
        for _ in range(2):
            absent = ask("absent", [{"name": name + "x"}], **operations)
        assert absent.topics[0].error_code == Error.UNKNOWN_TOPIC_OR_PARTITION
    if version >= 10:
        ask("by id", [{"name": None, "topic_id": topic_id}], **operations)
        ask("by a strange id", [{"name": None, "topic_id": UUID(int=77)}])
        ask("by id, with a name", [{"name": "other", "topic_id": topic_id}])
        ask("by id and by name", [{"name": None, "topic_id": topic_id}, {"name": "other"}])
        ask("by neither", [{"name": None}])


@every_version("Metadata", quick=[0, 4, 12])
def test_auto_creation(twins, version):
    name = unique_name("auto.made")
    first = twins.ask("Metadata", version, "first", topics=[{"name": name}])
    assert first.topics[0].error_code == Error.LEADER_NOT_AVAILABLE
    for topic in twins.topics(name):
        topic.leader()
    assert twins.ask("Metadata", version, "later", topics=[{"name": name}]).topics[0].error_code == Error.NONE
    twins.ask("Metadata", version, "colliding", topics=[{"name": name.replace(".", "_")}])
    twins.ask("Metadata", version, "illegal", topics=[{"name": each} for each in ILLEGAL_NAMES])


@every_version("DescribeCluster")
def test_describe_cluster(twins, version):
    for operations in (False, True):
        for kind in (0, 2, 3, 1):
            fields = {"include_cluster_authorized_operations": operations, "endpoint_type": kind}
            answer = twins.ask("DescribeCluster", version, fields, **fields)
        assert answer.controller_id == 0


def without_documentation(answer):
    """The descriptions of the settings are Odradek's own."""
    for result in answer.results:
        for config in result.configs:
            config.pop("documentation", None)


def resource(kind, name, keys=None):
    return {"resource_type": kind, "resource_name": name, "configuration_keys": keys}


@every_version("DescribeConfigs")
def test_topic_configs(twins, version):
    overrides = {"retention.ms": " 5000000", "cleanup.policy": "compact, delete", "min.cleanable.dirty.ratio": ".25"}
    name, _ = twins.create_topic({**overrides, "preallocate": "FALSE", "segment.bytes": 1 << 30})

    def ask(case, *resources, **fields):
        return twins.ask("DescribeConfigs", version, case, resources=list(resources), **fields)

    assert len(ask("all", resource(TOPIC, name), include_synonyms=True).results[0].configs) > 30
    for keys in ([], ["retention.ms", "flush.ms", "flush.ms"], ["nonsense"]):
        ask(keys, resource(TOPIC, name, keys))
    for kind, other in [(TOPIC, "absent"), (TOPIC, "a/b"), (TOPIC, ""), (BROKER, "7"), (BROKER, "x"), (0, ""), (9, "")]:
        ask((kind, other), resource(kind, other), resource(TOPIC, name, ["flush.ms"]))
    ask("nothing")
    documented = {"resources": [resource(TOPIC, name)], "include_documentation": True}
    twins.ask("DescribeConfigs", version, "documented", without_documentation, **documented)


@every_version("DescribeConfigs")
def test_broker_configs(twins, version):
    def by_name_without_addresses(answer):
        for result in answer.results:
            for config in result.configs:
                if config.name in ("listeners", "log.dirs", "zookeeper.connect"):
                    for entry in (config, *config.get("synonyms", [])):
                        entry["value"] = "its own"

    for name in ("", "0"):
        body = {"resources": [resource(BROKER, name)], "include_synonyms": True}
        answer = twins.ask("DescribeConfigs", version, name, by_name_without_addresses, **body)
    assert len(answer.results[0].configs) > 200
