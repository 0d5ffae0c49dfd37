"""Keys, certificates and stores. keytool makes them once for each machine.

Each holder has NAME.p12, NAME.key and NAME.crt, and NAME.pem with both. `broker` and `alice` also have NAME.jks, whose
key has a password of its own. truststore.jks, truststore.p12 and ca.crt trust the authority that signed all of them but
`stranger`.
"""

from __future__ import annotations

import fcntl
import functools
import hashlib
import itertools
import os
import shutil
import ssl
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rig.distributions import QUICK_JVM_FLAGS, run

STORE_PASSWORD = "store-secret"
KEY_PASSWORD = "key-secret"
LOOPBACK_NAMES = "san=dns:localhost,ip:127.0.0.1"

# What keytool is told about each holder. The subject is CN=NAME,O=Odradek unless it says otherwise.
HOLDERS = {
    "broker": ["-keyalg", "RSA", "-keysize", "2048", "-ext", LOOPBACK_NAMES],
    "renewed": ["-dname", "CN=broker,O=Odradek", "-ext", LOOPBACK_NAMES + ",dns:renewed.test"],
    "elsewhere": ["-dname", "CN=broker,O=Odradek", "-ext", "san=dns:elsewhere.test"],
    "expired": ["-dname", "CN=broker,O=Odradek", "-ext", LOOPBACK_NAMES, "-startdate", "-30d", "-validity", "1"],
    "stranger": ["-dname", "CN=broker,O=Odradek", "-ext", LOOPBACK_NAMES],
    "alice": [],
    "bob": [],
}


@dataclass(frozen=True)
class Certificates:
    home: Path

    def key_store(self, holder: str) -> dict[str, object]:
        """Java's settings for the holder's JKS store, or else for its PKCS12 one."""
        jks = self.home / f"{holder}.jks"
        return {
            "ssl.keystore.location": jks if jks.exists() else self.home / f"{holder}.p12",
            "ssl.keystore.password": STORE_PASSWORD,
            "ssl.key.password": KEY_PASSWORD if jks.exists() else STORE_PASSWORD,
        }

    def trust_store(self) -> dict[str, object]:
        return {"ssl.truststore.location": self.home / "truststore.jks", "ssl.truststore.password": STORE_PASSWORD}

    def broker_settings(self, holder: str = "broker") -> dict[str, object]:
        return self.key_store(holder) | self.trust_store()

    def client_settings(self, holder: str | None = None) -> dict[str, object]:
        """For Java's clients and for the commands."""
        return {"security.protocol": "SSL", **self.trust_store(), **(self.key_store(holder) if holder else {})}

    def librdkafka_settings(self, holder: str | None = None) -> dict[str, str]:
        settings = {"security.protocol": "SSL", "ssl.ca.location": str(self.home / "ca.crt")}
        if holder:
            settings["ssl.certificate.location"] = str(self.home / f"{holder}.crt")
            settings["ssl.key.location"] = str(self.home / f"{holder}.key")
        return settings

    def context(self, holder: str | None = None) -> ssl.SSLContext:
        """For `Connection(port, tls=...)`."""
        context = ssl.create_default_context(cafile=self.home / "ca.crt")
        if holder:
            context.load_cert_chain(self.home / f"{holder}.pem")
        return context


def _keytool_runs(home: Path) -> Iterator[list[object]]:
    def keytool(command: str, store: str, *arguments: object) -> list[object]:
        return [command, "-noprompt", "-keystore", home / store, "-storepass", STORE_PASSWORD, *arguments]

    def copy_entry(alias: str, store: str, *arguments: object) -> list[object]:
        origin = ("-srckeystore", home / f"{alias}.p12", "-srcstorepass", STORE_PASSWORD, "-srcalias", alias)
        return keytool("-importkeystore", store, *origin, *arguments)

    def generate(alias: str, *arguments: str) -> list[object]:
        usual = {"-dname": f"CN={alias},O=Odradek", "-keyalg": "EC", "-startdate": "-1d", "-validity": "7300"}
        options = usual | dict(zip(arguments[::2], arguments[1::2], strict=True))
        return keytool("-genkeypair", f"{alias}.p12", "-alias", alias, *itertools.chain(*options.items()))

    yield generate("ca", "-ext", "bc:c", "-startdate", "-60d")
    for holder, arguments in HOLDERS.items():
        if holder == "stranger":
            yield generate(holder, *arguments)
        else:
            yield copy_entry("ca", f"{holder}.p12")
            yield generate(holder, "-signer", "ca", *arguments)
            yield keytool("-delete", f"{holder}.p12", "-alias", "ca")
    for holder in ("broker", "alice"):
        yield copy_entry(holder, f"{holder}.jks", "-deststoretype", "JKS", "-destkeypass", KEY_PASSWORD)
    yield keytool("-exportcert", "ca.p12", "-alias", "ca", "-rfc", "-file", home / "ca.crt")
    for name, kind in (("truststore.jks", "JKS"), ("truststore.p12", "PKCS12")):
        yield keytool("-importcert", name, "-storetype", kind, "-alias", "ca", "-file", home / "ca.crt")
    # With the ciphers of Java 8: 40-bit RC2 and triple DES.
    yield ["-Dkeystore.pkcs12.legacy"]
    yield copy_entry("broker", "broker-java8.p12")


def _export_pem(store: Path) -> None:
    def part(*options: str) -> str:
        text = run("openssl", "pkcs12", "-in", store, "-passin", f"pass:{STORE_PASSWORD}", *options).stdout
        return text[text.index("-----BEGIN") :]

    key, certificate = part("-nocerts", "-noenc"), part("-nokeys", "-clcerts")
    store.with_suffix(".key").write_text(key)
    store.with_suffix(".crt").write_text(certificate)
    store.with_suffix(".pem").write_text(key + certificate)


def _make(home: Path) -> None:
    lines = "".join("\t".join(map(str, words)) + "\n" for words in _keytool_runs(home))
    access = "--add-exports=java.base/sun.security.tools.keytool=ALL-UNNAMED"
    run("java", *QUICK_JVM_FLAGS, access, Path(__file__).with_name("Keytools.java"), feed=lines)
    for holder in ("ca", *HOLDERS):
        _export_pem(home / f"{holder}.p12")


@functools.cache
def certificates() -> Certificates:
    recipe = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "odradek")
    home = cache / f"certificates-{recipe}"
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "certificates.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not home.exists():
            draft = home.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            _make(draft)
            draft.rename(home)
    return Certificates(home)
