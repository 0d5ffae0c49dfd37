"""A group and its members as a test sees them: request by request, and in the records of the offsets topic."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from notation import Api
from rig.broker import Broker
from rig.cluster import Cluster, unique_name
from rig.errors import Error
from rig.waiting import wait_until
from rig.wire import PROTOCOL, Codec, Message, Reader

OFFSETS_TOPIC = "__consumer_offsets"
FORMATS = {each.name: Api(each.name, -1, each.versions, each.flexible) for each in PROTOCOL.formats}
QUICK_GROUPS = {
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 100,
    "offsets.topic.num.partitions": 3,
}

Offsets = Mapping[tuple[str, int], int]


def encode_format(name: str, version: int, **fields: Any) -> bytes:
    return struct.pack(">h", version) + Codec(FORMATS[name], version).encode(name, fields)


def decode_format(name: str, data: bytes) -> Message:
    reader = Reader(data)
    (version,) = reader.unpack(">h")
    return Message(Codec(FORMATS[name], version).decode(name, reader), version=version)


def decode_record(key: bytes, value: bytes | None) -> tuple[Message, Message | None]:
    kind = "GroupMetadata" if key.startswith(b"\0\2") else "OffsetCommit"
    return decode_format(f"{kind}Key", key), None if value is None else decode_format(f"{kind}Value", value)


def subscription(*topics: str) -> bytes:
    return encode_format("ConsumerSubscription", 0, topics=list(topics))


def commit_topics(offsets: Offsets, **fields: Any) -> list[dict[str, Any]]:
    """For an OffsetCommit. `fields` go to each partition."""
    by_topic: dict[str, list[dict[str, Any]]] = {}
    for (topic, index), offset in offsets.items():
        by_topic.setdefault(topic, []).append({"partition_index": index, "committed_offset": offset, **fields})
    return [{"name": name, "partitions": partitions} for name, partitions in by_topic.items()]


def error_codes(answer: Message) -> list[int]:
    return [partition.error_code for topic in answer.topics for partition in topic.partitions]


class Group:
    def __init__(self, cluster: Cluster, group_id: str | None = None) -> None:
        self.cluster = cluster
        self.id = unique_name("group") if group_id is None else group_id

    def coordinator(self) -> Broker:
        """Waits until a running broker is named as the coordinator, and has loaded the group."""

        def serving() -> Broker | None:
            running = self.cluster.running_brokers()
            node_id = running[0].call("FindCoordinator", 0, key=self.id).node_id
            for broker in running:
                if broker.id == node_id and not broker.call("DescribeGroups", 0, groups=[self.id]).groups[0].error_code:
                    return broker
            return None

        return wait_until(serving, f"a coordinator of {self.id:.40}")

    def call(self, api: str, version: int | None = None, /, **body: Any) -> Message:
        return self.coordinator().call(api, version, group_id=self.id, **body)

    def describe(self) -> Message:
        described: Message = self.coordinator().call("DescribeGroups", groups=[self.id]).groups[0]
        return described

    def wait_for(self, state: str, member_count: int = 0) -> Message:
        def reached() -> Message | None:
            described = self.describe()
            return described if (described.group_state, len(described.members)) == (state, member_count) else None

        return wait_until(reached, f"{self.id} to be {state} with {member_count} members")

    def commit(self, offsets: Offsets, version: int | None = None, **fields: Any) -> None:
        """As a client that is no member."""
        codes = error_codes(self.call("OffsetCommit", version, topics=commit_topics(offsets), **fields))
        assert set(codes) == {Error.NONE}, codes

    def offsets(self) -> dict[tuple[str, int], int]:
        answer = self.call("OffsetFetch", 2, topics=None)
        assert answer.error_code == Error.NONE, answer
        return {(t.name, each.partition_index): each.committed_offset for t in answer.topics for each in t.partitions}

    def delete(self) -> int:
        return int(self.coordinator().call("DeleteGroups", groups_names=[self.id]).results[0].error_code)

    def records(self) -> list[tuple[Message, Message | None]]:
        """What the coordinator has on disk about this group."""
        broker, topic = self.coordinator(), self.cluster.topic(OFFSETS_TOPIC)
        batches = [
            each for index in range(len(topic.describe().partitions)) for each in topic.batches_on(broker, index)
        ]
        decoded = [decode_record(record.key or b"", record.value) for each in batches for record in each.records]
        return [(key, value) for key, value in decoded if key.group == self.id]


class Member:
    """One client on a connection of its own. It does nothing unless told, so it also plays one that stalls."""

    def __init__(self, group: Group, metadata: bytes = b"", instance_id: str | None = None, **join_fields: Any) -> None:
        self.group = group
        self.id = ""
        self.generation = -1
        self.instance_id = instance_id
        self.join_fields = {
            "session_timeout_ms": 60_000,
            "rebalance_timeout_ms": 60_000,
            "protocol_type": "consumer",
            "protocols": [{"name": "range", "metadata": metadata}],
            **join_fields,
        }
        self.connection = group.coordinator().connect()

    def close(self) -> None:
        self.connection.close()

    def reconnect(self) -> None:
        self.close()
        self.connection = self.group.coordinator().connect()

    def _send(self, api: str, version: int, **body: Any) -> None:
        self.connection.send(api, version, group_id=self.group.id, member_id=self.id, **body)

    def send_join(self) -> None:
        """At a version that needs no id first, unless the member is static."""
        self._send("JoinGroup", 5 if self.instance_id else 1, group_instance_id=self.instance_id, **self.join_fields)

    def receive_join(self) -> Message:
        answer = self.connection.receive()
        if answer.error_code == Error.NONE:
            self.id, self.generation = answer.member_id, answer.generation_id
        return answer

    def join(self) -> Message:
        self.send_join()
        return self.receive_join()

    def _send_as_member(self, api: str, **body: Any) -> None:
        self._send(
            api, 3 if self.instance_id else 0, generation_id=self.generation, group_instance_id=self.instance_id, **body
        )

    def send_sync(self, shares: Mapping[str, bytes] | None = None) -> None:
        assignments = [{"member_id": member, "assignment": share} for member, share in (shares or {}).items()]
        self._send_as_member("SyncGroup", assignments=assignments)

    def sync(self, shares: Mapping[str, bytes] | None = None) -> Message:
        self.send_sync(shares)
        return self.connection.receive()

    def heartbeat(self) -> int:
        self._send_as_member("Heartbeat")
        return int(self.connection.receive().error_code)

    def commit(self, offsets: Offsets) -> list[int]:
        self._send(
            "OffsetCommit",
            7 if self.instance_id else 2,
            generation_id_or_member_epoch=self.generation,
            group_instance_id=self.instance_id,
            topics=commit_topics(offsets),
        )
        return error_codes(self.connection.receive())

    def leave(self) -> int:
        self._send("LeaveGroup", 0)
        return int(self.connection.receive().error_code)


def join_together(members: Sequence[Member]) -> list[Message]:
    """Takes them into one generation, which the first leads. Any that have never joined come last in `members`."""
    if not members[0].id:
        answer = members[0].join()
        if len(members) == 1:
            return [answer]
    known = [member for member in members if member.id]
    for count, newcomer in enumerate(members[len(known) :], len(known) + 1):
        newcomer.send_join()
        newcomer.group.wait_for("PreparingRebalance", count)
    for member in known:
        member.send_join()
    return [member.receive_join() for member in members]


def shares_for(members: Iterable[Member]) -> dict[str, bytes]:
    return {member.id: b"share of " + member.id.encode() for member in members}


def stabilise(*members: Member) -> None:
    assert {answer.error_code for answer in join_together(members)} == {Error.NONE}
    shares = shares_for(members)
    for member in members:
        assert member.sync(shares).assignment == shares[member.id]
