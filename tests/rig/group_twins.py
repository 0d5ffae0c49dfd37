"""Twins for the group requests, whose answers hold ids that each broker draws, in lists of no fixed order."""

from __future__ import annotations

import copy
import re
from typing import Any

from rig.cluster import Cluster, unique_name
from rig.groups import Group
from rig.twins import Twins
from rig.wire import Message

MEMBER_ID = re.compile(r"(.*)-[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")
SORT_KEYS = ("member_id", "group_id", "name", "partition_index")
ORDERED = ("LeaveGroup", "DescribeGroups", "ConsumerGroupDescribe")


class GroupTwins(Twins):
    def __init__(self, kafka: Cluster, subject: Cluster) -> None:
        super().__init__(kafka, subject)
        self._our_members: dict[str, str] = {}
        self._branches: list[GroupTwins] = []

    def close(self) -> None:
        for each in (self, *self._branches):
            Twins.close(each)

    def branch(self) -> GroupTwins:
        """The same conversation, on another pair of connections."""
        other = copy.copy(self)
        other._connections = [cluster.broker.connect() for cluster in self.clusters]
        self._branches.append(other)
        return other

    def new_group(self, stem: str = "group") -> str:
        group_id = unique_name(stem)
        for cluster in self.clusters:
            Group(cluster, group_id).coordinator()
        return group_id

    def wait_for(self, group_id: str, state: str, member_count: int = 0) -> None:
        for cluster in self.clusters:
            Group(cluster, group_id).wait_for(state, member_count)

    def compare_records(self, group_id: str) -> list[Message]:
        """Compares what the two have written about the group, key by key. Returns Kafka's records."""
        theirs, ours = (
            sorted(
                (Message(key=key, value=value) for key, value in Group(cluster, group_id).records()),
                key=lambda record: str(record.key),
            )
            for cluster in self.clusters
        )
        self.compare("records", group_id, theirs, ours)
        return theirs

    def compare(self, what: str, case: str, theirs: Any, ours: Any) -> None:
        """A member's ids are paired by the answer to its own JoinGroup, so receive that before the leader's."""
        if what == "JoinGroup":
            drawn = [MEMBER_ID.fullmatch(answer.get("member_id", "")) for answer in (theirs, ours)]
            if drawn[0] and drawn[1] and drawn[0][1] == drawn[1][1]:
                self._our_members.setdefault(theirs.member_id, ours.member_id)
        in_their_ids = {our: their for their, our in self._our_members.items()}
        depth = int(what not in ORDERED)
        super().compare(what, case, self._tidy(theirs, {}, depth), self._tidy(ours, in_their_ids, depth))

    def _tidy(self, value: Any, member_ids: dict[str, str], depth: int) -> Any:
        """Lists are sorted, except at a `depth` of 0."""
        if isinstance(value, dict):
            return {name: self._tidy(member, member_ids, depth) for name, member in value.items()}
        if isinstance(value, list):
            items = [self._tidy(item, member_ids, depth + 1) for item in value]
            return sorted(items, key=lambda item: [str(item.get(key)) for key in SORT_KEYS]) if depth else items
        return member_ids.get(value, value)

    def _agree(self, field: str, theirs: Any, ours: Any) -> bool:
        """Stored times are the brokers' own, and so are a little apart."""
        if field.endswith("_timestamp") and min(theirs, ours) >= self._began:
            return bool(abs(theirs - ours) < 30_000)
        return super()._agree(field, theirs, ours)

    def _translate(self, field: str, value: Any) -> Any:
        return self._our_members.get(value, value) if field == "member_id" else super()._translate(field, value)
