"""The console consumer's formatters for the internal topics, on copies of such records."""

import json

import pytest

from rig.distributions import odradek, run
from rig.internal_records import TIME, offsets_records, transaction_records
from rig.records import Record

TOOLS = odradek()
NEW = "org.apache.kafka.tools.consumer."
OLD = "kafka.coordinator.group.GroupMetadataManager$"


def formatted(cluster, pairs, formatter, check=True, tools=TOOLS):
    topic = cluster.create_topic()
    topic.write([Record(value, key) for key, value in pairs])
    flags = ["--bootstrap-server", cluster.bootstrap, "--topic", topic.name, "--partition", 0, "--offset", 0]
    flags += ["--max-messages", len(pairs), "--formatter", formatter]
    utf8 = {**tools.environment, "LC_ALL": "C.UTF-8"}
    return run(tools.script("kafka-console-consumer"), *flags, check=check, environment=utf8)


def test_each_prints_a_line_for_a_record_of_its_kind(cluster):
    pairs = offsets_records()
    commits = formatted(cluster, pairs[3:], OLD + "OffsetsMessageFormatter").stdout
    assert commits.startswith('[消费"组,t,2]::OffsetAndMetadata(offset=5, leaderEpoch=Optional.empty, metadata=m\n, ')
    assert commits.endswith(f'{TIME}, expireTimestamp=None)\n[消费"组,t,2]::NULL\n')
    groups = formatted(cluster, pairs, NEW + "GroupMetadataMessageFormatter").stdout.splitlines()
    assert [json.loads(line)["value"]["version"] for line in groups[:-1]] == [0, 1, 2, 3, 4, 3, 3]
    assert json.loads(groups[-1]) == {"key": {"version": 2, "data": {"group": "g"}}, "value": None}
    assert formatted(cluster, pairs, "kafka.tools.NoOpMessageFormatter").stdout == ""


def test_a_record_that_does_not_decode_is_named(cluster):
    result = formatted(cluster, [(b"\0\1", b"")], NEW + "OffsetsMessageFormatter", check=False)
    assert result.returncode == 1
    assert "The record at offset 0 of " in result.stderr


@pytest.mark.full
@pytest.mark.parametrize(
    ("formatter", "records"),
    [
        (NEW + "OffsetsMessageFormatter", offsets_records),
        (NEW + "GroupMetadataMessageFormatter", offsets_records),
        (NEW + "TransactionLogMessageFormatter", transaction_records),
        (OLD + "OffsetsMessageFormatter", offsets_records),
        (OLD + "GroupMetadataMessageFormatter", offsets_records),
        ("kafka.coordinator.transaction.TransactionLog$TransactionLogMessageFormatter", transaction_records),
    ],
)
def test_each_prints_what_kafkas_prints(cluster, kafka, formatter, records):
    ours, theirs = (formatted(cluster, records()[:-1], formatter, tools=tools).stdout for tools in (TOOLS, kafka))
    # Kafka 3.9 forgets to end its lines of JSON.
    assert (ours.replace("}\n", "}") if formatter.startswith(NEW) else ours) == theirs
