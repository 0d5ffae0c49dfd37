"""Frames of every version of every message, made from the definitions: sound ones, and ones that Kafka may refuse."""

from __future__ import annotations

import random
import struct
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from uuid import UUID

from notation import PRIMITIVES, Api, Field
from rig.wire import APIS, NUMBERS, PROTOCOL, Codec

CORRELATION_ID = 7
SIZED_TYPES = {"string", "bytes", "records"}
FIRST_OWN_TAG = 100

# The notation has no nullable struct. This one is only ever sent as null, so it is defined as the byte that says so.
NULL_STRUCT = next(each for each in PROTOCOL.structs["ConsumerGroupHeartbeatResponse"] if each.name == "assignment")


def kafkas_fields(struct_name: str) -> list[Field]:
    return [each for each in PROTOCOL.structs[struct_name] if (each.tag or 0) < FIRST_OWN_TAG]


class Sample(NamedTuple):
    kind: str
    api: str
    version: int
    case: str
    frame: bytes


class Sampler(Codec):
    def __init__(self, api: Api, version: int, kind: str) -> None:
        super().__init__(api, version)
        self.kind, self.root = kind, api.name + kind.capitalize()
        self.random = random.Random(f"{self.root} {version}")
        self.intruder: Field | None = None

    def fields(self, struct_name: str) -> list[Field]:
        return [each for each in kafkas_fields(struct_name) if self.version in each.versions or each is self.intruder]

    def all_fields(self, struct_name: str) -> Iterator[tuple[str, Field]]:
        for field in kafkas_fields(struct_name):
            yield struct_name, field
            if field.type not in PRIMITIVES and self.version in field.versions:
                yield from self.all_fields(field.type)

    def item(self, type_name: str, null: Field | None, count: int) -> Any:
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

    def value(self, field: Field, null: Field | None, count: int) -> Any:
        if field is null:
            return None
        if field is NULL_STRUCT:
            return -1
        if field.is_array:
            return [self.item(field.type, null, count) for _ in range(count)]
        return self.item(field.type, null, count)

    def sample(self, case: str, body: Mapping[str, Any]) -> Sample:
        if self.kind == "request":
            frame = self.encode_request(body, CORRELATION_ID)
        else:
            has_tags = self.flexible and self.api.name != "ApiVersions"
            frame = struct.pack(">i", CORRELATION_ID) + b"\0" * has_tags + self.encode(self.root, body)
        return Sample(self.kind, self.api.name, self.version, case, frame)

    def samples(self) -> Iterator[Sample]:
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


def every_sample() -> Iterator[Sample]:
    for api in APIS.values():
        for version in api.versions:
            for kind in ("request", "response"):
                yield from Sampler(api, version, kind).samples()
