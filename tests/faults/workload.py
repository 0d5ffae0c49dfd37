"""The topics, and the processes of the clients."""

from __future__ import annotations

import signal
import sys
from pathlib import Path

from faults.clients import COPY, LEDGER, PARTITIONS, PLAIN, READY
from faults.history import History, read_history
from rig.cluster import Cluster
from rig.server import Host, Server
from rig.waiting import wait_until

WRITERS = ["write_idempotently", "write_idempotently", "transact", "transact", "commit_offsets"]
READERS = ["read_in_group", "read_in_group", "copy_exactly_once"]

# No key comes twice, so compaction must keep every record but the aborted ones.
COMPACTED = {"cleanup.policy": "compact", "min.cleanable.dirty.ratio": 0.05}


class ClientProcess(Server):
    def __init__(self, home: Path, host: Host, role: str, bootstrap: str) -> None:
        super().__init__(home, host)
        self.role = role
        self.journals: list[Path] = []
        self._bootstrap = bootstrap

    def __repr__(self) -> str:
        return self.home.name

    def start(self) -> None:
        name = f"{self.home.name}.{len(self.journals)}"
        journal = self.home / f"{name}.jsonl"
        journal.touch()
        self.journals.append(journal)
        self.spawn([sys.executable, "-m", "faults.clients", self.role, name, self._bootstrap, journal], {})


class Workload:
    def __init__(self, cluster: Cluster, host: Host) -> None:
        self._cluster = cluster
        self.clients = [
            ClientProcess(cluster.home / f"{role}-{number}", host, role, cluster.bootstrap)
            for number, role in enumerate(WRITERS + READERS)
        ]

    def start(self) -> None:
        for name, config in ((PLAIN, {}), (LEDGER, COMPACTED), (COPY, {})):
            self._cluster.create_topic(name, PARTITIONS, 3, config)
        for client in self.clients:
            client.start()
        wait_until(lambda: {read.partition[0] for read in self.history().reads} == {PLAIN, LEDGER}, "the first reads")

    def stop_writing(self) -> None:
        writers = [client for client in self.clients if client.role in WRITERS]
        for client in writers:
            client.wait_for_output(READY)
            client.signal(signal.SIGTERM)
        for client in writers:
            assert client.wait_for_exit() == 0, f"{client} failed:\n{client.output_tail(5)}"

    def history(self) -> History:
        return read_history(journal for client in self.clients for journal in client.journals)

    def close(self) -> None:
        for client in self.clients:
            client.close()
