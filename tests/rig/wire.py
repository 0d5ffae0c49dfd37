"""Kafka's wire format in Python, driven by the definitions in src/protocol/messages.

A message to encode is a dict of the fields that differ from their defaults. Fields that a version lacks are left
out, so one dict serves every version.
"""

from __future__ import annotations

import io
import struct
from collections.abc import Mapping
from typing import Any
from uuid import UUID

import notation
from notation import Api, Field
from rig.distributions import CHECKOUT

PROTOCOL = notation.parse(sorted((CHECKOUT / "src/protocol/messages").glob("*.def")))
APIS = {api.name: api for api in PROTOCOL.apis}
NUMBERS = {"bool": ">?", "int8": ">b", "int16": ">h", "int32": ">i", "int64": ">q", "float64": ">d"}
NO_ID = UUID(int=0)


class Message(dict[str, Any]):
    """A decoded struct, whose fields can be read as attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def unsigned_varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])


class Reader(io.BytesIO):
    def take(self, size: int) -> bytes:
        taken = self.read(size)
        if len(taken) != size:
            raise EOFError(f"wanted {size} bytes, found {len(taken)}")
        return taken

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def unsigned_varint(self) -> int:
        number = shift = 0
        while (byte := self.take(1)[0]) & 0x80:
            number |= (byte & 0x7F) << shift
            shift += 7
        return number | byte << shift

    def remaining(self) -> int:
        return self.getbuffer().nbytes - self.tell()


class Codec:
    """One version of one API."""

    def __init__(self, api: Api, version: int) -> None:
        self.api = api
        self.version = version
        self.flexible = version in api.flexible

    def fields(self, struct_name: str) -> list[Field]:
        return [field for field in PROTOCOL.structs[struct_name] if self.version in field.versions]

    def default(self, field: Field) -> Any:
        if field.default == "null" and self.version in field.nullable:
            return None
        if field.is_array:
            return []
        if field.type == "bool":
            return field.default == "true"
        if field.type in NUMBERS:
            return int(field.default or 0)
        if field.type in PROTOCOL.structs:
            return Message({member.name: self.default(member) for member in self.fields(field.type)})
        return {"string": "", "uuid": NO_ID}.get(field.type, b"")

    def encode_request(self, body: Mapping[str, Any], correlation_id: int = 0, client_id: str = "rig") -> bytes:
        header = struct.pack(">hhi", self.api.key, self.version, correlation_id)
        if (self.api.name, self.version) != ("ControlledShutdown", 0):
            header += struct.pack(">h", len(client_id.encode())) + client_id.encode()
        return header + b"\0" * self.flexible + self.encode(f"{self.api.name}Request", body)

    def decode_response(self, frame: bytes) -> tuple[int, Message]:
        reader = Reader(frame)
        (correlation_id,) = reader.unpack(">i")
        if self.flexible and self.api.name != "ApiVersions":
            assert reader.unsigned_varint() == 0, "the response header has tagged fields"
        body = self.decode(f"{self.api.name}Response", reader)
        assert reader.remaining() == 0, f"bytes follow the {self.api.name} v{self.version} response"
        return correlation_id, body

    def encode(self, struct_name: str, values: Mapping[str, Any]) -> bytes:
        unknown = values.keys() - {field.name for field in PROTOCOL.structs[struct_name]}
        assert not unknown, f"{struct_name} has no field {unknown}"
        parts, tagged = [], []
        for field in self.fields(struct_name):
            encoded = self._encode_field(field, values[field.name] if field.name in values else self.default(field))
            if field.tag is None:
                parts.append(encoded)
            elif field.name in values:
                tagged.append(unsigned_varint(field.tag) + unsigned_varint(len(encoded)) + encoded)
        if self.flexible:
            parts += [unsigned_varint(len(tagged)), *sorted(tagged)]
        return b"".join(parts)

    def _encode_length(self, length: int, layout: str) -> bytes:
        return unsigned_varint(length + 1) if self.flexible else struct.pack(layout, length)

    def _encode_field(self, field: Field, value: Any) -> bytes:
        if not field.is_array:
            return self._encode_item(field.type, value)
        if value is None:
            return self._encode_length(-1, ">i")
        return self._encode_length(len(value), ">i") + b"".join(self._encode_item(field.type, item) for item in value)

    def _encode_item(self, type_name: str, value: Any) -> bytes:
        if type_name in NUMBERS:
            return struct.pack(NUMBERS[type_name], value)
        if type_name == "uuid":
            return bytes(value.bytes)
        if type_name in PROTOCOL.structs:
            return self.encode(type_name, value)
        layout = ">h" if type_name == "string" else ">i"
        if value is None:
            return self._encode_length(-1, layout)
        data = value.encode() if isinstance(value, str) else bytes(value)
        return self._encode_length(len(data), layout) + data

    def decode(self, struct_name: str, reader: Reader) -> Message:
        fields = self.fields(struct_name)
        values = Message()
        for field in fields:
            values[field.name] = self._decode_field(field, reader) if field.tag is None else self.default(field)
        for _ in range(reader.unsigned_varint() if self.flexible else 0):
            tag = reader.unsigned_varint()
            (field,) = (field for field in fields if field.tag == tag)
            values[field.name] = self._decode_field(field, Reader(reader.take(reader.unsigned_varint())))
        return values

    def _decode_length(self, reader: Reader, layout: str) -> int:
        return reader.unsigned_varint() - 1 if self.flexible else int(reader.unpack(layout)[0])

    def _decode_field(self, field: Field, reader: Reader) -> Any:
        if field.is_array:
            count = self._decode_length(reader, ">i")
            value = None if count < 0 else [self._decode_item(field.type, reader) for _ in range(count)]
        else:
            value = self._decode_item(field.type, reader)
        assert value is not None or self.version in field.nullable, f"{field.name} may not be null"
        return value

    def _decode_item(self, type_name: str, reader: Reader) -> Any:
        if type_name in NUMBERS:
            return reader.unpack(NUMBERS[type_name])[0]
        if type_name == "uuid":
            return UUID(bytes=reader.take(16))
        if type_name in PROTOCOL.structs:
            return self.decode(type_name, reader)
        length = self._decode_length(reader, ">h" if type_name == "string" else ">i")
        if length < 0:
            return None
        return reader.take(length).decode() if type_name == "string" else reader.take(length)


def versions(api: str, first: int = 0) -> range:
    return range(first, APIS[api].versions.stop)
