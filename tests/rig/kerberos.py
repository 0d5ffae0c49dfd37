"""A realm served by MIT's KDC on loopback. Nothing is looked up in DNS, and no settings of the machine are read."""

from __future__ import annotations

import os
import socket
from pathlib import Path

from rig.distributions import Distribution, run
from rig.server import Server

REALM = "ODRADEK.TEST"
LOGIN_MODULE = "com.sun.security.auth.module.Krb5LoginModule"
BROKER_PRINCIPAL = "kafka/localhost"


class Kdc(Server):
    def __init__(self, home: Path) -> None:
        super().__init__(home)
        self.config = home / "krb5.conf"
        self.config.write_text(f"""
[libdefaults]
    default_realm = {REALM}
    dns_lookup_kdc = false
    dns_lookup_realm = false
    dns_uri_lookup = false
    dns_canonicalize_hostname = false
    qualify_shortname = ""
    rdns = false
    udp_preference_limit = 1
[realms]
    {REALM} = {{
        kdc = {self.address}
    }}
""")
        profile = home / "kdc.conf"
        profile.write_text(f"""
[realms]
    {REALM} = {{
        kdc_listen = {self.address}
        kdc_tcp_listen = {self.address}
        database_name = {home}/principals
        key_stash_file = {home}/stash
        supported_enctypes = aes256-cts-hmac-sha1-96:normal
    }}
[logging]
    kdc = STDERR
""")
        # For programs that use MIT's library as it is, such as kinit and librdkafka.
        self.environment = {
            "KRB5_CONFIG": str(self.config),
            "KRB5CCNAME": f"FILE:{home}/tickets",
            "KRB5RCACHEDIR": str(home),
        }
        self.jvm_flag = f"-Djava.security.krb5.conf={self.config}"
        self._own_environment = {
            **self.environment,
            "KRB5_KDC_PROFILE": str(profile),
            "PATH": os.environ["PATH"] + ":/usr/sbin",
        }
        run("kdb5_util", "create", "-s", "-P", "master-secret", environment=self._own_environment)

    def start(self) -> None:
        self.spawn(["krb5kdc", "-n"], self._own_environment)
        self.wait_until(self._listens, "to listen")

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def known_to(self, distribution: Distribution) -> Distribution:
        """Kafka's scripts and Odradek's find the realm by the same flag."""
        added = {"KAFKA_OPTS": self.jvm_flag, "KRB5RCACHEDIR": str(self.home)}
        return Distribution(distribution.home, {**distribution.environment, **added})

    def administer(self, *command: object) -> None:
        run("kadmin.local", *command, environment=self._own_environment)

    def keytab(self, principal: str) -> Path:
        """Creates the principal on first use."""
        path = self.home / f"{principal.replace('/', '-')}.keytab"
        if not path.exists():
            self.administer("addprinc", "-randkey", "+requires_preauth", principal)
            self.administer("ktadd", "-k", path, principal)
        return path

    def jaas(self, principal: str) -> str:
        options = f'useKeyTab=true storeKey=true keyTab="{self.keytab(principal)}" principal="{principal}@{REALM}"'
        return f"{LOGIN_MODULE} required {options};"

    def kinit(self, principal: str, cache: Path) -> None:
        run("kinit", "-k", "-t", self.keytab(principal), "-c", cache, principal, environment=self.environment)

    def logins_of(self, principal: str) -> int:
        """How many tickets it has got by proving who it is."""
        return sum(
            "AS_REQ" in line and "ISSUE" in line and f" {principal}@" in line for line in self.output().splitlines()
        )

    def listener_settings(self, listener: str) -> dict[str, object]:
        """The listener must be advertised as localhost."""
        return {
            f"listener.name.{listener.lower()}.gssapi.sasl.jaas.config": self.jaas(BROKER_PRINCIPAL),
            "sasl.kerberos.service.name": "kafka",
        }

    def client_settings(self, principal: str) -> dict[str, object]:
        return {
            "security.protocol": "SASL_PLAINTEXT",
            "sasl.mechanism": "GSSAPI",
            "sasl.kerberos.service.name": "kafka",
            "sasl.jaas.config": self.jaas(principal),
        }
