"""The rows of each scene, and the advantage over Apache Kafka that Odradek aims for in each.

An advantage of 3 is three times the rate, or a third of the time, CPU or memory.
"""

# Where nothing more is asked: to be ahead of Kafka, at half its CPU.
AHEAD, HALF_THE_CPU = 1.0, 2.0

WORKLOAD_QUANTILES = ("p50", "p99", "p99.9")
SCALES = (1, 10, 100, 1000, 10_000)


def scaled_name(count: int, thing: str) -> str:
    return f"writes over {count:,} {thing}{'s' * (count > 1)}"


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
        "TLS, produce, 1 record a request: records/s": AHEAD,
        "TLS, produce, 1 record a request: CPU ns a record": HALF_THE_CPU,
        "TLS, produce, 16 KB batches: records/s": AHEAD,
        "TLS, produce, 16 KB batches: CPU ns a record": HALF_THE_CPU,
        "TLS, produce, 1 MB batches: records/s": AHEAD,
        "TLS, produce, 1 MB batches: CPU ns a record": HALF_THE_CPU,
        "TLS, fetch, catching up: MB/s": AHEAD,
        "TLS, fetch, catching up: CPU s a GB": HALF_THE_CPU,
        "TLS, 3 replicas, 16 KB batches: records/s": AHEAD,
        "TLS, 3 replicas, 16 KB batches: CPU ns a record": HALF_THE_CPU,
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
        "offset commits: CPU us a commit": HALF_THE_CPU,
        "rebalance of 200 members: ms": 1.5,
    },
    "transactions": {
        "transactions, 1 producer: commits/s": 10,
        "transactions, 1 producer: CPU us a commit": HALF_THE_CPU,
        "transactions, 16 producers: commits/s": 3.0,
        "transactions, 16 producers: CPU us a commit": 3.0,
        "transactions, 3 replicas, 16 producers: commits/s": 2.0,
        "transactions, 3 replicas, 16 producers: CPU us a commit": 2.0,
    },
    "compaction": {"compaction: MB/s": 3.0, "compaction: CPU s a GB": HALF_THE_CPU},
    "commands": {"kafka-topics.sh --describe: ms": 50},
    "workloads": {
        f"{client}, {condition}: {unit}": HALF_THE_CPU if "CPU" in unit else AHEAD
        for client in ("librdkafka", "Java clients")
        for condition in ("alone", "beside cold reads", "beside retention")
        for unit in ("CPU us a record", *(f"{quantile} ms" for quantile in WORKLOAD_QUANTILES))
    },
    "steady": {
        "steady 50 MB/s: CPU s a GB": HALF_THE_CPU,
        "steady 50 MB/s: slowest write of the median second, ms": AHEAD,
        "steady 50 MB/s: slowest write of all, ms": AHEAD,
    },
    "scaling": {
        f"{scaled_name(count, thing)}: {unit}": target
        for thing in ("connection", "partition")
        for count in SCALES
        for unit, target in (("records/s", AHEAD), ("CPU ns a record", HALF_THE_CPU))
    },
}


def advantage(row: str, figure: float, kafkas: float) -> float | None:
    """None if a figure was too small to measure."""
    if not figure or not kafkas:
        return None
    return figure / kafkas if row.endswith("/s") else kafkas / figure
