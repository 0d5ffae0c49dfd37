"""The shapes of load, and the Produce requests that load.c replays for them."""

from __future__ import annotations

import json
import random
import struct
from dataclasses import dataclass

from rig.connection import framed
from rig.records import batch

PRODUCE_KEY, PRODUCE_VERSION, ACKS_ALL, TIMEOUT_MS = 0, 7, -1, 30_000


@dataclass(frozen=True)
class Load:
    """Each request holds one batch of `records` records for each of `partitions` partitions."""

    records: int
    record_bytes: int = 100
    connections: int = 4
    in_flight: int = 5
    partitions: int = 1
    codec: str = "none"

    def encoded_batch(self) -> bytes:
        """Of JSON events, so that it compresses."""
        dice = random.Random(1)
        events = (
            {"user": dice.randrange(10**6), "page": f"/item/{dice.randrange(999)}", "ms": dice.randrange(500)}
            for _ in range(self.records)
        )
        return batch([(json.dumps(event) * 30).encode()[: self.record_bytes] for event in events], self.codec)

    def requests(self, topic: str, lanes: int = 1) -> bytes:
        """One request for each lane. Lanes write to different partitions."""
        records, width = self.encoded_batch(), self.partitions
        return b"".join(produce_frame(topic, range(lane * width, (lane + 1) * width), records) for lane in range(lanes))


def produce_frame(topic: str, partitions: range, records: bytes) -> bytes:
    """Packed by hand, since floor.c finds each field at a fixed place."""
    header = struct.pack(">hhih", PRODUCE_KEY, PRODUCE_VERSION, 0, 0)
    body = struct.pack(">hhiih", -1, ACKS_ALL, TIMEOUT_MS, 1, len(topic)) + topic.encode()
    body += struct.pack(">i", len(partitions))
    body += b"".join(struct.pack(">ii", partition, len(records)) + records for partition in partitions)
    return framed(header + body)


ONE_RECORD = Load(records=1)
BATCHES_OF_16_KB = Load(records=150)
SMALL_SEGMENTS = {"segment.bytes": str(16 << 20)}

SINGLE_LOADS = {
    "produce, 1 record a request": Load(records=1, connections=16),
    "produce, 16 KB batches": BATCHES_OF_16_KB,
    "produce, 1 MB batches": Load(records=980, record_bytes=1000),
    "produce, 64 partitions a request": Load(records=10, partitions=64),
    "produce, lz4": Load(records=500, codec="lz4"),
    "produce, zstd": Load(records=500, codec="zstd"),
    "produce, gzip": Load(records=500, codec="gzip"),
    "produce, 2,000 connections": Load(records=10, connections=2000, in_flight=1),
}

REPLICATED_LOADS = {
    "3 replicas, 1 record a request": ONE_RECORD,
    "3 replicas, 16 KB batches": Load(records=150, connections=1),
    "3 replicas, 1 MB batches": Load(records=980, record_bytes=1000, connections=1),
}

TLS_LOADS = {
    f"TLS, {name}": SINGLE_LOADS[name]
    for name in ("produce, 1 record a request", "produce, 16 KB batches", "produce, 1 MB batches")
}
REPLICATED_TLS_LOADS = {"TLS, 3 replicas, 16 KB batches": REPLICATED_LOADS["3 replicas, 16 KB batches"]}
