"""One transactional producer, played on Kafka and on the subject."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rig.cluster import unique_name
from rig.transactions import Transactor
from rig.twins import PAST, Twins
from rig.wire import Message

STRANGER = 1 << 40


class Pair:
    """One transactional id on both brokers."""

    def __init__(self, twins: Twins) -> None:
        self.twins = twins
        self.id = unique_name("payments")
        self.sides = [Transactor(cluster, self.id) for cluster in twins.clusters]
        self.both(Transactor.init)

    def both(self, action: Callable[..., object], *arguments: object) -> None:
        for side in self.sides:
            action(side, *arguments)
        for field in ("producer_id", "v3_and_below_producer_id", "producer_id_filters"):
            self.twins.pair(field, *(side.producer_id for side in self.sides))

    @property
    def claim(self) -> dict[str, Any]:
        return self.sides[0].claim

    def add(self, topic: str, *partitions: int) -> None:
        self.both(lambda side: side.add(side.cluster.topic(topic), *partitions))

    def end(self, commits: bool) -> None:
        self.both(Transactor.commit if commits else Transactor.abort)
        self.both(Transactor.wait_for, "CompleteCommit" if commits else "CompleteAbort")

    def false_claims(self) -> dict[str, dict[str, Any]]:
        epoch = self.claim["producer_epoch"]
        return {
            "an older epoch": self.claim | {"producer_epoch": epoch - 1},
            "a newer epoch": self.claim | {"producer_epoch": epoch + 1},
            "another producer": self.claim | {"producer_id": STRANGER},
            "no producer": self.claim | {"producer_id": -1, "producer_epoch": -1},
            "an unknown id": self.claim | {"transactional_id": unique_name()},
            "an empty id": self.claim | {"transactional_id": ""},
        }

    def compare_records(self) -> list[Message]:
        stored = [[value for value in side.records() if value] for side in self.sides]
        for value in stored[0] + stored[1]:
            for name in ("transaction_start_timestamp_ms", "transaction_last_update_timestamp_ms"):
                value[name] = value[name] > PAST or value[name]
            for topic in value.transaction_partitions or []:
                topic.partition_ids.sort()
            (value.transaction_partitions or []).sort(key=lambda topic: topic.topic)
        self.twins.compare("records", "", *stored)
        return stored[0]
