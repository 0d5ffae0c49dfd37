"""Passwords among a broker's settings in ZooKeeper. A key store that opens shows that its password was decrypted."""

import pytest

from rig import configs, tls
from rig.certificates import KEY_PASSWORD, STORE_PASSWORD, certificates
from rig.distributions import odradek
from rig.errors import Error
from rig.server import write_properties
from rig.takeover import check, create_chroot

SECRET, OLD_SECRET = "password.encoder.secret", "password.encoder.old.secret"
FIRST, SECOND = "the first secret", r"the second s\u00e9cret"
RECIPES = {
    "default": {},
    "gcm": {
        "password.encoder.cipher.algorithm": "AES/GCM/NoPadding",
        "password.encoder.key.length": 256,
        "password.encoder.keyfactory.algorithm": "PBKDF2WithHmacSHA1",
        "password.encoder.iterations": 1024,
    },
    "des": {"password.encoder.cipher.algorithm": "DESede/CBC/PKCS5Padding", "password.encoder.key.length": 192},
    "padded stream": {"password.encoder.cipher.algorithm": "AES/CFB/PKCS5Padding"},
}


class Keeper:
    """A broker whose listener VAULT has its key store only in ZooKeeper."""

    def __init__(self, cluster):
        self.cluster, self.broker = cluster, cluster.broker
        (self.port,) = tls.add_listeners(self.broker, {"VAULT": {}}).values()
        self.broker.settings[SECRET] = FIRST
        self.store = tls.for_listener("VAULT", certificates().key_store("broker"))
        create_chroot(cluster)

    def store_with(self, tools, recipe):
        path = self.cluster.home / "passwords.properties"
        write_properties(path, {SECRET: FIRST, **recipe, **self.store})
        entity = ("--entity-type", "brokers", "--entity-name", 0)
        way = ("--zookeeper", self.cluster.zookeeper_connect)
        tools.run("kafka-configs", *way, "--alter", *entity, "--add-config-file", path)

    def stored(self):
        stored = self.cluster.read_znode("/config/brokers/0")["config"]
        assert stored.keys() == self.store.keys()
        assert not [word for word in (STORE_PASSWORD, KEY_PASSWORD, FIRST, SECOND) if word in str(stored)]
        return stored

    def serve_as(self, distribution):
        self.broker.swap(distribution)
        with tls.greet(self.port, certificates().context()) as connection:
            assert tls.is_shown("broker", connection)


@pytest.fixture
def keeper(make_cluster):
    return Keeper(make_cluster(start=False))


@pytest.mark.odradek_only
def test_a_password_is_stored_before_the_first_start_and_outlasts_a_change_of_secret(keeper):
    broker = keeper.broker
    keeper.store_with(odradek(), {})
    before = keeper.stored()
    keeper.serve_as(odradek())
    described = configs.describe(broker, configs.BROKER, 0)["listener.name.vault.ssl.keystore.password"]
    assert (described.value, described.is_sensitive) == (None, True)
    broker.stop()

    broker.settings[SECRET] = SECOND
    report = check(broker)
    assert not report["go"]
    assert any("encrypted with another secret" in warning for warning in report["warnings"])
    assert "encrypted with another secret" in broker.start_and_fail()
    assert keeper.stored() == before

    broker.settings[OLD_SECRET] = FIRST
    assert check(broker)["go"]
    keeper.serve_as(odradek())
    del broker.settings[OLD_SECRET]
    keeper.serve_as(odradek())


def test_a_broker_without_a_secret_stores_no_password(make_cluster):
    cluster = make_cluster()
    answer = configs.try_to_alter(cluster.broker, configs.BROKER, 0, {"listener.name.a.ssl.key.password": "hunter2"})

    assert answer.error_code != Error.NONE
    assert "Password encoder secret not configured" in answer.error_message
    assert cluster.read_znode("/config/brokers/0") is None


@pytest.mark.full
@pytest.mark.odradek_only
@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_each_kind_of_broker_reads_what_the_others_command_stored(keeper, kafka, recipe):
    keeper.broker.settings |= recipe  # Kafka cannot read GCM otherwise
    for writer, reader in ((kafka, odradek()), (odradek(), kafka)):
        keeper.broker.stop()
        keeper.store_with(writer, recipe)
        keeper.stored()
        keeper.serve_as(reader)


@pytest.mark.full
@pytest.mark.odradek_only
def test_each_kind_of_broker_reads_what_the_other_stored(keeper, kafka):
    keeper.store_with(odradek(), {})
    keeper.broker.settings |= {SECRET: SECOND, OLD_SECRET: FIRST}
    keeper.serve_as(odradek())
    del keeper.broker.settings[OLD_SECRET]

    for reader in (kafka, odradek(), kafka):
        before = keeper.stored()
        configs.alter(keeper.broker, configs.BROKER, 0, keeper.store)
        assert keeper.stored() != before
        keeper.serve_as(reader)
