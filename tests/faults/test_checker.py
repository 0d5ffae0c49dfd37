"""The checker passes a sound history, and names each anomaly that is planted in it."""

import pytest

from faults.checker import CHECKS, Remains, find_anomalies
from faults.history import Journal, Outcome, Read, Write, read_history

A, B = ("plain", 0), ("ledger", 0)

EVENTS = [
    ("write", "w", *A, "first", None),
    ("write", "w", *A, "second", None),
    ("write", "w", *A, "unanswered", None),
    ("write", "w", *A, "never arrived", None),
    ("written", "first", 0),
    ("written", "second", 1),
    ("write", "t", *B, "aborted", "t1"),
    ("written", "aborted", 0),
    ("write", "t", *B, "debit", "t2"),
    ("write", "t", *B, "credit", "t2"),
    ("transaction", "t2", "unknown"),
    ("write", "t", *B, "paid", "t3"),
    ("transaction", "t3", "unknown"),
    ("transaction", "t3", "done"),
    ("read", "r1", *A, 0, "first"),
    ("read", "r1", *A, 1, "second"),
    ("read", "r2", *A, 1, "second"),
    ("read", "r2", *A, 2, "unanswered"),
    ("read", "r2", *B, 2, "debit"),
    ("read", "r2", *B, 3, "credit"),
    ("read", "r2", *B, 5, "paid"),
    ("commit", "g1", 7),
    ("committed", "g1"),
    ("commit", "g2", 8),
]


@pytest.fixture
def history(tmp_path):
    journal = Journal(tmp_path / "journal")
    for event in EVENTS:
        journal.note(*event)
    with (tmp_path / "journal").open("a") as file:
        file.write('["committed", "g')  # killed in the middle of a line
    return read_history([tmp_path / "journal"])


@pytest.fixture
def remains():
    served = {A: [(0, "first"), (1, "second"), (2, "unanswered")], B: [(2, "debit"), (3, "credit"), (5, "paid")]}
    return Remains(
        served=served,
        copies={A: [(0, "first"), (2, "second"), (3, "unanswered")]},
        stored={partition: {1: list(log), 2: list(log)} for partition, log in served.items()},
        group_offsets={"g1": 7},
    )


def test_each_operation_is_done_failed_or_unknown(history):
    outcomes = {outcome: [each.key for each in history.writes if each.outcome == outcome] for outcome in Outcome}
    assert outcomes == {
        Outcome.DONE: ["first", "second", "paid"],
        Outcome.FAILED: ["aborted"],
        Outcome.UNKNOWN: ["unanswered", "never arrived", "debit", "credit"],
    }
    assert [each.outcome for each in history.commits] == [Outcome.DONE, Outcome.UNKNOWN]


def test_a_sound_history_has_no_anomaly(history, remains):
    assert find_anomalies(history, remains) == []


def store(history, remains, partition, offset, key):
    """Everywhere, as if the cluster had taken it in the usual way."""
    for log in (remains.served[partition], *remains.stored[partition].values(), remains.copies.get(partition, [])):
        log.append((offset, key))
    history.reads.append(Read("late reader", partition, offset, key))


def erase(history, remains, key, from_reads=True):
    logs = [*remains.served.values(), *remains.copies.values()]
    for log in logs + [log for replicas in remains.stored.values() for log in replicas.values()]:
        log[:] = [entry for entry in log if entry[1] != key]
    history.reads = [read for read in history.reads if not (from_reads and read.key == key)]


def swap_first_writes(history, _):
    history.writes[:2] = reversed(history.writes[:2])


PLANTS = [
    ("lost write", lambda h, r: erase(h, r, "second")),
    ("lost write", lambda h, r: erase(h, r, "paid")),
    ("lost write", lambda h, r: erase(h, r, "unanswered", from_reads=False)),
    ("duplicated write", lambda h, r: store(h, r, A, 3, "unanswered")),
    ("two records at one offset", lambda h, _: h.writes.append(Write("x", A, "other", "t9", Outcome.FAILED, 1))),
    ("reordering", swap_first_writes),
    ("reordering", lambda h, _: h.reads.append(Read("r2", A, 0, "first"))),
    ("aborted read", lambda h, _: h.reads.append(Read("r3", B, 0, "aborted"))),
    ("phantom", lambda h, r: store(h, r, A, 3, "ghost")),
    ("torn transaction", lambda h, r: erase(h, r, "credit")),
    ("skipped record", lambda h, _: h.reads.pop(0)),
    ("inexact copy", lambda _, r: r.copies[A].pop()),
    ("inexact copy", lambda _, r: r.copies[A].append((5, "unanswered"))),
    ("lost commit", lambda _, r: r.group_offsets.clear()),
    ("lost commit", lambda _, r: r.group_offsets.update(g2=7)),
    ("diverged replicas", lambda _, r: r.stored[A][2].pop()),
    ("diverged replicas", lambda _, r: [log.append((9, "more")) for log in r.stored[B].values()]),
]


@pytest.mark.parametrize(("kind", "plant"), PLANTS)
def test_a_planted_anomaly_is_named(history, remains, kind, plant):
    plant(history, remains)
    # What was read and is not in the log is lost too, aborted or not.
    expected = {kind, "lost write"} if kind == "aborted read" else {kind}
    assert {anomaly.kind for anomaly in find_anomalies(history, remains)} == expected


@pytest.mark.parametrize(("epoch", "kinds"), [(0, ["duplicated write"]), (1, [])])
def test_a_copy_is_the_clients_doing_only_under_a_new_epoch(history, remains, epoch, kinds):
    store(history, remains, A, 3, "unanswered")
    remains.lives = {(A, 2): (7, 0), (A, 3): (7, epoch)}
    assert [anomaly.kind for anomaly in find_anomalies(history, remains)] == kinds


def test_every_kind_of_anomaly_is_planted():
    assert {kind for kind, _ in PLANTS} == set(CHECKS)
