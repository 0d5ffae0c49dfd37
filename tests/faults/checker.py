"""Finds the anomalies in a history, given what the cluster held in the end."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from faults.history import History, Outcome, Partition

Log = list[tuple[int, str]]  # offsets and keys


@dataclass
class Remains:
    """Logs hold only what a read_committed consumer is to see."""

    served: dict[Partition, Log] = field(default_factory=dict)
    copies: dict[Partition, Log] = field(default_factory=dict)  # made by transactions, under their original's name
    stored: dict[Partition, dict[int, Log]] = field(default_factory=dict)  # on the disks of each replica
    group_offsets: dict[str, int] = field(default_factory=dict)
    lives: dict[tuple[Partition, int], tuple[int, int]] = field(default_factory=dict)  # see rewritten_by_client

    def rewritten_by_client(self) -> set[str]:
        """Keys that are stored more than once, but never twice under one producer id and epoch.

        After one OUT_OF_ORDER_SEQUENCE_NUMBER, which a change of leader can earn it, librdkafka takes a new epoch and
        sends again all that is unanswered. To a broker those are new records.
        """
        lives = defaultdict(list)
        for partition, log in self.served.items():
            for offset, key in log:
                lives[key].append(self.lives.get((partition, offset)))
        return {key for key, found in lives.items() if None not in found and len(set(found)) == len(found) > 1}

    def places(self) -> dict[str, tuple[Partition, int]]:
        return {key: (partition, offset) for partition, log in self.served.items() for offset, key in log}


@dataclass(frozen=True)
class Anomaly:
    kind: str
    evidence: str


def _lost_writes(history: History, remains: Remains) -> Iterator[str]:
    places = remains.places()
    for write in history.writes:
        if write.outcome == Outcome.DONE and write.key not in places:
            yield f"{write.key} was acknowledged at {write.offset} of {write.partition}"
    for read in history.reads:
        if read.key not in places:
            yield f"{read.key} was read at {read.offset} of {read.partition}"


def _sightings(history: History, remains: Remains) -> Iterator[tuple[Partition, int, str]]:
    yield from ((each.partition, each.offset, each.key) for each in history.writes if each.offset is not None)
    yield from ((each.partition, each.offset, each.key) for each in history.reads)
    yield from ((partition, offset, key) for partition, log in remains.served.items() for offset, key in log)


def _ambiguous(pairs: Iterable[tuple[object, object]]) -> Iterator[tuple[object, set[object]]]:
    meanings = defaultdict(set)
    for name, meaning in pairs:
        meanings[name].add(meaning)
    return ((name, found) for name, found in meanings.items() if len(found) > 1)


def _duplicated_writes(history: History, remains: Remains) -> Iterator[str]:
    rewritten = remains.rewritten_by_client()
    for key, places in _ambiguous((key, (where, offset)) for where, offset, key in _sightings(history, remains)):
        if key not in rewritten:
            yield f"{key} was at {places}"


def _shared_offsets(history: History, remains: Remains) -> Iterator[str]:
    for place, keys in _ambiguous(((where, offset), key) for where, offset, key in _sightings(history, remains)):
        yield f"{place} held {keys}"


def _descents(steps: Iterable[tuple[tuple[str, Partition], int]]) -> Iterator[str]:
    latest: dict[tuple[str, Partition], int] = {}
    for (client, partition), offset in steps:
        if offset <= latest.get((client, partition), -1):
            yield f"{client} went from {latest[client, partition]} to {offset} of {partition}"
        latest[client, partition] = offset


def _reorderings(history: History, remains: Remains) -> Iterator[str]:
    places = remains.places()
    kept = [each for each in history.writes if each.key in places]
    yield from _descents(((each.writer, each.partition), places[each.key][1]) for each in kept)
    yield from _descents(((each.reader, each.partition), each.offset) for each in history.reads)


def _visible_keys(history: History, remains: Remains) -> set[str]:
    return {*remains.places(), *(read.key for read in history.reads)}


def _aborted_reads(history: History, remains: Remains) -> Iterator[str]:
    visible = _visible_keys(history, remains)
    for write in history.writes:
        if write.outcome == Outcome.FAILED and write.key in visible:
            yield f"{write.key} of {write.transaction} can be read in {write.partition}"


def _phantoms(history: History, remains: Remains) -> Iterator[str]:
    for key in sorted(_visible_keys(history, remains) - {write.key for write in history.writes}):
        yield f"nobody wrote {key}"


def _torn_transactions(history: History, remains: Remains) -> Iterator[str]:
    places = remains.places()
    for name, _ in _ambiguous((each.transaction, each.key in places) for each in history.writes if each.transaction):
        yield f"only part of {name} is committed"


def _skipped_records(history: History, remains: Remains) -> Iterator[str]:
    read = {each.key for each in history.reads}
    for key, (partition, offset) in remains.places().items():
        if key not in read:
            yield f"the group never got {key}, at {offset} of {partition}"


def _inexact_copies(_: History, remains: Remains) -> Iterator[str]:
    for partition, copy in remains.copies.items():
        pairs = itertools.zip_longest(remains.served[partition], copy, fillvalue=(-1, "nothing"))
        if wrong := next((pair for pair in pairs if pair[0][1] != pair[1][1]), None):
            yield f"{wrong[0]} of {partition} became {wrong[1]}"


def _lost_commits(history: History, remains: Remains) -> Iterator[str]:
    for commit in history.commits:
        found = remains.group_offsets.get(commit.group)
        if found != commit.offset and (commit.outcome == Outcome.DONE or found is not None):
            yield f"{commit.group} committed {commit.offset}, and has {found}"


def _disagreement(logs: Mapping[object, Log]) -> str | None:
    holders = Counter(entry for log in logs.values() for entry in log)
    first = min((entry for entry, count in holders.items() if count != len(logs)), default=None)
    return first and f"{first} is only in {[name for name, log in logs.items() if first in log]} of {list(logs)}"


def _diverged_replicas(_: History, remains: Remains) -> Iterator[str]:
    for partition, replicas in remains.stored.items():
        logs: dict[object, Log] = {f"broker {broker}": log for broker, log in replicas.items()}
        if partition in remains.served:
            logs["what is served"] = remains.served[partition]
        if disagreement := _disagreement(logs):
            yield f"in {partition}, {disagreement}"


CHECKS = {
    "lost write": _lost_writes,
    "duplicated write": _duplicated_writes,
    "two records at one offset": _shared_offsets,
    "reordering": _reorderings,
    "aborted read": _aborted_reads,
    "phantom": _phantoms,
    "torn transaction": _torn_transactions,
    "skipped record": _skipped_records,
    "inexact copy": _inexact_copies,
    "lost commit": _lost_commits,
    "diverged replicas": _diverged_replicas,
}


def find_anomalies(history: History, remains: Remains) -> list[Anomaly]:
    return [Anomaly(kind, evidence) for kind, check in CHECKS.items() for evidence in check(history, remains)]
