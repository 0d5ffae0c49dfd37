"""The C codec and the kafka-clients jar read the same frames, and must find the same fields and write the same bytes.

The frames are made from the message definitions, so a new message is covered as soon as it is defined.
"""

import json
import random
import struct
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

import pytest

from notation import PRIMITIVES
from rig.distributions import QUICK_JVM_FLAGS, odradek, run
from rig.wire import APIS, NUMBERS, PROTOCOL, Codec

CORRELATION_ID = 7
SIZED_TYPES = {"string", "bytes", "records"}
FIRST_OWN_TAG = 100
JARS = ["kafka-clients-*", "jackson-*", "slf4j-api-*"]

# The notation has no nullable struct. This one is only ever sent as null, so it is defined as the byte that says so.
NULL_STRUCT = next(each for each in PROTOCOL.structs["ConsumerGroupHeartbeatResponse"] if each.name == "assignment")


def kafkas_fields(struct_name):
    return [each for each in PROTOCOL.structs[struct_name] if (each.tag or 0) < FIRST_OWN_TAG]


class Sample(NamedTuple):
    kind: str
    api: str
    version: int
    case: str
    frame: bytes


class Sampler(Codec):
    """Makes frames of one version of one message: sound ones, and ones that Kafka may refuse."""

    def __init__(self, api, version, kind):
        super().__init__(api, version)
        self.kind, self.root = kind, api.name + kind.capitalize()
        self.random = random.Random(f"{self.root} {version}")
        self.intruder = None

    def fields(self, struct_name):
        return [each for each in kafkas_fields(struct_name) if self.version in each.versions or each is self.intruder]

    def all_fields(self, struct_name):
        for field in kafkas_fields(struct_name):
            yield struct_name, field
            if field.type not in PRIMITIVES and self.version in field.versions:
                yield from self.all_fields(field.type)

    def item(self, type_name, null, count):
        if type_name in PROTOCOL.structs:
            return {field.name: self.value(field, null, count) for field in self.fields(type_name)}
        if type_name == "float64":
            return self.random.uniform(-1e9, 1e9)
        if type_name in NUMBERS:
            layout = NUMBERS[type_name]
            return struct.unpack(layout, self.random.randbytes(struct.calcsize(layout)))[0]
        if type_name == "uuid":
            return UUID(bytes=self.random.randbytes(16))
        # The lengths lie on both sides of the step from a one-byte varint to two bytes.
        data = self.random.randbytes(self.random.choice([0, 1, 3, 126, 127] if count > 1 else [1]))
        return data and "é" + data.hex()[2 : len(data)] if type_name == "string" else data

    def value(self, field, null, count):
        if field is null:
            return None
        if field is NULL_STRUCT:
            return -1
        if field.is_array:
            return [self.item(field.type, null, count) for _ in range(count)]
        return self.item(field.type, null, count)

    def sample(self, case, body):
        if self.kind == "request":
            frame = self.encode_request(body, CORRELATION_ID)
        else:
            has_tags = self.flexible and self.api.name != "ApiVersions"
            frame = struct.pack(">i", CORRELATION_ID) + b"\0" * has_tags + self.encode(self.root, body)
        return Sample(self.kind, self.api.name, self.version, case, frame)

    def samples(self):
        yield self.sample("defaults", {})
        for _ in range(4):
            yield self.sample("random values", self.item(self.root, None, 2))
        whole = self.sample("one of everything", self.item(self.root, None, 1))
        yield whole
        yield whole._replace(case="cut short", frame=whole.frame[:-1])
        yield whole._replace(case="followed by more", frame=whole.frame + b"more")
        for owner, field in self.all_fields(self.root):
            if self.version in field.versions and (field.is_array or field.type in SIZED_TYPES):
                yield self.sample(f"{owner}.{field.name} null", self.item(self.root, field, 1))
            if self.version not in field.versions and field.tag is not None and self.flexible:
                self.intruder = field
                yield self.sample(f"{owner}.{field.name} outside its versions", self.item(self.root, None, 1))
                self.intruder = None


def without_absent_nulls(struct_name, values, version):
    """Where a version lacks a field, C leaves it zeroed, which stands for both null and empty."""
    for field in PROTOCOL.structs[struct_name]:
        value = values.get(field.name)
        if field not in kafkas_fields(struct_name):
            values.pop(field.name, None)
        elif field is NULL_STRUCT and value == -1:
            values[field.name] = None
        elif version not in field.versions and (field.is_array or field.type in SIZED_TYPES):
            values[field.name] = value or None
        elif value and field.type not in PRIMITIVES:
            for item in value if field.is_array else [value]:
                without_absent_nulls(field.type, item, version)


def echoes(samples, *command):
    lines = (f"{each.kind} {APIS[each.api].key} {each.version} {each.frame.hex()}\n" for each in samples)
    for sample, line in zip(samples, run(*command, feed="".join(lines)).stdout.splitlines(), strict=True):
        if echo := json.loads(line):
            without_absent_nulls(sample.api + sample.kind.capitalize(), echo["fields"], sample.version)
        yield echo


@pytest.fixture(scope="module")
def outcomes(kafka):
    """For each API: every sample, with what Kafka's codec and ours made of it."""
    samples = [
        sample
        for api in APIS.values()
        for version in api.versions
        for kind in ("request", "response")
        for sample in Sampler(api, version, kind).samples()
    ]
    class_path = ":".join(str(jar) for pattern in JARS for jar in (kafka.home / "libs").glob(pattern))
    theirs = echoes(samples, "java", *QUICK_JVM_FLAGS, "-cp", class_path, Path(__file__).with_name("Echo.java"))
    ours = echoes(samples, Path(odradek().environment["ODRADEK_BUILD"], "codec-echo"))
    by_api = defaultdict(list)
    for outcome in zip(samples, theirs, ours, strict=True):
        by_api[outcome[0].api].append(outcome)
    return by_api


@pytest.mark.parametrize("api", APIS)
def test_every_version_is_read_and_written_as_by_kafka(outcomes, api):
    assert outcomes[api]
    for sample, theirs, ours in outcomes[api]:
        case = f"v{sample.version} {sample.kind}, {sample.case}"
        assert ours == theirs, case
        if sample.case == "cut short":
            assert ours is None, case
        if sample.case == "one of everything":
            assert ours is not None, case
