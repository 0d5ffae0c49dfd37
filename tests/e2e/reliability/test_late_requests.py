"""A request that was held up in the network arrives after its sender has given up on it."""

import contextlib

from rig.errors import Error
from rig.transactions import Transactor, committed_values, is_stable
from rig.waiting import wait_until


def test_a_late_commit_does_not_end_the_next_transaction(cluster, outcome):
    """A commit is held up, is sent again, and arrives in the middle of the next transaction"""
    ledger = cluster.create_topic()
    clerk = Transactor(cluster).init()
    with clerk.coordinator().connect() as abandoned:
        assert abandoned.newest_versions
        clerk.write(ledger, b"debit 1").write(ledger, b"credit 1").commit()
        clerk.write(ledger, b"debit 2")
        with contextlib.suppress(OSError):
            abandoned.call("EndTxn", committed=True, **clerk.claim)

    aborted = clerk.settled(clerk.try_end, False)
    wait_until(lambda: is_stable(ledger), "the markers")
    is_whole = committed_values(ledger) == [b"debit 1", b"credit 1"]
    outcome("the next transaction is untouched" if is_whole else "half of it is committed", is_good=is_whole)
    assert aborted == Error.NONE
    cluster.broker.wait_for_output("may be a late copy")


def test_a_transaction_can_be_ended_over_the_connection_that_began_it_or_a_later_one(cluster):
    ledger = cluster.create_topic()
    clerk = Transactor(cluster).init()
    with clerk.coordinator().connect() as connection:
        added = {f"v3_and_below_{name}": value for name, value in clerk.claim.items()}
        connection.call(
            "AddPartitionsToTxn", 3, **added, v3_and_below_topics=[{"name": ledger.name, "partitions": [0]}]
        )
        assert clerk.settled(clerk.try_write, ledger, b"first") == Error.NONE
        assert connection.call("EndTxn", committed=True, **clerk.claim).error_code == Error.NONE
    clerk.write(ledger, b"second").commit()
    wait_until(lambda: committed_values(ledger) == [b"first", b"second"], "both transactions")
