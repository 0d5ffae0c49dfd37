"""The rows of each scene, and the advantage over Apache Kafka that Odradek aims for in each.

An advantage of 3 is three times the rate, or a third of the time, CPU or memory.
"""

TARGETS: dict[str, dict[str, float]] = {
    "single": {
        "produce, 1 record a request: records/s": 2.2,
        "produce, 1 record a request: CPU ns a record": 3.6,
        "produce, 16 KB batches: records/s": 3.5,
        "produce, 16 KB batches: CPU ns a record": 4.0,
        "produce, 1 MB batches: records/s": 1.8,
        "produce, 1 MB batches: CPU ns a record": 2.7,
        "produce, 64 partitions a request: records/s": 2.7,
        "produce, 64 partitions a request: CPU ns a record": 2.6,
        "produce, lz4: records/s": 3.4,
        "produce, lz4: CPU ns a record": 3.5,
        "produce, zstd: records/s": 3.7,
        "produce, zstd: CPU ns a record": 3.5,
        "produce, gzip: records/s": 4.0,
        "produce, gzip: CPU ns a record": 3.7,
        "produce, 2,000 connections: records/s": 1.0,
        "produce, 2,000 connections: CPU ns a record": 1.3,
        "fetch, catching up: MB/s": 1.3,
        "fetch, catching up: CPU s a GB": 1.7,
        "latency beside 50 MB/s: p50 us": 2.5,
        "latency beside 50 MB/s: p99 us": 2.8,
        "Java producer, its defaults: records/s": 1.0,
        "Java producer, its defaults: CPU ns a record": 3.0,
        "memory, idle: MB": 30,
        "memory, peak under all loads: MB": 15,
        "start: s": 25,
        "start after a crash, 1 GB unflushed: s": 8,
    },
    "replicated": {
        "3 replicas, 1 record a request: records/s": 10,
        "3 replicas, 1 record a request: CPU ns a record": 10,
        "3 replicas, 16 KB batches: records/s": 6,
        "3 replicas, 16 KB batches: CPU ns a record": 7,
        "3 replicas, 1 MB batches: records/s": 2.5,
        "3 replicas, 1 MB batches: CPU ns a record": 3.0,
        "3 replicas, latency beside 10 MB/s: p50 us": 2.5,
        "3 replicas, latency beside 10 MB/s: p99 us": 3.0,
    },
    "tls": {
        "TLS, produce, 1 record a request: records/s": 1.0,
        "TLS, produce, 1 record a request: CPU ns a record": 1.0,
        "TLS, produce, 16 KB batches: records/s": 1.0,
        "TLS, produce, 16 KB batches: CPU ns a record": 1.0,
        "TLS, produce, 1 MB batches: records/s": 1.0,
        "TLS, produce, 1 MB batches: CPU ns a record": 1.0,
        "TLS, fetch, catching up: MB/s": 1.0,
        "TLS, fetch, catching up: CPU s a GB": 1.0,
        "TLS, 3 replicas, 16 KB batches: records/s": 1.0,
        "TLS, 3 replicas, 16 KB batches: CPU ns a record": 1.0,
    },
    "partitions": {
        "10,000 partitions, create: s": 8,
        "10,000 partitions, memory: MB": 15,
        "10,000 partitions, stop: s": 10,
        "10,000 partitions, start: s": 10,
    },
    "controller": {
        "5,000 x 3 partitions, new controller: s": 2.5,
        "5,000 x 3 partitions, latency: p50 us": 30,
        "5,000 x 3 partitions, controlled shutdown: s": 8,
    },
    "groups": {
        "1,000,000 offsets, load: s": 5,
        "1,000,000 offsets, memory: MB": 10,
        "offset commits: commits/s": 2.2,
        "rebalance of 200 members: ms": 1.5,
    },
    "transactions": {
        "transactions, 1 producer: commits/s": 10,
        "transactions, 16 producers: commits/s": 3.0,
        "transactions, 16 producers: CPU us a commit": 3.0,
        "transactions, 3 replicas, 16 producers: commits/s": 2.0,
        "transactions, 3 replicas, 16 producers: CPU us a commit": 2.0,
    },
    "compaction": {"compaction: MB/s": 3.0},
    "commands": {"kafka-topics.sh --describe: ms": 50},
}


def advantage(row: str, figure: float, kafkas: float) -> float | None:
    """None if a figure was too small to measure."""
    if not figure or not kafkas:
        return None
    return figure / kafkas if row.endswith("/s") else kafkas / figure
