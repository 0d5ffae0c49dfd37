"""The C codec and the kafka-clients jar read the same frames, and must find the same fields and write the same bytes.

The frames are made from the message definitions, so a new message is covered as soon as it is defined.
"""

import json
from collections import defaultdict
from pathlib import Path

import pytest

from notation import PRIMITIVES
from rig.distributions import QUICK_JVM_FLAGS, odradek, run
from rig.samples import NULL_STRUCT, SIZED_TYPES, every_sample, kafkas_fields
from rig.wire import APIS, PROTOCOL

JARS = ["kafka-clients-*", "jackson-*", "slf4j-api-*"]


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
    samples = list(every_sample())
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
