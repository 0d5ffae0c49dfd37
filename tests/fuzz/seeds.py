"""Writes the fuzzers' first inputs, from what the tests send and store. Usage: seeds.py FOLDER TARGET..."""

from __future__ import annotations

import codecs
import functools
import hashlib
import itertools
import json
import re
import struct
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from cryptography import x509

from rig import oauth, sasl
from rig.certificates import certificates
from rig.compression import CODECS, compress
from rig.distributions import CHECKOUT
from rig.internal_records import TIME, offsets_records, transaction_records
from rig.records import CONTROL, TRANSACTIONAL, Record, batch, record_set
from rig.samples import every_sample
from rig.wire import APIS

Seeds = Iterator[bytes]

RECORDS = [Record(b"value", b"key", TIME, [(b"h", b"v")]), Record(None, b"key", TIME + 1), Record(b"", b"k", TIME)]
TOPIC_ID = "Lm4xQ0pVTZ2c8Jr1sE9uKw"


def seed(choices: Iterable[int], *parts: object) -> bytes:
    """The first choice is the parser's position in its target. A part that is neither bytes nor text becomes JSON."""
    texts = (part if isinstance(part, bytes | str) else json.dumps(part) for part in parts)
    return bytes(choices) + b"\n%%\n".join(text.encode() if isinstance(text, str) else text for text in texts)


def literals(*unit_tests: str) -> list[bytes]:
    """The strings in those C files."""
    source = "".join((CHECKOUT / f"tests/unit/{name}_test.c").read_text() for name in unit_tests)
    strings = re.findall(r'"((?:[^"\\\n]|\\.)*)"', re.sub(r'"\n +"', "", source))
    return sorted({codecs.escape_decode(each.encode())[0] for each in strings})


def messages() -> Seeds:
    for sample in every_sample():
        if sample.case == "one of everything":
            yield seed([0] if sample.kind == "request" else [1, APIS[sample.api].key, sample.version], sample.frame)
    for parser, pairs in ((3, offsets_records()), (4, transaction_records())):
        for key, value in pairs:
            yield seed([parser, 0], key, value or b"")
            yield from (seed([2, kind], part) for kind in range(9) for part in (key, value) if part)
        yield seed([parser], *(part for key, value in pairs[::3] for part in (b"\x05" + key, value or b"")))
    yield seed([5, 40, 9, 0, 200, 10, 3, 11])


def transaction(base_offset: int, commits: bool) -> bytes:
    of_producer = functools.partial(batch, producer_id=7, producer_epoch=0)
    marker = Record(bytes(6), struct.pack(">hh", 0, commits), TIME)
    data = of_producer(RECORDS, base_offset=base_offset, attributes=TRANSACTIONAL, base_sequence=0)
    return data + of_producer([marker], base_offset=base_offset + 3, attributes=TRANSACTIONAL | CONTROL)


def records() -> Seeds:
    for magic, codec in itertools.product(range(3), CODECS):
        sent = record_set(magic, RECORDS, codec)
        yield from (seed([0, 9 if magic == 2 else 2, stored, 1, 1], sent) for stored in range(15))
        yield seed([1, 1], sent)
        if codec != "none":
            yield seed([2, CODECS.index(codec) - 1 | (magic & 1) << 2], compress(codec, b"text " * 20, magic & 1))
    yield from (seed([1, flags], record_set(flags >> 1 & 1, RECORDS)) for flags in range(1, 16, 2))
    yield seed([1, 1], transaction(0, commits=True))


SEGMENT = batch(RECORDS) + transaction(3, commits=False) + batch(RECORDS, "lz4", base_offset=7)
SNAPSHOT = struct.pack(">hiiqhiqiqiq", 1, 0, 1, 7, 0, 2, 5, 2, TIME, 0, -1)
SIDE_FILES = [
    struct.pack(">ii", 5, len(batch(RECORDS))),
    struct.pack(">qi", TIME + 1, 2),
    struct.pack(">hqqqq", 0, 7, 3, 6, 7),
]


def log() -> Seeds:
    """Each file starts with its position in the list of log.c."""
    segments = [seed([0, 0], SEGMENT), seed([0, 10], batch(RECORDS, base_offset=10))]
    others = [
        *(seed([1 + kind, 0], content) for kind, content in enumerate(SIDE_FILES)),
        seed([4, 10], SNAPSHOT),
        seed([5, 0], SEGMENT),
        seed([8], "0\n2\n0 0\n1 7\n"),
        seed([9], f"version: 0\ntopic_id: {TOPIC_ID}"),
        *(seed([checkpoint], "0\n1\norders 0 7\n") for checkpoint in range(10, 15)),
        seed([15], "version=0\nbroker.id=0\n"),
        seed([16], ""),
        seed([18, 10], ""),
    ]
    for files in ([], others, *([each] for each in others)):
        yield from (seed([0, flags], transaction(13, commits=True), *segments, *files) for flags in (1, 6, 13))
        yield seed([2], *segments, *files)
    yield seed([0, 5], b"", seed([0, 0], record_set(1, RECORDS, "gzip")))
    yield seed([1], SNAPSHOT)


def znodes() -> Seeds:
    principal = "User%3Aalice"
    token = {"owner": principal, "tokenRequester": principal, "renewers": [principal], "tokenId": "id"}
    acl = {"principal": "User:alice", "host": "*", "operation": "Read", "permissionType": "Allow"}
    note = {"odradek": "1", "protocol": "2.8", "highest_protocol": "3.9", "oldest_release": "2.8"}
    unmet_in_unit_tests = [
        {"version": 3, "issueTimestamp": 1, "maxTimestamp": 3, "expiryTimestamp": 2, **token},
        {"version": 1, "acls": [acl]},
        {"version": 1, "resourceType": "Topic", "name": "orders", "patternType": "PREFIXED"},
        "Topic:orders",
        {"version": 1, "controller_eligible": True, "newest_release": "3.9", **note},
        {"version": 2, "entity_path": "users/alice/clients/%3Cdefault%3E"},
        {"version": 2, "brokerid": 1, "timestamp": "1", "kraftControllerEpoch": -1},
        {"version": 1, "broker": 1, "event": 1, "block_start": "0", "block_end": "999", "id": TOPIC_ID},
        {"version": 2, "status": 1, "features": {}},
    ]
    texts = [each.replace(b"'", b'"') for each in literals("znodes") if each.startswith(b"{")]
    yield from (seed([0, kind], text) for kind in range(18) for text in (*texts, *unmet_in_unit_tests))


def settings() -> Seeds:
    for text in literals("config", "properties", "jaas", "kerberos_names"):
        yield from (seed([parser], text, "alice/host@EXAMPLE.COM") for parser in (0, 3, 4, 6, 7, 8))
        yield seed([1], text, text, text, text)
    yield from (seed([2, *divmod(row, 256)], value) for row in range(400) for value in ("1", "true", "a,b"))
    yield seed([1], (CHECKOUT / "etc/server.properties").read_bytes(), "", "", "cleanup.policy=compact")
    yield seed([5], r"RULE:^CN=(alice),O=(\w+)$/$1@$2/U, RULE:^CN=b(.*?),.*$/\/B$1/L,DEFAULT", "CN=alice,O=Odradek")
    yield seed([8], TOPIC_ID)


def secrets() -> Seeds:
    home = certificates().home
    for parser, suffix in enumerate(("jks", "p12", "pem")):
        for store in (home / f"alice.{suffix}", home / f"truststore.{suffix}", home / "ca.crt"):
            yield from (seed([parser, flags], store.read_bytes()) for flags in range(8) if store.exists())
    name = x509.Name.from_rfc4514_string(r"CN=Doe\, Jö+UID=1,OU=\#a,DC=test,C=NL,1.2.3.4=other")
    yield seed([3], name.public_bytes())
    yield seed([4], "TLSv1.2,TLSv1.3", "TLS_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384")
    block = sasl.to_base64(bytes(16))
    for cipher in ("AES/CBC/PKCS5Padding", "AES/GCM/NoPadding", "DESede/CFB/NoPadding"):
        recipe = f"keyFactoryAlgorithm:PBKDF2WithHmacSHA512,cipherAlgorithm:{cipher},keyLength:192,iterations:1"
        yield seed(
            [5], f"{recipe},salt:{block},initializationVector:{block},encryptedPassword:{block},passwordLength:1"
        )
        yield seed([6, 24], "PBKDF2WithHmacSHA256", cipher, "password")


def logins() -> Seeds:
    proof = sasl.to_base64(bytes(32))
    yield seed([0], "\0alice\0pencil")
    yield seed([1], "n,a=alice,n=alice,r=nonce,tokenauth=true", f"c=biws,r=$,p={proof}")
    yield seed([1], "n,,n=alice,r=nonce", f"c=biws,r=$,p={proof}")
    yield seed([2], f"r=$more,s={proof},i=4096", f"v={proof}")
    yield seed([3], sasl.ScramKeys("SCRAM-SHA-256", "pencil").as_stored())
    claims = oauth.claims_of("alice", scope="kafka", iat=TIME // 1000, exp=2**33)
    yield seed([4], f"n,,\1auth=Bearer {oauth.unsigned(claims)}\1name=value\1\1", "\1")
    for key, algorithm in (
        ("first", "RS256"),
        ("first", "PS256"),
        ("ES256", "ES256"),
        ("first", "HS256"),
        ("", "none"),
    ):
        keys = [oauth.published_key(key), {"kty": "oct", "kid": "shared", "k": "A" * 43}]
        yield seed([5], {"alg": algorithm, "kid": key}, claims, bytes(64), {"keys": keys})
    for status in (200, 302, 401, 503):
        yield seed([6], f"HTTP/1.1 {status} Words\r\nContent-Type: application/json\r\nContent-Length: 2\r\n\r\n{{}}")
    yield from (seed([7], url) for url in ("http://user@[::1]:8080/keys?a=b", "file:///keys.json"))


def commands() -> Seeds:
    replica = {"topic": "orders", "partition": 0, "topic_id": TOPIC_ID, "end_offset": 9, "last_epoch": 1}
    replica |= {"high_watermark": 5, "created_ms": 1, "modified_ms": 2, "was_compacted": False}
    scan = {"scan_version": 1, "cluster_id": "c", "names_protocol": True, "highest_epoch": 1, "highest_producer_id": 7}
    yield seed([0], *(scan | {"broker_id": broker, "replicas": [replica]} for broker in range(2)))
    move = {"topic": "orders", "partition": 0, "replicas": [1, 2], "log_dirs": ["any", "/data"], "offset": 5}
    yield seed([1], {"version": 1, "partitions": [move]})
    yield seed([2, 0], 'billing,orders,0,5\r\n"a,""b",orders,1,6\n')
    yield seed([2, 1], "orders,0,5\n")
    for line in ("create -s -v 1 /a 'b c'", "world:anyone:cdrwa,sasl:kafka:r", "0,1,2", "yyyy-MM-dd'T'HH:mm:ss:SSS"):
        yield seed([3], line)
    yield from (seed([4, kind], SEGMENT, content) for kind, content in enumerate([*SIDE_FILES, SNAPSHOT]))
    for decoder, pairs in enumerate((offsets_records(), transaction_records()), 1):
        yield from (seed([4, decoder << 2], batch([Record(value, key, TIME)])) for key, value in pairs)
    yield seed([5], "parse.key=true\nparse.headers=true\nnull.marker=-", "h:v,i:-\tkey\tvalue")


TARGETS: dict[str, Callable[[], Seeds]] = {
    "sasl": logins,
    **{each.__name__: each for each in (commands, log, messages, records, secrets, settings, znodes)},
}

if __name__ == "__main__":
    for target in sys.argv[2:]:
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for content in TARGETS[target]():
            (folder / hashlib.sha1(content).hexdigest()).write_bytes(content)
