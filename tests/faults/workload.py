"""The topics, and the processes of the clients."""

from __future__ import annotations

import signal
import subprocess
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

    def has_written(self) -> bool:
        return self.journals[-1].stat().st_size > 0

    def exits_well(self) -> bool:
        try:
            return self.wait_for_exit() == 0
        except subprocess.TimeoutExpired:
            return False


class Workload:
    def __init__(self, cluster: Cluster, host: Host) -> None:
        self._cluster = cluster
        self.replacements = 0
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
            if not client.exits_well():
                self._replace(client)
                client.wait_until(client.has_written, "to write again")
                client.signal(signal.SIGTERM)
                assert client.exits_well(), f"{client} failed twice:\n{client.output_tail(5)}"

    def replace_readers(self) -> None:
        for client in self.clients:
            if client.role in READERS:
                self._replace(client)

    def _replace(self, client: ClientProcess) -> None:
        """librdkafka can hang for good in dropping a broker. A fault of the cluster would stop its successor too."""
        self.replacements += 1
        client.kill()
        client.start()

    def history(self) -> History:
        return read_history(journal for client in self.clients for journal in client.journals)

    def close(self) -> None:
        for client in self.clients:
            client.close()
