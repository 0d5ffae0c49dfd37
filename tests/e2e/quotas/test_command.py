"""kafka-configs for users, clients and ips, alone and beside Kafka's own."""

import json
import shlex

import pytest

from rig import sasl
from rig.cluster import unique_name
from rig.connection import Connection
from rig.distributions import apache_kafka, odradek

pytestmark = pytest.mark.odradek_only

QUOTAS = [
    "--alter --user 'CN=a b,O=c' --add-config producer_byte_rate=20000000,consumer_byte_rate=1,request_percentage=.5",
    "--alter --user-defaults --add-config controller_mutation_rate=10",
    "--alter --entity-type clients --entity-default --entity-type users --entity-name bob "
    "--add-config producer_byte_rate=5",
    "--alter --user-defaults --client app --add-config producer_byte_rate=6",
    "--alter --client app --add-config consumer_byte_rate=7",
    "--alter --ip 127.9.9.9 --add-config connection_creation_rate=8",
    "--alter --ip-defaults --add-config connection_creation_rate=9000",
    "--alter --user bob --add-config SCRAM-SHA-256=[iterations=8192,password=one],SCRAM-SHA-512=[password=two]",
    "--describe --user bob --client-defaults",
    "--describe --entity-type users --entity-type clients",
    "--describe --entity-type clients",
    "--describe --entity-type ips",
    "--describe --client absent",
]
WITH_A_BROKER = [
    *QUOTAS,
    "--describe --entity-type users",
    "--alter --user bob --delete-config SCRAM-SHA-256",
    "--alter --user bob --delete-config producer_byte_rate",
    "--describe --user bob",
    "--describe --user-defaults",
]
WITH_ZOOKEEPER = [
    *QUOTAS,
    "--alter --user bob --delete-config SCRAM-SHA-256,SCRAM-SHA-512",
    "--alter --client app --delete-config producer_byte_rate",
    "--describe --entity-type users",
]


def configs(way, line, tools=None, check=True):
    return (tools or odradek()).run("kafka-configs", *way, *shlex.split(line), check=check)


def by_broker(cluster):
    return ["--bootstrap-server", cluster.bootstrap]


def by_zookeeper(cluster):
    return ["--zookeeper", cluster.zookeeper_connect]


def play(tools, way, script):
    results = [configs(way, line, tools, check=False) for line in script]
    return [(line, result.returncode, result.stdout) for line, result in zip(script, results, strict=True)]


def test_what_is_set_one_way_is_described_and_deleted_the_other(cluster):
    user, broker, zookeeper = unique_name("CN=a/b"), by_broker(cluster), by_zookeeper(cluster)
    entity = f"--user {user} --client-defaults"

    added = configs(broker, f"--alter {entity} --add-config producer_byte_rate=20000000")
    assert added.stdout == f"Completed updating config for user {user}.\n"
    assert configs(zookeeper, f"--describe {entity}").stdout.endswith(
        f"Configs for user-principal '{user}', default client-id are producer_byte_rate=20000000\n"
    )

    configs(zookeeper, f"--alter {entity} --add-config request_percentage=12.5 --delete-config producer_byte_rate")
    assert configs(broker, f"--describe {entity}").stdout == (
        f"Quota configs for user-principal '{user}', the default client-id are request_percentage=12.5\n"
    )
    for way in (broker, zookeeper):
        assert json.loads(configs(way, f"--describe {entity} --json").stdout) == [
            {"entity": {"user": user, "client-id": None}, "configs": {"request_percentage": "12.5"}}
        ]

    configs(broker, f"--alter {entity} --delete-config request_percentage")
    assert configs(broker, f"--describe {entity}").stdout == ""


def test_users_log_in_with_the_passwords_that_it_stores(make_cluster, tmp_path):
    cluster = make_cluster(settings=sasl.broker_settings(["SCRAM-SHA-512"]), start=False)
    cluster.zookeeper.connect().create(cluster.chroot)
    own = f"SCRAM-SHA-512=[password={sasl.password_of(sasl.ADMIN)}]"
    configs(by_zookeeper(cluster), f"--alter --user {sasl.ADMIN} --add-config {own}")
    cluster.start()

    client, added, password = tmp_path / "client.properties", tmp_path / "added", "a [b],c=d"
    settings = sasl.client_settings(sasl.ADMIN, "SCRAM-SHA-512")
    client.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    added.write_text(f"SCRAM-SHA-512=iterations=5000,password={password}\r\n")
    way = [*by_broker(cluster), "--command-config", client]

    def log_in():
        with Connection(cluster.broker.port) as connection:
            sasl.log_in(connection, "alice", "SCRAM-SHA-512", password)

    configs(way, f"--alter --user alice --add-config-file {added}")
    configs(way, "--alter --user alice --add-config producer_byte_rate=1024")
    log_in()
    assert configs(way, "--describe --user alice").stdout.splitlines() == [
        "Quota configs for user-principal 'alice' are producer_byte_rate=1024.0",
        "SCRAM credential configs for user-principal 'alice' are SCRAM-SHA-512=iterations=5000",
    ]

    configs(way, "--alter --user alice --delete-config SCRAM-SHA-512")
    with pytest.raises(sasl.LoginRefusedError):
        log_in()
    assert cluster.read_znode("/config/users/alice")["config"] == {"producer_byte_rate": "1024"}


@pytest.mark.parametrize("way", [by_broker, by_zookeeper])
def test_bad_command_lines_name_the_cause_and_show_no_password(cluster, way):
    name = unique_name()
    for line, cause in [
        (f"--user {name} --add-config producer_byte_rate=1MB", "1MB"),
        (f"--user {name} --add-config producer_bytes_rate=1", "Did you mean producer_byte_rate?"),
        (f"--user {name} --delete-config consumer_byte_rate", "Invalid config(s): consumer_byte_rate"),
        (f"--user {name} --add-config scram-sha-256=[password=hunter2]", "Did you mean SCRAM-SHA-256?"),
        (f"--user {name} --add-config SCRAM-SHA-256=hunter2", "Write SCRAM-SHA-256=[password=...]"),
        (f"--user {name} --add-config SCRAM-SHA-256=[iterations=1,password=hunter2]", "less than the minimum 4096"),
        (f"--user {name} --add-config SCRAM-SHA-256=[password=hunter2", "SCRAM-SHA-256"),
        (f"--user {name} --add-config SCRAM-SHA-256=[password=]", "is empty"),
        (f"--user {name} --add-config SCRAM-SHA-256=iterations=4096,password=hunter2", "SCRAM-SHA-256"),
        (f"--client {name} --add-config SCRAM-SHA-256=[password=hunter2]", "Only quota configs"),
        ("--user-defaults --add-config SCRAM-SHA-256=[password=hunter2]", "not allowed with User SCRAM"),
        ("--user '' --add-config producer_byte_rate=1", "--user is empty"),
        ("--entity-type users --add-config producer_byte_rate=1", "--entity-name or --entity-default"),
        ("--ip 127.9.9.6 --add-config producer_byte_rate=1", "Only connection quota configs"),
        ("--ip 127.9.9.6 --add-config connection_creation_rate=-1", "connection_creation_rate"),
        ("--ip 'no address' --add-config connection_creation_rate=1", "valid IP or resolvable host"),
        (f"--ip 127.9.9.6 --user {name} --add-config producer_byte_rate=1", "Only users and clients go together"),
    ]:
        result = configs(way(cluster), f"--alter {line}", check=False)
        assert (result.returncode, cause in result.stderr) == (1, True), (line, result.stderr)
        assert "hunter2" not in result.stdout + result.stderr, line
    for path in (f"users/{name}", f"clients/{name}", "ips/127.9.9.6"):
        assert not cluster.znodes.exists(f"/config/{path}")


@pytest.mark.full
def test_it_prints_what_kafkas_command_prints_on_either_broker(make_cluster, kafka):
    def transcript(tools, broker):
        cluster = make_cluster([broker])
        played = play(tools, by_broker(cluster), WITH_A_BROKER)
        cluster.broker.stop()
        return played

    expected = transcript(kafka, odradek())
    assert transcript(odradek(), odradek()) == expected
    assert transcript(odradek(), kafka) == expected


@pytest.mark.full
def test_with_zookeeper_it_prints_what_kafka_2_8_prints(make_cluster):
    """Kafka's lists entities in whatever order ZooKeeper's hash table has them."""

    def transcript(tools):
        played = play(tools, by_zookeeper(make_cluster()), WITH_ZOOKEEPER)
        return [(line, status, sorted(output.splitlines())) for line, status, output in played]

    assert transcript(odradek()) == transcript(apache_kafka("2.8.2"))
