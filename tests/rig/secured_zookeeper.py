"""A ZooKeeper with SASL and a TLS port, and the rebuilt client library with which Odradek reaches it."""

from __future__ import annotations

import dataclasses
import fcntl
import functools
import hashlib
import os
from pathlib import Path

from kazoo.client import KazooClient
from kazoo.exceptions import NoNodeError
from kazoo.security import make_digest_acl_credential

from rig.certificates import STORE_PASSWORD, certificates
from rig.cluster import Cluster
from rig.distributions import CHECKOUT, Distribution, run
from rig.zookeeper import ZooKeeper

PASSWORDS = {"kafka": "a, b; ü", "mallory": "another-secret"}
BY_LOGIN, BY_CERTIFICATE = "sasl:kafka:31", "x509:CN=alice,O=Odradek:31"
OPEN, READABLE = "world:anyone:31", "world:anyone:1"
DIGEST_MODULE = "org.apache.zookeeper.server.auth.DigestLoginModule"


@functools.cache
def rebuilt_client() -> Path:
    """The folder of the library, which is built once for each machine and version of the recipe."""
    script = CHECKOUT / "bin/build-zookeeper-client"
    recipe = b"".join(path.read_bytes() for path in [script, *sorted((CHECKOUT / "zk/library").iterdir())])
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "odradek")
    folder = cache / f"zookeeper-client-{hashlib.sha256(recipe).hexdigest()[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "libzookeeper_mt.so.2").exists():
            run(script, folder)
    return folder


def client_section(user: str = "kafka", password: str | None = None) -> str:
    return f'Client {{ {DIGEST_MODULE} required username="{user}" password="{password or PASSWORDS[user]}"; }};\n'


def equipped(distribution: Distribution, jaas: Path | None = None, *flags: str) -> Distribution:
    """With that JAAS file and those flags in KAFKA_OPTS, and if it is Odradek, with the rebuilt library."""
    options = [f"-Djava.security.auth.login.config={jaas}"] if jaas else []
    library = {"LD_LIBRARY_PATH": str(rebuilt_client())} if distribution.is_odradek else {}
    environment = {**distribution.environment, **library, "KAFKA_OPTS": " ".join([*options, *flags])}
    return dataclasses.replace(distribution, environment=environment)


def tls_settings(holder: str | None = "alice") -> dict[str, object]:
    """For server.properties, or for --zk-tls-config-file."""
    home = certificates().home
    key = {"zookeeper.ssl.keystore.location": home / f"{holder}.p12", "zookeeper.ssl.keystore.password": STORE_PASSWORD}
    return {
        "zookeeper.ssl.client.enable": "true",
        "zookeeper.clientCnxnSocket": "org.apache.zookeeper.ClientCnxnSocketNetty",
        "zookeeper.ssl.truststore.location": home / "truststore.jks",
        "zookeeper.ssl.truststore.password": STORE_PASSWORD,
        **(key if holder else {}),
    }


class SecuredZooKeeper(ZooKeeper):
    """`tls_address` demands a certificate. Both ports take logins, and `connect()` gives the superuser."""

    def __init__(self, home: Path, server_entry: str | None = None) -> None:
        super().__init__(home)
        (self.node,) = self.nodes
        tls_port = self.node.reserve_port()
        self.tls_address = f"localhost:{tls_port}"
        users = " ".join(f'user_{name}="{password}"' for name, password in PASSWORDS.items())
        jaas = self.node.home / "jaas.conf"
        jaas.write_text(f"Server {{ {server_entry or f'{DIGEST_MODULE} required {users};'} }};\n")
        self.node.jvm_flags.append(f"-Djava.security.auth.login.config={jaas}")
        stores = certificates().home
        self.node.settings = {
            **self.node.settings,
            "serverCnxnFactory": "org.apache.zookeeper.server.NettyServerCnxnFactory",
            "authProvider.sasl": "org.apache.zookeeper.server.auth.SASLAuthenticationProvider",
            "DigestAuthenticationProvider.superDigest": make_digest_acl_credential("super", "secret"),
            "secureClientPort": tls_port,
            "secureClientPortAddress": "127.0.0.1",
            "ssl.keyStore.location": stores / "broker.p12",
            "ssl.keyStore.password": STORE_PASSWORD,
            "ssl.trustStore.location": stores / "truststore.jks",
            "ssl.trustStore.password": STORE_PASSWORD,
        }

    def connect(self, chroot: str = "") -> KazooClient:
        client = super().connect(chroot)
        client.add_auth("digest", "super:secret")
        return client


def acls_under(znodes: KazooClient, path: str = "/") -> dict[str, set[str]]:
    """Each node's ACL, as in {"sasl:kafka:31", "world:anyone:1"}."""
    try:
        entries, children = znodes.get_acls(path)[0], znodes.get_children(path)
    except NoNodeError:  # such as a notice, which a broker has dealt with meanwhile
        return {}
    found = {path: {f"{entry.id.scheme}:{entry.id.id}:{entry.perms}" for entry in entries}}
    for child in children:
        found |= acls_under(znodes, f"{path.rstrip('/')}/{child}")
    return found


def _kafkas_acl(path: str, owners: set[str]) -> set[str]:
    if path == "/consumers":
        return {OPEN}
    is_secret = path.startswith(("/config/users", "/config/brokers", "/delegation_token/tokens"))
    return owners if is_secret else owners | {READABLE}


def assert_closed(cluster: Cluster, owners: set[str]) -> dict[str, set[str]]:
    """Every znode has the ACL that Kafka gives it. Returns them."""
    found = acls_under(cluster.znodes)
    assert found == {path: _kafkas_acl(path, owners) for path in found}
    return found
