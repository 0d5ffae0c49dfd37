"""Clerks read orders and book each as a debit and a credit, exactly once, while brokers are killed under them."""

import collections
import contextlib
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from confluent_kafka import Consumer, TopicPartition

from rig.groups import Group
from rig.transactions import Transactor, committed_values
from rig.waiting import wait_until

ACCOUNTS, CLERKS, ORDERS_A_ROUND = 6, 2, 20_000
EACH_LEADS_ONE = [[0, 1, 2], [1, 2, 0], [2, 0, 1]]
SETTINGS = {
    "offsets.topic.num.partitions": 3,
    "offsets.topic.replication.factor": 3,
    "transaction.state.log.replication.factor": 3,
    "transaction.state.log.min.isr": 2,
    "min.insync.replicas": 2,
    "auto.leader.rebalance.enable": "false",
    "replica.fetch.wait.max.ms": 100,
    "replica.fetch.backoff.ms": 100,
}
EAGER = {"log_level": 0, "reconnect.backoff.max.ms": 200, "topic.metadata.refresh.interval.ms": 500}


def new_order(order_id, chance):
    (payer, payee), amount = chance.sample(range(ACCOUNTS), 2), chance.randint(1, 99)
    return [(order_id, payer, -amount), (order_id, payee, amount)]


class Clerk:
    def __init__(self, inbox, partition, ledger, group, order_count):
        chance, cluster = random.Random(partition), inbox.cluster
        self.orders = [new_order(partition * order_count + number, chance) for number in range(order_count)]
        for first in range(0, order_count, 1000):
            inbox.write([json.dumps(order).encode() for order in self.orders[first : first + 1000]], partition)
        self.producer = Transactor(cluster)
        self._output = cluster.home / f"clerk-{partition}.out"
        settings = json.dumps({"bootstrap.servers": cluster.bootstrap, **EAGER})
        self._arguments = [settings, self.producer.id, group.id, inbox.name, str(partition), ledger.name]
        self._start()

    def _start(self):
        with self._output.open("ab") as output:
            command = [sys.executable, Path(__file__).with_name("clerk.py"), *self._arguments]
            self._process = subprocess.Popen(command, stdout=output)

    def keep_going(self):
        if self._process.poll() is not None:
            assert self._process.returncode == 1, "the clerk met a fatal error"
            self._start()

    def commits(self):
        return self._output.read_text().count("\n")

    def close(self):
        self._process.kill()
        self._process.wait()


@pytest.mark.parametrize("rounds", [1, pytest.param(3, marks=pytest.mark.full)])
def test_no_transfer_is_lost_doubled_halved_or_seen_after_its_abort(make_cluster, cleanup, rounds):
    cluster = make_cluster(3, SETTINGS)
    inbox, ledger = (cluster.create_topic(assignment=EACH_LEADS_ONE) for _ in range(2))
    group, seen = Group(cluster), []
    clerks = [
        cleanup.enter_context(contextlib.closing(Clerk(inbox, partition, ledger, group, rounds * ORDERS_A_ROUND)))
        for partition in range(CLERKS)
    ]
    settings = {"group.id": "auditors", "enable.auto.commit": False, "isolation.level": "read_committed"}
    auditor = Consumer({"bootstrap.servers": cluster.bootstrap, **EAGER, **settings})
    cleanup.callback(auditor.close)
    auditor.assign([TopicPartition(ledger.name, partition, 0) for partition in range(3)])

    def audit():
        seen.extend(tuple(json.loads(each.value())) for each in auditor.consume(10_000, 0.01) if not each.error())
        return len(seen)

    def wait_for_more_transfers():
        wanted = {clerk: clerk.commits() + 6 for clerk in clerks}

        def are_booked():
            audit()
            for clerk in clerks:
                clerk.keep_going()
            return all(clerk.commits() >= count for clerk, count in wanted.items())

        wait_until(are_booked, "more transfers")

    def is_healed():
        topics = cluster.controller().call("Metadata", 1, topics=None).topics
        return all(len(each.isr_nodes) == 3 for topic in topics for each in topic.partitions)

    for find_victim in [clerks[0].producer.coordinator, group.coordinator, ledger.leader] * rounds:
        wait_for_more_transfers()
        victim = find_victim()
        victim.kill()
        cluster.expire_registration(victim)
        wait_for_more_transfers()
        victim.start()
        wait_until(is_healed, "every ISR to be full")
    for clerk in clerks:
        clerk.close()
        clerk.producer.init()

    offsets = group.offsets()
    done = [order for index, clerk in enumerate(clerks) for order in clerk.orders[: offsets[inbox.name, index]]]
    stored = [tuple(json.loads(value)) for partition in range(3) for value in committed_values(ledger, partition)]
    wait_until(lambda: audit() >= len(stored), "the auditor to catch up")
    expected = collections.Counter((*entry, "booked") for order in done for entry in order)
    assert collections.Counter(seen) == collections.Counter(stored) == expected
    assert sum(amount for _, _, amount, _ in seen) == 0
    assert len(done) >= sum(clerk.commits() for clerk in clerks)
