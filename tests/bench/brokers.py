"""Drives a cluster of real brokers. Broker 0 leads every topic that takes load."""

from __future__ import annotations

import contextlib
import math
import signal
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from bench.driver import BUILD, Driver
from bench.plan import PATIENCE_SECONDS, Figures, Plan, poll, seconds_of
from rig.broker import Broker
from rig.certificates import certificates
from rig.cluster import Cluster, unique_name
from rig.distributions import CHECKOUT, Distribution, apache_kafka
from rig.server import Settings
from rig.tls import secure
from rig.topic import LATEST, list_offsets_request
from rig.zookeeper import ZooKeeper

# None takes back a shortcut that the rig makes for tests.
BROKER_SETTINGS = {
    "auto.create.topics.enable": "false",
    "log.segment.delete.delay.ms": 0,
    "log.initial.task.delay.ms": 0,
    "zookeeper.session.timeout.ms": 6000,
    "controlled.shutdown.retry.backoff.ms": None,
    "log.cleaner.dedupe.buffer.size": None,
}
ZOOKEEPER_SETTINGS = {"tickTime": 500, "forceSync": None, "preAllocSize": None}

JAVA_PRODUCER_RECORDS = 8_000_000


def optimised_odradek() -> Distribution:
    return Distribution(CHECKOUT, {"ODRADEK_BUILD": str(BUILD)})


def untuned_kafka() -> Distribution:
    """With the JVM flags of its own scripts."""
    return replace(apache_kafka(), environment={})


class ClusterDriver(Driver):
    def __init__(self, plan: Plan, cluster: Cluster, launch_prefix: tuple[str, ...]) -> None:
        super().__init__(plan, cluster.home, cluster.brokers)
        self.cluster, self.leader = cluster, cluster.broker
        self.has_tls = self.leader.tls is not None
        self._launch_prefix = launch_prefix
        for broker in cluster.brokers:
            broker.launch(prefix=launch_prefix)
        for broker in cluster.brokers:
            broker.wait_ready()
        poll(lambda: len(self.leader.call("Metadata", 1).brokers) == len(cluster.brokers), "all brokers")
        self.renew_admin_client()

    def renew_admin_client(self) -> None:
        """An old one remembers a controller that was deposed."""
        security = certificates().librdkafka_settings() if self.has_tls else {}
        settings = {"bootstrap.servers": self.leader.address, "log_level": "0", "socket.timeout.ms": "300000"}
        self._admin = AdminClient({**settings, **security})

    def create(self, topic: NewTopic) -> None:
        """Returns once every partition has a leader and all its replicas in sync."""
        name = topic.topic
        self._admin.create_topics([topic], operation_timeout=300, request_timeout=300)[name].result()

        def is_served() -> bool:
            partitions = self._admin.list_topics(name, timeout=PATIENCE_SECONDS).topics[name].partitions.values()
            return bool(partitions) and all(
                each.leader >= 0 and len(each.isrs) == len(each.replicas) for each in partitions
            )

        poll(is_served, f"leaders for {name}")

    def wait_answers(self, topic: str, partition: int) -> None:
        def answers() -> bool:
            self.leader.assert_running()
            try:
                answer = self.leader.call("ListOffsets", 1, **list_offsets_request(topic, LATEST, partition))
            except OSError:
                return False
            return not answer.topics[0].partitions[0].error_code

        poll(answers, f"{topic}-{partition} to answer")

    def wait_listed(self, topic: str) -> None:
        """A leader refuses writes until UpdateMetadata has reached it too, which comes after LeaderAndIsr."""
        poll(lambda: not self.leader.call("Metadata", 1, topics=[{"name": topic}]).topics[0].error_code, topic)

    @contextlib.contextmanager
    def topic(self, partitions: int = 1, config: dict[str, str] | None = None) -> Iterator[str]:
        name, replicas = unique_name("t"), [broker.id for broker in self.cluster.brokers]
        self.create(NewTopic(name, partitions, replica_assignment=[replicas] * partitions, config=config or {}))
        for partition in range(partitions):
            self.wait_answers(name, partition)
        self.wait_listed(name)
        yield name
        self.delete(name)

    def delete(self, name: str) -> None:
        """Returns once its files have gone."""
        self._admin.delete_topics([name], operation_timeout=300, request_timeout=300)[name].result()
        poll(lambda: not any(self.home.glob(f"*/data/{name}-*")), f"the files of {name} to go")

    def check_stored(self, topic: str, partitions: int, records: float) -> None:
        wanted = [{"partition_index": partition, "timestamp": LATEST} for partition in range(partitions)]
        answer = self.leader.call("ListOffsets", 1, replica_id=-1, topics=[{"name": topic, "partitions": wanted}])
        stored = sum(partition.offset for partition in answer.topics[0].partitions)
        assert stored == records, f"{records:.0f} records were acknowledged, but the logs hold {stored}"

    def java_producer(self) -> Figures:
        count, partitions = math.ceil(self.plan.scaled(JAVA_PRODUCER_RECORDS)), 4
        payload = self.home / "payload"
        payload.write_text("x" * 100)
        with self.topic(partitions) as topic:
            before = self.cpu_seconds()
            result = untuned_kafka().run(
                "kafka-producer-perf-test",
                *("--topic", topic, "--num-records", count, "--payload-file", payload, "--throughput", -1),
                *("--producer-props", f"bootstrap.servers={self.leader.address}"),
            )
            cpu = self.cpu_seconds() - before
            self.check_stored(topic, partitions, count)
        return {
            "Java producer, its defaults: records/s": float(result.stdout.splitlines()[-1].split()[3]),
            "Java producer, its defaults: CPU ns a record": cpu / count * 1e9,
        }

    def stop_seconds(self, broker: Broker) -> float:
        broker.signal(signal.SIGTERM)
        seconds = seconds_of(lambda: poll(lambda: not broker.running(), f"{broker} to stop"))
        status = broker.wait_for_exit()
        assert status == 0 or not broker.distribution.is_odradek, f"{broker} exited with {status}"
        return seconds

    def crash(self) -> None:
        """Waits out the dead broker's session, so that the next start is timed without it."""
        self.leader.kill()
        poll(lambda: not self.cluster.znodes.exists(f"/brokers/ids/{self.leader.id}"), "the session to expire")

    def start_seconds(self, topic: str, partition: int) -> float:
        """From starting the process until the partition answers."""

        def start() -> None:
            self.leader.launch(prefix=self._launch_prefix)
            self.wait_answers(topic, partition)

        return seconds_of(start)


@contextlib.contextmanager
def stopped_cluster(home: Path, distributions: list[Distribution], settings: Settings | None) -> Iterator[Cluster]:
    """Only its ZooKeeper runs."""
    with contextlib.closing(ZooKeeper(home)) as zookeeper:
        for node in zookeeper.nodes:
            node.settings = {**node.settings, **ZOOKEEPER_SETTINGS}
        zookeeper.start()
        all_settings = {**BROKER_SETTINGS, **(settings or {})}
        with contextlib.closing(Cluster(home, zookeeper, distributions, all_settings)) as cluster:
            yield cluster


@contextlib.contextmanager
def running_cluster(
    plan: Plan,
    home: Path,
    distributions: list[Distribution],
    settings: Settings | None = None,
    launch_prefix: tuple[str, ...] = (),
    has_tls: bool = False,
) -> Iterator[ClusterDriver]:
    with stopped_cluster(home, distributions, settings) as cluster:
        if has_tls:
            secure(cluster, {"ssl.client.auth": "none"})
        yield ClusterDriver(plan, cluster, launch_prefix)
