"""The container's entry point, run as it is. Nothing here builds or runs an image."""

import re

import pytest

from rig.distributions import CHECKOUT, odradek, run
from rig.takeover import settings_in_force

pytestmark = pytest.mark.odradek_only

ENTRY_POINT = CHECKOUT / "bin/lib/container-start"


@pytest.fixture
def places(tmp_path):
    for folder in ("mounted", "secrets"):
        (tmp_path / folder).mkdir()
    return {
        **odradek().environment,
        "LOG_DIR": str(tmp_path / "logs"),
        "ODRADEK_MOUNTED_CONFIG": str(tmp_path / "mounted"),
        "ODRADEK_SECRETS": str(tmp_path / "secrets"),
        "ODRADEK_CONFIG": str(tmp_path / "server.properties"),
    }


def test_variables_beat_the_mounted_file_and_stay_text(make_cluster, places, tmp_path):
    cluster = make_cluster(1, start=False)
    broker = cluster.broker
    mounted = f"\ufeffzookeeper.connect={cluster.zookeeper_connect}\r\nnum.partitions=2\r\nlog.retention.hours=5"
    (tmp_path / "mounted/server.properties").write_text(mounted)
    variables = {
        "KAFKA_BROKER_ID": "0",
        "KAFKA_LISTENERS": f"PLAINTEXT://{broker.address}",
        "KAFKA_LOG_DIRS": str(broker.data),
        "KAFKA_NUM_PARTITIONS": "3",
        "KAFKA_BROKER_RACK": "$(touch taken) `x`\nlog.retention.hours=1",
        "KAFKA_LOG_CLEANUP_POLICY": "compact,\\\n  delete",
        "KAFKA_LOG4J_LOGGERS": "kafka.request.logger=DEBUG",
        "KAFKA_HEAP_OPTS": "-Xmx1g",
        "KAFKA_PORT": "tcp://kafka:9092",
    }
    broker.spawn([ENTRY_POINT], places | variables)
    broker.wait_ready()
    settings = settings_in_force(broker)
    assert [settings[name] for name in ("num.partitions", "log.retention.hours", "log.cleanup.policy")] == [
        "3",
        "5",
        "compact,delete",
    ]
    assert settings["broker.rack"] == variables["KAFKA_BROKER_RACK"]
    assert "Request Metadata" in broker.output()
    assert "is not a broker setting" not in broker.output()
    assert (tmp_path / "server.properties").stat().st_mode & 0o077 == 0


def test_names_secrets_and_listeners_follow_the_apache_image(places, tmp_path):
    (tmp_path / "secrets/store.jks").touch()
    (tmp_path / "secrets/password").write_text("sesame\r\n")
    variables = {
        "KAFKA_ADVERTISED_LISTENERS": "A://one:1,B://[::1]:2",
        "KAFKA_LISTENER_NAME_MY__NET_SCRAM___SHA___256_SASL_JAAS_CONFIG": "x",
        "KAFKA_SSL_KEYSTORE_FILENAME": "store.jks",
        "KAFKA_SSL_KEY_CREDENTIALS": "password",
    }
    assert "zookeeper.connect is not set" in run(ENTRY_POINT, check=False, environment=places | variables).stdout
    assert (tmp_path / "server.properties").read_text().split() == [
        "advertised.listeners=A://one:1,B://[::1]:2",
        "listeners=A://0.0.0.0:1,B://0.0.0.0:2",
        "listener.name.my_net.scram-sha-256.sasl.jaas.config=x",
        f"ssl.keystore.location={tmp_path}/secrets/store.jks",
        "ssl.key.password=sesame",
    ]
    missing = run(ENTRY_POINT, check=False, environment=places | {"KAFKA_SSL_TRUSTSTORE_FILENAME": "none"})
    assert (missing.returncode, "secrets/none, which cannot be read" in missing.stderr) == (1, True)
    assert run(ENTRY_POINT, "echo", "a command").stdout == "a command\n"


def test_the_variables_of_the_compose_file_start_a_broker(make_cluster, places):
    cluster = make_cluster(1, start=False)
    broker = cluster.broker
    text = (CHECKOUT / "compose.yaml").read_text()
    # Only addresses and folders differ here.
    for theirs, ours in {
        "zookeeper:2181": cluster.zookeeper_connect,
        "localhost:9092": broker.address,
        "broker:19092": f"127.0.0.1:{broker.reserve_port()}",
        "0.0.0.0:9404": "127.0.0.1:0",
        "/var/lib/kafka/data": str(broker.data),
    }.items():
        text = text.replace(theirs, ours)
    variables = dict(re.findall(r"^ +(KAFKA_\w+): (.*)$", text, re.MULTILINE))
    broker.spawn([ENTRY_POINT], places | variables | {"KAFKA_LISTENERS": variables["KAFKA_ADVERTISED_LISTENERS"]})
    broker.wait_ready()
    topic = cluster.create_topic()
    topic.write([b"x"])
    assert topic.values() == [b"x"]
    assert "is not a broker setting" not in broker.output()
