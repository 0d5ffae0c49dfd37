"""Keys and values of the internal topics, in every version, with tombstones and one of an unknown kind."""

from __future__ import annotations

from rig.groups import encode_format

TIME = 1_700_000_000_000

Pairs = list[tuple[bytes, bytes | None]]


def offsets_records() -> Pairs:
    owned = [{"topic": "t", "partitions": [0, 1]}]
    member = {"member_id": "m", "client_id": "c", "client_host": "/h", "session_timeout": 9, "rebalance_timeout": 8}
    members = [
        member
        | {
            "subscription": encode_format("ConsumerSubscriptionInFull", 3, topics=["t"], owned_partitions=owned),
            "assignment": encode_format("ConsumerAssignment", 0, assigned_partitions=owned, user_data=b"\1"),
        },
        member | {"member_id": "n", "group_instance_id": "i", "subscription": b"?", "assignment": b""},
    ]
    offset_key = encode_format("OffsetCommitKey", 1, group='消费"组', topic="t", partition=2)
    group_key = encode_format("GroupMetadataKey", 2, group="g")
    offset = {"offset": 5, "metadata": "m\n", "commit_timestamp": TIME}
    group = {"generation": 3, "protocol": "range", "leader": "m", "members": members}
    return [
        *((offset_key, encode_format("OffsetCommitValue", version, **offset)) for version in range(5)),
        *((group_key, encode_format("GroupMetadataValue", n, protocol_type="consumer", **group)) for n in range(5)),
        (group_key, encode_format("GroupMetadataValue", 3, protocol_type="connect", **group)),
        (group_key, encode_format("GroupMetadataValue", 3, protocol_type="", protocol=None, leader=None)),
        (offset_key, None),
        (group_key, None),
        (b"\0\x63", b"\0\0"),
    ]


def transaction_records() -> Pairs:
    key = encode_format("TransactionLogKey", 0, transactional_id="payments")
    value = {"producer_id": 7, "transaction_timeout_ms": 900, "transaction_last_update_timestamp_ms": TIME}
    some = [{"topic": "t", "partition_ids": [3]}]
    states = [
        value | {"transaction_status": status, "transaction_partitions": some if status else None}
        for status in range(8)
    ]
    return [
        *((key, encode_format("TransactionLogValue", at % 2, **state)) for at, state in enumerate(states)),
        (key, None),
        (b"\0\x63", b"\0\0"),
    ]
