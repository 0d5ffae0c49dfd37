"""The series of /metrics say what has happened, and Prometheus can use them."""

import re
import shutil
from pathlib import Path

import pytest

from rig.distributions import Distribution, run
from rig.errors import Error
from rig.groups import Group
from rig.monitoring import ALERT_RULES, Endpoint, Prometheus, get, parse_series, prometheus_program
from rig.records import Record, batch
from rig.waiting import wait_until

pytestmark = pytest.mark.odradek_only

TOPICS = "kafka_server_brokertopicmetrics_"
REPLICAS = "kafka_server_replicamanager_"
CONTROLLER = "kafka_controller_kafkacontroller_"


def wait_for_value(endpoint, expected, name, **labels):
    wait_until(lambda: endpoint.value(name, **labels) == expected, f"{name}{labels} to be {expected}")


@pytest.mark.threads
def test_traffic_requests_and_logs_are_counted(make_monitored):
    cluster, (leader, follower) = make_monitored(2, {"log.cleaner.backoff.ms": 50})
    topic = cluster.create_topic("orders", assignment=[[0, 1]], config={"cleanup.policy": "compact"})
    records = batch([Record(b"value", key=b"key")] * 3)
    assert [topic.produce(records, version=7).error_code for _ in range(2)] == [Error.NONE] * 2
    assert topic.produce(batch([b"no key"]), version=7).error_code == Error.INVALID_RECORD
    assert len(topic.fetch(3).records) == len(records)

    of_topic = {"bytesin": 2 * len(records), "messagesin": 6, "bytesout": len(records), "failedproducerequests": 1}
    for name, expected in (of_topic | {"totalproducerequests": 3, "failedfetchrequests": 0}).items():
        assert leader.value(f"{TOPICS}{name}_total", topic="orders") == expected
        assert leader.value(f"{TOPICS}{name}_total") == expected
    assert leader.value(f"{TOPICS}replicationbytesout_total") == 2 * len(records)
    assert follower.value(f"{TOPICS}replicationbytesin_total") == 2 * len(records)
    assert follower.value("kafka_log_log_size", topic="orders", partition=0) == 2 * len(records)
    assert follower.value("kafka_log_log_logendoffset", topic="orders", partition=0) == 6
    assert follower.value("kafka_server_fetcherlagmetrics_consumerlag", topic="orders", partition=0) == 0

    requests = "kafka_network_requestmetrics_"
    assert leader.value(f"{requests}requests_total", request="Produce", version=7) == 3
    topic.fetch(6, max_wait_ms=300, min_bytes=1)
    assert leader.value(f"{requests}totaltimems_count", request="FetchConsumer") == 2
    assert leader.value(f"{requests}totaltimems", request="FetchConsumer", quantile="0.99") > 270
    assert leader.value(f"{requests}totaltimems_count", request="FetchFollower") >= 2

    cluster.set_topic_config("orders", {"cleanup.policy": "compact", "segment.bytes": len(records)})
    wait_until(lambda: topic.produce(records) and leader.value("odradek_compactions_total"), "a compaction")
    before = leader.value(f"{TOPICS}bytesin_total")
    topic.delete()
    wait_for_value(leader, None, f"{TOPICS}bytesin_total", topic="orders")
    assert leader.value(f"{TOPICS}bytesin_total") == before


def test_a_follower_that_is_behind_shows_its_lag_and_then_an_expansion(make_monitored):
    cluster, (leader, follower) = make_monitored(2, {"replica.fetch.max.bytes": 1000})
    topic = cluster.create_topic("orders", assignment=[[0, 1]])
    cluster.brokers[1].stop()
    for _ in range(30):
        topic.write([bytes(2000)])
    wait_for_value(leader, 1, f"{REPLICAS}underreplicatedpartitions")
    assert leader.value("kafka_cluster_partition_insyncreplicascount", topic="orders", partition=0) == 1

    cluster.set_config("brokers/1", {"follower.replication.throttled.rate": 100})
    cluster.set_topic_config("orders", {"follower.replication.throttled.replicas": "*"})
    cluster.brokers[1].start()
    wait_until(lambda: follower.value("kafka_server_replicafetchermanager_maxlag", clientid="Replica"), "some lag")
    cluster.set_config("brokers/1", {})
    wait_for_value(leader, 1, f"{REPLICAS}isrexpands_total")
    wait_for_value(leader, 0, f"{REPLICAS}underreplicatedpartitions")


def test_only_the_controller_reports_offline_partitions_and_unclean_elections(make_monitored):
    cluster, endpoints = make_monitored(3)
    controller = cluster.controller()
    first, second = (broker for broker in cluster.brokers if broker is not controller)
    topic = cluster.create_topic(assignment=[[first.id, second.id]])
    assert [each.value(f"{CONTROLLER}activecontrollercount") for each in endpoints] == [
        broker is controller for broker in cluster.brokers
    ]
    second.stop()
    topic.write([b"only on the first"])
    first.stop()
    second.start()
    wait_for_value(endpoints[controller.id], 1, f"{CONTROLLER}offlinepartitionscount")
    endpoints[second.id].wait_for("/readyz", 200)
    assert endpoints[second.id].value(f"{CONTROLLER}offlinepartitionscount") == 0

    cluster.set_topic_config(topic.name, {"unclean.leader.election.enable": "true"})
    wait_for_value(endpoints[controller.id], 1, "kafka_controller_controllerstats_uncleanleaderelections_total")
    wait_for_value(endpoints[controller.id], 1, f"{CONTROLLER}preferredreplicaimbalancecount")


@pytest.mark.threads
def test_lag_is_reported_once_whoever_leads_and_whatever_the_group_is_called(make_monitored, hostile_names):
    cluster, endpoints = make_monitored(2)
    topic = cluster.create_topic("orders", assignment=[[0], [1]])
    for partition in (0, 1):
        topic.write([b"x"] * 10, partition)
    names = ["plain", *hostile_names, "long" * 100, "long" * 101]
    for name in names:
        Group(cluster, name).commit({("orders", 0): 7, ("orders", 1): 1})

    def scrape_with_all_lags():
        """On a busy machine, a leader may answer too late for one scrape."""
        texts = [endpoint.metrics() for endpoint in endpoints]
        return "".join(texts).count("\nkafka_consumergroup_lag_sum{") >= len(names) and texts

    texts = wait_until(scrape_with_all_lags, "every group's lag")
    for text in texts:
        run(prometheus_program("promtool"), "check", "metrics", feed=text)
    series = [(name, dict(labels), value) for text in texts for (name, labels), value in parse_series(text).items()]
    sums = [(labels["consumergroup"], value) for name, labels, value in series if name == "kafka_consumergroup_lag_sum"]
    assert [value for _, value in sums] == [12] * len(names)
    assert {name for name in names if name.isprintable() and len(name) < 256} < dict(sums).keys()
    assert max(len(name) for name, _ in sums) < 300
    assert sorted(value for name, _, value in series if name == "kafka_consumergroup_lag") == sorted(
        [3, 9] * len(names)
    )
    assert not any(name.startswith("forged") for name, _, _ in series)


def test_a_lost_zookeeper_shows_and_the_broker_stays_ready(make_monitored, make_zookeeper):
    zookeeper = make_zookeeper()
    _, (endpoint,) = make_monitored(1, {"controlled.shutdown.enable": "false"}, zookeeper=zookeeper)
    assert endpoint.value("odradek_zookeeper_connected") == 1
    assert endpoint.value("kafka_server_zookeeperclientmetrics_zookeeperrequestlatencyms_count") > 10
    zookeeper.kill()
    wait_for_value(endpoint, 1, "kafka_server_sessionexpirelistener_zookeeperdisconnects_total")
    assert endpoint.value("odradek_zookeeper_connected") == 0
    assert endpoint.get("/readyz")[0] == 200
    assert "ZooKeeper is out of reach" in endpoint.get("/")[1]


def test_prometheus_scrapes_three_brokers_and_a_stop_fires_the_right_alerts(make_monitored, cleanup, tmp_path):
    run(prometheus_program("promtool"), "check", "rules", ALERT_RULES)
    cluster, endpoints = make_monitored(3)
    cluster.create_topic("orders", 3, 3).write([b"x"])
    group = Group(cluster, "readers")
    group.commit({("orders", 0): 0})
    used = set(re.findall(r"\b(?:kafka|odradek|process)_\w+", ALERT_RULES.read_text()))
    wait_until(
        lambda: used <= {name for each in endpoints for name, _ in parse_series(each.metrics())}, f"all of {used}"
    )

    prometheus = Prometheus(tmp_path / "prometheus")
    cleanup.callback(prometheus.close)
    prometheus.start(endpoints)
    wait_until(lambda: len(prometheus.query("count_over_time(up[1m]) >= 3 and up == 1")) == 3, "some scrapes")
    wait_until(lambda: prometheus.query('kafka_consumergroup_lag{consumergroup="readers"} == 1'), "the group's lag")

    def alerts():
        return prometheus.firing() - {"KafkaDiskFilling"}  # which is up to the machine

    wait_until(lambda: not alerts(), "no alert")
    stopped = next(broker for broker in cluster.brokers if broker is not cluster.controller())
    stopped.stop()
    # The offsets topic has one replica of each partition here.
    expected = {"KafkaBrokerDown", "KafkaUnderReplicatedPartitions", "KafkaOfflinePartitions"}
    wait_until(lambda: alerts() == expected, f"just {expected}")
    stopped.start()
    wait_until(lambda: not alerts(), "the alerts to end")


@pytest.mark.full
def test_each_kafka_name_is_what_jmx_exporter_makes_of_kafkas(make_cluster, kafka, subject, tmp_path):
    run(
        "mvn",
        "-q",
        "dependency:copy",
        "-Dartifact=io.prometheus.jmx:jmx_prometheus_javaagent:0.20.0",
        f"-DoutputDirectory={tmp_path}",
    )
    rules = shutil.copy(Path(__file__).with_name("jmx_rules.yml"), tmp_path)
    cluster = make_cluster([kafka, subject], {"offsets.topic.num.partitions": 2}, start=False)
    theirs, ours = cluster.broker.reserve_port(), Endpoint(cluster.brokers[1])
    agent = f"-javaagent:{next(tmp_path.glob('*.jar'))}=127.0.0.1:{theirs}:{rules}"
    cluster.broker.distribution = Distribution(kafka.home, {**kafka.environment, "KAFKA_OPTS": agent})
    cluster.start()
    topic = cluster.create_topic("orders", assignment=[[0, 1], [1, 0]], config={"cleanup.policy": "compact"})
    for partition in (0, 1):
        assert topic.produce(batch([Record(b"value", key=b"key")]), partition).error_code == Error.NONE
        assert topic.produce(batch([b"no key"]), partition).error_code == Error.INVALID_RECORD
        assert topic.values(partition) == [b"value"]

    def shapes(text):
        return {(name, frozenset(dict(labels))) for name, labels in parse_series(text)}

    kafkas = shapes(get(theirs, "/metrics")[1])
    claimed = [(name, labels) for name, labels in shapes(ours.metrics()) if name.startswith("kafka_")]
    strangers = {
        name for name, labels in claimed if not any(name == other and labels <= more for other, more in kafkas)
    }
    # Kafka's histograms have no sum, and it makes a topic's meter when that is first needed.
    assert {name for name in strangers if not name.endswith("_sum")} <= {f"{TOPICS}failedfetchrequests_total"}
    assert len(claimed) > 45
