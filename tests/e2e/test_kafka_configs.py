"""The command kafka-configs, alone and beside Kafka's own."""

import json
import shlex

import pytest

from rig.distributions import apache_kafka, odradek

pytestmark = pytest.mark.odradek_only

DEPRECATION = (
    "Warning: --zookeeper is deprecated and will be removed in a future version of Kafka.\n"
    "Use --bootstrap-server instead to specify a broker to connect to.\n"
)

WITH_A_BROKER = [
    "--alter --entity-type topics --entity-name orders --add-config 'cleanup.policy=[compact,delete], flush.ms = 5,'",
    "--describe --topic orders --all",
    "--alter --topic orders --delete-config flush.ms --add-config message.format.version=2.8",
    "--alter --topic orders --delete-config flush.ms",
    "--alter --topic orders --add-config retention.ms=soon",
    "--describe --entity-type topics",
    "--describe --topic absent",
    "--alter --broker-defaults --add-config log.retention.ms=900000000,max.connections=900",
    "--alter --broker 0 --add-config log.retention.ms=800000000,leader.replication.throttled.rate=1000000",
    "--describe --entity-type brokers",
    "--alter --entity-type brokers --entity-name 0 --delete-config log.retention.ms",
    "--describe --entity-type brokers --entity-default",
    "--alter --broker-logger 0 --add-config kafka.log.LogCleaner=WARN",
    "--alter --broker-logger 0 --add-config nonsense=WARN",
]
WITH_ZOOKEEPER = [
    "--alter --topic orders --add-config 'cleanup.policy=[compact,delete],flush.ms=5,segment.ms=9'",
    "--describe --entity-type topics --entity-name orders",
    "--alter --topic orders --delete-config flush.ms --add-config message.format.version=2.8",
    "--alter --topic orders --delete-config flush.ms",
    "--alter --topic absent --add-config flush.ms=5",
    "--describe --topic orders",
    "--describe --topic absent",
    "--alter --broker 0 --add-config leader.replication.throttled.rate=1000000",
    "--alter --broker 0 --add-config log.retention.ms=800000000",
    "--alter --broker-defaults --add-config log.retention.ms=800000000",
    "--alter --broker 7 --add-config log.retention.ms=800000000,max.connections=900",
    "--alter --broker 7 --add-config log.dirs=/elsewhere",
    "--describe --broker 7",
    "--describe --broker-defaults",
]


def configs(*arguments, check=True):
    return odradek().run("kafka-configs", *arguments, check=check)


def through(cluster, line, check=True):
    return configs("--bootstrap-server", cluster.bootstrap, *shlex.split(line), check=check)


def play(tools, way, script):
    results = (tools.run("kafka-configs", *way, *shlex.split(line), check=False) for line in script)
    return [(line, result.returncode, result.stdout) for line, result in zip(script, results, strict=True)]


def with_topics(cluster):
    for name in ("orders", "payments", "audit"):
        cluster.create_topic(name)
    return cluster


def test_a_topics_settings_are_added_described_and_deleted(cluster):
    name = cluster.create_topic().name
    added = through(cluster, f"--alter --topic {name} --add-config flush.ms=5,cleanup.policy=[compact,delete]")
    assert added.stdout == f"Completed updating config for topic {name}.\n"
    through(cluster, f"--alter --entity-type topics --entity-name {name} --delete-config flush.ms")

    assert through(cluster, f"--describe --topic {name}").stdout == (
        f"Dynamic configs for topic {name} are:\n"
        "  cleanup.policy=compact,delete sensitive=false synonyms={DYNAMIC_TOPIC_CONFIG:cleanup.policy=compact,delete, "
        "DEFAULT_CONFIG:log.cleanup.policy=delete}\n"
    )
    everything = through(cluster, f"--describe --topic {name} --all").stdout.splitlines()
    assert everything[0] == f"All configs for topic {name} are:"
    assert "  retention.ms=604800000 sensitive=false synonyms={}" in everything


def test_brokers_their_defaults_and_their_loggers_are_reached_through_any_broker(make_cluster):
    cluster = make_cluster(2)

    def ask(line):
        return configs("--bootstrap-server", cluster.broker.address, *shlex.split(line)).stdout

    assert ask("--alter --broker 1 --add-config max.connections=80") == "Completed updating config for broker 1.\n"
    assert ask("--alter --broker-defaults --add-config log.retention.ms=90") == (
        "Completed updating default config for brokers in the cluster.\n"
    )
    assert ask("--describe --entity-type brokers").splitlines() == [
        "Dynamic configs for broker 0 are:",
        "Dynamic configs for broker 1 are:",
        "  max.connections=80 sensitive=false synonyms={DYNAMIC_BROKER_CONFIG:max.connections=80, "
        "DEFAULT_CONFIG:max.connections=2147483647}",
        "Default configs for brokers in the cluster are:",
        "  log.retention.ms=90 sensitive=false synonyms={DYNAMIC_DEFAULT_BROKER_CONFIG:log.retention.ms=90}",
    ]
    ask("--alter --broker-logger 1 --add-config kafka.controller=DEBUG")
    assert "  kafka.controller=DEBUG sensitive=false synonyms={}\n" in ask("--describe --broker-logger 1")
    assert "  kafka.controller=INFO sensitive=false synonyms={}\n" in ask("--describe --broker-logger 0")


def test_json_has_each_value_with_its_source(cluster):
    name = cluster.create_topic(config={"segment.ms": 5_000_000}).name
    setting = {"name": "segment.ms", "value": "5000000", "source": "DYNAMIC_TOPIC_CONFIG"}

    def entity(synonyms):
        described = {**setting, "sensitive": False, "synonyms": synonyms}
        return {"entity_type": "topics", "entity_name": name, "configs": [described]}

    assert entity([setting]) in json.loads(through(cluster, "--describe --entity-type topics --json").stdout)
    stored = configs("--zookeeper", cluster.zookeeper_connect, "--describe", "--topic", name, "--json")
    assert json.loads(stored.stdout) == [entity([])]


@pytest.mark.parametrize(
    "content",
    [
        b"# Orders\ncleanup.policy=compact,delete\nflush.ms=5\n",
        b"\xef\xbb\xbfcleanup.policy = compact,delete \r\n\r\n  flush.ms:5\t\r\n",
    ],
    ids=["clean", "from-windows"],
)
def test_settings_are_read_from_a_file(cluster, tmp_path, content):
    name = cluster.create_topic().name
    (tmp_path / "added").write_bytes(content)
    through(cluster, f"--alter --topic {name} --add-config-file {tmp_path / 'added'}")
    stored = cluster.read_znode(f"/config/topics/{name}")["config"]
    assert stored == {"cleanup.policy": "compact,delete", "flush.ms": "5"}


def test_bad_command_lines_name_the_cause_and_change_nothing(cluster):
    name = cluster.create_topic().name
    for line, cause in [
        (f"--topic {name}", "exactly one action"),
        (f"--alter --topic {name}", "At least one of --add-config"),
        (f"--alter --topic {name} --add-config cleanup.policy=compact,delete", "cleanup.policy=[compact,delete]"),
        (f"--alter --topic {name} --add-config flush.ms=5,retention.ms=soon", "Not a number"),
        (f"--alter --topic {name} --add-config flush.ms=5 --delete-config segment.ms", "Invalid config(s): segment.ms"),
        (f"--alter --topic {name} --add-config-file /nowhere/added", "/nowhere/added"),
        ("--alter --topic absent --add-config flush.ms=5", "Topic 'absent' does not exist"),
        ("--alter --entity-type topics --add-config flush.ms=5", "entity name"),
        ("--describe --entity-type topic", "Did you mean topics?"),
        ("--describe --entity-type brokers --topic orders", "should not be used in conjunction"),
        ("--describe --broker one", "valid integer broker id"),
        ("--alter --broker '' --add-config log.retention.ms=1", "--broker is empty"),
        ("--alter --entity-type brokers --entity-name '' --add-config log.retention.ms=1", "--entity-name is empty"),
        ("--describe --broker 9", "Broker 9 is not running"),
        ("--alter --broker 0 --add-config num.network.threads=4", "would have no effect"),
        ("--alter --broker-logger 0 --add-config kafka.contoller=WARN", "Invalid broker logger(s): kafka.contoller"),
    ]:
        result = through(cluster, line, check=False)
        assert (result.returncode, cause in result.stderr) == (1, True), (line, result.stderr)
    assert cluster.read_znode(f"/config/topics/{name}")["config"] == {}


def test_zookeeper_alone_takes_settings_that_a_broker_then_starts_with(make_cluster):
    cluster = make_cluster(start=False)
    cluster.zookeeper.connect().create(cluster.chroot)

    def stored(line, check=True):
        return configs("--zookeeper", cluster.zookeeper_connect, *shlex.split(line), check=check)

    assert stored("--describe --entity-type brokers").stdout == DEPRECATION
    added = stored("--alter --broker-defaults --add-config message.max.bytes=100,num.io.threads=16")
    assert added.stdout == DEPRECATION + "Completed updating config for entity: default brokers.\n"
    assert "num.io.threads is stored, but has no effect" in added.stderr
    assert (
        "secret must be specified" in stored("--alter --broker 0 --add-config ssl.key.password=a", check=False).stderr
    )

    cluster.start()
    name = cluster.create_topic().name
    assert "  max.message.bytes=100 " in through(cluster, f"--describe --topic {name} --all").stdout
    assert "Use --bootstrap-server" in stored("--alter --broker 0 --add-config max.connections=9", check=False).stderr
    stored(f"--alter --topic {name} --add-config flush.ms=5")
    assert (
        stored("--describe --entity-type topics").stdout == f"{DEPRECATION}Configs for topic '{name}' are flush.ms=5\n"
    )


@pytest.mark.full
def test_it_prints_what_kafkas_command_prints_on_either_broker(make_cluster, kafka):
    def transcript(tools, broker):
        cluster = with_topics(make_cluster([broker]))
        played = play(tools, ["--bootstrap-server", cluster.bootstrap], WITH_A_BROKER)
        cluster.broker.stop()
        return played

    expected = transcript(kafka, kafka)
    assert transcript(odradek(), odradek()) == expected
    assert transcript(kafka, odradek()) == expected


@pytest.mark.full
def test_with_zookeeper_it_prints_what_kafka_2_8_prints(make_cluster):
    theirs, ours = (
        play(tools, ["--zookeeper", with_topics(make_cluster()).zookeeper_connect], WITH_ZOOKEEPER)
        for tools in (apache_kafka("2.8.2"), odradek())
    )
    assert ours == theirs


def test_it_works_on_a_kafka_cluster(kafka_cluster):
    name = kafka_cluster.create_topic().name
    through(kafka_cluster, f"--alter --topic {name} --add-config flush.ms=5")
    assert "  flush.ms=5 " in through(kafka_cluster, f"--describe --topic {name}").stdout
    assert "  broker.id=0 " in through(kafka_cluster, "--describe --broker 0 --all").stdout
    assert "  root=" in through(kafka_cluster, "--describe --broker-logger 0").stdout


@pytest.mark.full
def test_it_keeps_the_other_settings_on_a_kafka_that_can_only_replace_them_all(make_cluster):
    cluster = make_cluster([apache_kafka("1.1.1")])
    name = cluster.create_topic(config={"flush.ms": 5, "segment.ms": 9_000_000}).name
    through(cluster, f"--alter --topic {name} --add-config retention.ms=7000000 --delete-config flush.ms")
    stored = cluster.read_znode(f"/config/topics/{name}")["config"]
    assert stored == {"segment.ms": "9000000", "retention.ms": "7000000"}
