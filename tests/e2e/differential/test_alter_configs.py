import pytest

from rig.configs import (
    ALL_BROKERS,
    APPEND,
    BROKER,
    CLIENT_METRICS,
    LOGGER,
    SET,
    SUBTRACT,
    TOPIC,
    describe,
    resource,
)
from rig.errors import Error
from rig.twins import every_version
from rig.waiting import wait_until

BAD_FOR_TOPICS = [
    {"retention.ms": "soon"},
    {"retention.ms": -2},
    {"segment.bytes": 1 << 40},
    {"cleanup.policy": "compact,shred"},
    {"compression.type": "GZIP"},
    {"retention.msec": 1},
    {"log.retention.ms": 1},
    {"min.compaction.lag.ms": 10, "max.compaction.lag.ms": 5},
    {"remote.storage.enable": "true"},
    {"leader.replication.throttled.replicas": "0-1"},
]
BAD_FOR_BROKERS = [
    {"log.segment.bytes": "big"},
    {"log.segment.bytes": 1},
    {"log.retention.ms": 0},
    {"max.connections": -1},
    {"log.cleanup.policy": "shred"},
    {"leader.replication.throttled.rate": "fast"},
]
# Kafka's message has the name of a Scala or Java class in it.
BAD_IN_OUR_WORDS = [
    {"log.dirs": "/elsewhere"},
    {"log.retention.hours": 1},
    {"log.cleaner.threads": 3},
    {"log.cleaner.threads": 0},
    {"num.replica.fetchers": 3},
    {"listeners": "nonsense"},
    {"listeners": "OTHER://127.0.0.1:0"},
    {"advertised.listeners": "PLAINTEXT://0.0.0.0:9092"},
    {"advertised.listeners": "SSL://127.0.0.1:9093"},
    {"ssl.keystore.password": "secret"},
]


def without_messages(answer):
    for response in answer.responses:
        response["error_message"] = response.error_message and "in its own words"


class Altering:
    def __init__(self, twins, api, version):
        self.twins, self.api, self.version = twins, api, version

    def __call__(self, *resources, adjust=None, **fields):
        """Returns the error code of each resource."""
        answer = self.twins.ask(self.api, self.version, resources, adjust, resources=list(resources), **fields)
        return [response.error_code for response in answer.responses]

    def compare_descriptions(self, kind, name, keys):
        wanted = [{"resource_type": kind, "resource_name": str(name), "configuration_keys": keys}]
        self.twins.ask("DescribeConfigs", 4, (kind, name), resources=wanted, include_synonyms=True)


@pytest.fixture
def clean_brokers(twins):
    """The brokers are shared, so their settings are put back."""
    yield
    for cluster in twins.clusters:
        cluster.broker.call("AlterConfigs", resources=[resource(BROKER, name, {}) for name in (0, ALL_BROKERS)])
        wait_until(
            lambda broker=cluster.broker: all(each.config_source > 3 for each in describe(broker, BROKER, 0).values()),
            "the file's settings",
        )


def check_topics(alter, name):
    assert alter(resource(TOPIC, name, {"retention.ms": " 5000000", "cleanup.policy": "compact"})) == [Error.NONE]
    assert alter(resource(TOPIC, name, {"flush.ms": 7})) == [Error.NONE]
    assert alter(resource(TOPIC, name, {"flush.ms": 8}), validate_only=True) == [Error.NONE]
    for settings in BAD_FOR_TOPICS:
        assert alter(resource(TOPIC, name, settings)) == [Error.INVALID_CONFIG]
    alter.twins.compare_znodes(f"/config/topics/{name}")
    alter.compare_descriptions(TOPIC, name, None)

    good = resource(TOPIC, name, {"flush.ms": 9})
    for kind, other in [(TOPIC, "absent"), (TOPIC, "a/b"), (TOPIC, ""), (BROKER, 7), (BROKER, "x"), (0, ""), (9, "")]:
        alter(resource(kind, other, {}), good)
    alter(resource(CLIENT_METRICS, "any", {}))
    if alter.api != "AlterConfigs":  # which Kafka leaves unanswered if it names a resource twice
        alter(good, resource(TOPIC, "absent", {}), good)
    alter({**good, "configs": [{"name": "flush.ms", "value": "1"}, {"name": "flush.ms", "value": "2"}]})
    alter({**good, "configs": [{"name": key, "value": None} for key in ("flush.ms", "retention.ms")]})
    alter()
    alter.twins.compare_znodes(f"/config/topics/{name}")


def check_brokers(alter, topic):
    def wait_for(name, key, value):
        for cluster in alter.twins.clusters:
            wait_until(
                lambda broker=cluster.broker: describe(broker, BROKER, name).get(key, {}).get("value") == value, key
            )

    assert alter(resource(BROKER, ALL_BROKERS, {"log.retention.ms": 900_000_000, "max.connections": 900})) == [0]
    wait_for(ALL_BROKERS, "max.connections", "900")
    assert alter(resource(BROKER, 0, {"num.replica.fetchers": 2})) == [Error.NONE]
    assert alter(resource(BROKER, 0, {"log.retention.ms": 800_000_000, "max.connections": 800})) == [Error.NONE]
    wait_for(0, "max.connections", "800")
    assert alter(resource(BROKER, 0, {"max.connections": 700}), validate_only=True) == [Error.NONE]
    for name in (0, ALL_BROKERS):
        keys = ["log.retention.ms", "log.retention.hours", "max.connections", "num.replica.fetchers"]
        alter.compare_descriptions(BROKER, name, keys)
    alter.compare_descriptions(TOPIC, topic, None)
    alter.twins.compare_znodes("/config/brokers/0", "/config/brokers/<default>")


def check_refusals_of_brokers(alter):
    for settings in BAD_FOR_BROKERS:
        assert alter(resource(BROKER, 0, settings)) == [Error.INVALID_REQUEST]
    for settings in BAD_IN_OUR_WORDS:
        assert alter(resource(BROKER, 0, settings), adjust=without_messages) == [Error.INVALID_REQUEST]
    alter(resource(BROKER, ALL_BROKERS, {"advertised.listeners": "PLAINTEXT://a:1"}), adjust=without_messages)


@every_version("AlterConfigs")
def test_alter_configs(twins, clean_brokers, version):
    alter = Altering(twins, "AlterConfigs", version)
    name, _ = twins.create_topic({"segment.ms": 1_000_000})
    check_topics(alter, name)
    check_refusals_of_brokers(alter)
    check_brokers(alter, name)
    assert alter(resource(LOGGER, 0, {"root": "INFO"})) == [Error.INVALID_REQUEST]


@every_version("IncrementalAlterConfigs")
def test_incremental_alter_configs(twins, clean_brokers, version):
    alter = Altering(twins, "IncrementalAlterConfigs", version)
    name, _ = twins.create_topic({"segment.ms": 1_000_000})
    check_topics(alter, name)
    check_refusals_of_brokers(alter)
    check_brokers(alter, name)


@every_version("IncrementalAlterConfigs")
def test_edits_of_lists(twins, version):
    alter = Altering(twins, "IncrementalAlterConfigs", version)
    name, _ = twins.create_topic({"flush.ms": 5})
    for operation, settings in [
        (APPEND, {"cleanup.policy": "compact"}),
        (APPEND, {"cleanup.policy": "delete"}),
        (APPEND, {"cleanup.policy": "shred"}),
        (SUBTRACT, {"cleanup.policy": "delete,shred"}),
        (SUBTRACT, {"cleanup.policy": "compact"}),
        (APPEND, {"leader.replication.throttled.replicas": "0:0,0:1"}),
        (SUBTRACT, {"follower.replication.throttled.replicas": "0:0"}),
        (APPEND, {"flush.ms": 1}),
        (SUBTRACT, {"flush.ms": 1}),
        (SET, {"flush.ms": None, "retention.ms": None, "nonsense": None}),
    ]:
        alter(resource(TOPIC, name, settings, operation))
        twins.compare_znodes(f"/config/topics/{name}")
    alter(resource(BROKER, 0, {"max.connections": 1}, APPEND))
    alter(resource(BROKER, 0, {"max.connections": 1}, 9))


@every_version("IncrementalAlterConfigs")
def test_loggers(twins, version):
    alter = Altering(twins, "IncrementalAlterConfigs", version)
    logger = "kafka.log.LogCleaner"
    assert alter(resource(LOGGER, 0, {logger: "ERROR"})) == [Error.NONE]
    alter(resource(LOGGER, 0, {logger: "TRACE"}), validate_only=True)
    for settings in [{logger: "debug"}, {logger: "OFF"}, {logger: "WARN", "nonsense": "INFO"}, {"root": None}]:
        assert alter(resource(LOGGER, 0, settings)) != [Error.NONE]
    for operation in (APPEND, SUBTRACT):
        alter(resource(LOGGER, 0, {logger: "INFO"}, operation))
    alter(resource(LOGGER, "", {}))
    alter(resource(LOGGER, 7, {}), adjust=without_messages)
    alter.compare_descriptions(LOGGER, 0, ["root", logger])
    assert alter(resource(LOGGER, 0, {logger: "INFO"})) == [Error.NONE]
