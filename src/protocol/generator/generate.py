"""Writes messages.h and messages.c from the message definitions.

generate.py OUTPUT_DIRECTORY DEFINITION...
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from graphlib import TopologicalSorter
from pathlib import Path

from notation import PRIMITIVES, Api, Field, Protocol, parse

BANNER = "/* Generated from src/protocol/messages/. Do not edit. */"
C_TYPES = {"bool": "bool", "float64": "double", "uuid": "Uuid", "string": "Str", "bytes": "Bytes", "records": "Records"}
C_TYPES |= {f"int{bits}": f"int{bits}_t" for bits in (8, 16, 32, 64)}
C_ARRAYS = {"int32": "Int32Array", "int64": "Int64Array", "string": "StrArray"}


def constant(api: Api) -> str:
    return "API_" + re.sub(r"(?<!^)(?=[A-Z])", "_", api.name).upper()


def c_type(field: Field) -> str:
    if field.is_array:
        return C_ARRAYS.get(field.type, field.type + "Array")
    return C_TYPES.get(field.type, field.type)


def initializer(field: Field, protocol: Protocol) -> str | None:
    """The field's default in C, unless that is all zeroes."""
    if field.is_array:
        return "{.is_null = true}" if field.default == "null" else None
    if field.type not in PRIMITIVES:
        return "{" + defaults(field.type, protocol) + "}" if defaults(field.type, protocol) else None
    return {"null": None, "-2147483648": "INT32_MIN"}.get(field.default or "null", field.default)


def defaults(name: str, protocol: Protocol) -> str:
    values = ((field.name, initializer(field, protocol)) for field in protocol.structs[name])
    return " ".join(f".{member} = {value}," for member, value in values if value)


def members_first(protocol: Protocol) -> Iterator[str]:
    uses = {name: [f.type for f in fields if f.type not in PRIMITIVES] for name, fields in protocol.structs.items()}
    return iter(TopologicalSorter(uses).static_order())


def header(protocol: Protocol) -> Iterator[str]:
    yield from (BANNER, "#pragma once", '#include "protocol/schema.h"', "", "typedef enum {")
    yield from (f"    {constant(api)} = {api.key}," for api in protocol.apis)
    yield from ("} ApiKey;", "", f"enum {{ API_KEY_LIMIT = {protocol.apis[-1].key + 1} }};")
    yield "extern const ApiSchema api_schemas[API_KEY_LIMIT];"
    yield from (f"extern const FormatSchema {each.name}_format;" for each in protocol.formats)
    for name in members_first(protocol):
        yield from ("", "typedef struct {")
        yield from (f"    {c_type(field)} {field.name};" for field in protocol.structs[name])
        yield f"}} {name};"
        yield f"typedef ARRAY_OF({name}) {name}Array;"
        yield f"#define {name}_DEFAULTS {defaults(name, protocol)}"


def field_schema(owner: str, field: Field) -> str:
    kind = (
        f"FIELD_{field.type.upper()}" if field.type in PRIMITIVES else f"FIELD_STRUCT, .members = &{field.type}_schema"
    )
    return (
        f'    {{.name = "{field.name}", .offset = offsetof({owner}, {field.name}), .type = {kind},'
        f" .is_array = {int(field.is_array)}, .first_version = {field.versions.start},"
        f" .last_version = {field.versions.stop - 1}, .first_nullable = {field.nullable.start},"
        f" .tag = {field.tag or 0}}},"
    )


def tables(protocol: Protocol) -> Iterator[str]:
    yield from (BANNER, '#include "protocol/messages.h"')
    for name in members_first(protocol):
        positional = [field for field in protocol.structs[name] if field.tag is None]
        tagged = sorted((field for field in protocol.structs[name] if field.tag is not None), key=lambda f: f.tag or 0)
        yield from ("", f"static const FieldSchema {name}_fields[] = {{")
        yield from (field_schema(name, field) for field in positional + tagged)
        yield from ("};", f"static const {name} {name}_defaults = {{{name}_DEFAULTS}};")
        yield (
            f"static const StructSchema {name}_schema = "
            f"{{sizeof({name}), &{name}_defaults, {name}_fields, {len(positional)}, {len(tagged)}}};"
        )
    yield from ("", "const ApiSchema api_schemas[API_KEY_LIMIT] = {")
    for api in protocol.apis:
        yield (
            f'    [{constant(api)}] = {{"{api.name}", {api.key}, {api.versions.stop - 1}, {api.flexible.start},'
            f" &{api.name}Request_schema, &{api.name}Response_schema}},"
        )
    yield "};"
    for each in protocol.formats:
        yield (
            f"const FormatSchema {each.name}_format = "
            f"{{{each.versions.start}, {each.versions.stop - 1}, {each.flexible.start}, &{each.name}_schema}};"
        )


def main() -> None:
    output, *definitions = map(Path, sys.argv[1:])
    protocol = parse(definitions)
    output.mkdir(parents=True, exist_ok=True)
    (output / "messages.h").write_text("\n".join(header(protocol)) + "\n", encoding="utf-8")
    (output / "messages.c").write_text("\n".join(tables(protocol)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
