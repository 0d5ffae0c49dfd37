"""Reads the message definitions. messages/README.md describes the notation."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

PRIMITIVES = {"bool", "int8", "int16", "int32", "int64", "float64", "uuid", "string", "bytes", "records"}
INDENT = 4
OPEN_END = 127
EVERY_VERSION = range(OPEN_END + 1)
NO_VERSION = range(OPEN_END, OPEN_END)


@dataclass
class Field:
    name: str
    type: str
    is_array: bool
    versions: range = EVERY_VERSION
    nullable: range = NO_VERSION
    tag: int | None = None
    default: str | None = None


@dataclass
class Api:
    name: str
    key: int
    versions: range
    flexible: range


@dataclass
class Format:
    name: str
    versions: range
    flexible: range


@dataclass
class Protocol:
    """The messages of an API named X are the structs XRequest and XResponse. A format is the struct of its name."""

    apis: list[Api] = field(default_factory=list)
    formats: list[Format] = field(default_factory=list)
    structs: dict[str, list[Field]] = field(default_factory=dict)


def parse_versions(text: str) -> range:
    if text == "never":
        return NO_VERSION
    match = re.fullmatch(r"(\d+)(?:(\+)|-(\d+))?", text)
    if not match:
        raise ValueError(f"{text!r} is not a range of versions")
    first, open_ended, last = match.groups()
    return range(int(first), (OPEN_END if open_ended else int(last or first)) + 1)


def parse_api(words: list[str]) -> Api:
    options = dict(word.split("=") for word in words[1:])
    return Api(words[0], int(options["key"]), parse_versions(options["versions"]), parse_versions(options["flexible"]))


def parse_format(words: list[str]) -> Format:
    options = dict(word.split("=") for word in words[1:])
    return Format(words[0], parse_versions(options["versions"]), parse_versions(options["flexible"]))


def parse_field(words: list[str]) -> Field:
    name, type_name, *options = words
    parsed = Field(name, type_name.strip("[]"), type_name.startswith("["))
    for option in options:
        key, _, value = option.partition("=")
        if key == "null":
            parsed.nullable = parse_versions(value)
        elif key == "tag":
            parsed.tag = int(value)
        elif key == "default":
            parsed.default = value
        else:
            parsed.versions = parse_versions(option)
    return parsed


def parse_line(protocol: Protocol, open_structs: list[list[Field]], line: str) -> None:
    """`open_structs` holds the fields read so far at each depth of indentation."""

    def define(name: str) -> list[Field]:
        if name in protocol.structs or name in PRIMITIVES:
            raise ValueError(f"{name} is defined twice")
        return protocol.structs.setdefault(name, [])

    depth, words = (len(line) - len(line.lstrip())) // INDENT, line.split()
    if depth == 0 and words[0] == "api":
        protocol.apis.append(parse_api(words[1:]))
    elif depth == 0 and words[0] == "format":
        protocol.formats.append(parse_format(words[1:]))
        open_structs[:] = [define(words[1])]
    elif depth == 0:
        open_structs[:] = [define(protocol.apis[-1].name + words[0].capitalize())]
    else:
        if depth > len(open_structs):
            open_structs.append(define(open_structs[-1][-1].type))
        del open_structs[depth:]
        open_structs[depth - 1].append(parse_field(words))


def parse(paths: Iterable[Path]) -> Protocol:
    protocol = Protocol()
    for path in paths:
        open_structs: list[list[Field]] = []
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            definition = line.partition("#")[0].rstrip()
            try:
                if definition:
                    parse_line(protocol, open_structs, definition)
            except (ValueError, LookupError) as error:
                raise SystemExit(f"{path}:{number}: {error}") from error
    protocol.apis.sort(key=lambda api: api.key)
    return protocol
