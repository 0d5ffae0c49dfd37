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


def test_a_late_order_does_not_undo_the_next(make_cluster, outcome):
    """The controller's news of a partition is held up, is sent again, and arrives after later news"""
    cluster = make_cluster()
    broker, topic = cluster.broker, cluster.create_topic()

    def announce(connection, leader_epoch):
        state = {"leader": broker.id, "leader_epoch": leader_epoch, "isr": [broker.id], "replicas": [broker.id]}
        topics = [{"topic_name": topic.name, "topic_id": topic_id, "partition_states": [state]}]
        endpoints = [{"host": "127.0.0.1", "port": broker.port, "listener": "PLAINTEXT"}]
        brokers = [{"id": broker.id, "endpoints": endpoints}]
        connection.call("UpdateMetadata", 7, controller_epoch=9, topic_states=topics, live_brokers=brokers)

    topic_id = topic.id()
    with broker.connect() as abandoned, broker.connect() as current:
        announce(current, 1)
        announce(current, 2)
        with contextlib.suppress(OSError):
            announce(abandoned, 1)

    (described,) = broker.call("Metadata", 9, topics=[{"name": topic.name}]).topics
    is_current = described.partitions[0].leader_epoch == 2
    outcome("clients are told the " + ("later news" if is_current else "earlier news from then on"), is_good=is_current)
