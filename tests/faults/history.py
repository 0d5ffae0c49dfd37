"""What the clients did and saw. Each appends JSON lines to a file of its own, and may be killed between any two."""

from __future__ import annotations

import enum
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Partition = tuple[str, int]


class Outcome(str, enum.Enum):
    DONE = "done"
    FAILED = "failed"  # it has certainly not happened, and never will
    UNKNOWN = "unknown"


@dataclass
class Write:
    """No two have the same key. In a transaction the outcome is the transaction's, whatever offset was promised."""

    writer: str
    partition: Partition
    key: str
    transaction: str | None = None
    outcome: Outcome = Outcome.UNKNOWN
    offset: int | None = None


@dataclass(frozen=True)
class Read:
    """By a read_committed member of a group. It is a new reader after each rebalance, when it may go back."""

    reader: str
    partition: Partition
    offset: int
    key: str


@dataclass
class Commit:
    """The only one of its group."""

    group: str
    offset: int
    outcome: Outcome = Outcome.UNKNOWN


@dataclass
class History:
    """Each client's operations are in the order in which it began them."""

    writes: list[Write] = field(default_factory=list)
    reads: list[Read] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)


class Journal:
    """An operation is noted before it begins, so one that has no end is unknown."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a", buffering=1)

    def note(self, *event: object) -> None:
        self._file.write(json.dumps(event) + "\n")


def _events(path: Path) -> Iterable[list[Any]]:
    *whole_lines, _ = path.read_text().split("\n")
    return map(json.loads, whole_lines)


def read_history(journals: Iterable[Path]) -> History:
    writes: dict[str, Write] = {}
    commits: dict[str, Commit] = {}
    reads: list[Read] = []
    transactions: dict[str, Outcome] = {}
    for event in (event for path in journals for event in _events(path)):
        match event:
            case ["write", writer, topic, index, key, transaction]:
                writes[key] = Write(writer, (topic, index), key, transaction)
            case ["written", key, offset]:
                writes[key].outcome, writes[key].offset = Outcome.DONE, offset
            case ["transaction", name, outcome]:
                transactions[name] = Outcome(outcome)
            case ["read", reader, topic, index, offset, key]:
                reads.append(Read(reader, (topic, index), offset, key))
            case ["commit", group, offset]:
                commits[group] = Commit(group, offset)
            case ["committed", group]:
                commits[group].outcome = Outcome.DONE
            case _:
                raise ValueError(f"a journal has the line {event}")
    for write in writes.values():
        if write.transaction:
            # Until its producer asks for a commit, a transaction can only be aborted.
            write.outcome = transactions.get(write.transaction, Outcome.FAILED)
    return History(list(writes.values()), reads, list(commits.values()))
