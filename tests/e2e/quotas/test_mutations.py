"""controller_mutation_rate: a client may overdraw once, and is then refused or, if it is too old for that, paused."""

import pytest

from rig.cluster import unique_name
from rig.errors import Error
from rig.quotas import DEFAULT, connect_as, set_quotas

pytestmark = pytest.mark.odradek_only

# With 11 windows of a second, this is a burst of 0.11 partitions, and each partition takes 100 s to pay off.
RATE = 0.01


def create(names, partitions):
    return {"topics": [{"name": name, "num_partitions": partitions, "replication_factor": 1} for name in names]}


def grow(names, partitions):
    return {"topics": [{"name": name, "count": 1 + partitions, "assignments": None} for name in names]}


def delete(names, _):
    return {"topic_names": names}


def outcomes(answer):
    return sorted(each.error_code for each in answer.get("topics") or answer.get("results") or answer.responses)


@pytest.mark.parametrize(
    ("api", "body", "first_strict", "existing_partitions"),
    [("CreateTopics", create, 6, 0), ("CreatePartitions", grow, 3, 1), ("DeleteTopics", delete, 5, 2)],
)
@pytest.mark.parametrize("is_strict", [True, False])
def test_two_changes_of_two_partitions_each(cluster, api, body, first_strict, existing_partitions, is_strict):
    client_id, names = unique_name(), [unique_name(), unique_name()]
    set_quotas(cluster.broker, {"client-id": client_id}, controller_mutation_rate=RATE)
    for name in names * bool(existing_partitions):
        cluster.create_topic(name, existing_partitions)

    with connect_as(cluster.broker, client_id) as connection:
        answer = connection.call(api, first_strict - (not is_strict), **body(names, 2), timeout_ms=30_000)
    assert outcomes(answer) == [Error.NONE, Error.THROTTLING_QUOTA_EXCEEDED if is_strict else Error.NONE]
    owed_ms = ((2 if is_strict else 4) - 11 * RATE) / RATE * 1000
    assert owed_ms - 60_000 < answer.throttle_time_ms <= owed_ms + 1


def test_a_trial_is_free_and_a_topic_created_in_passing_counts(cluster):
    client_id = unique_name()
    set_quotas(cluster.broker, {"client-id": client_id}, controller_mutation_rate=RATE)
    cluster.create_topic()
    with connect_as(cluster.broker, client_id) as connection:
        trial = connection.call("CreateTopics", 7, **create([unique_name(), unique_name()], 5), validate_only=True)
        assert (outcomes(trial), trial.throttle_time_ms) == ([Error.NONE] * 2, 0)
        assert connection.call("Metadata", 9, topics=[{"name": unique_name()}]).throttle_time_ms == 0

        (refused,) = connection.call("CreateTopics", 7, **create([unique_name()], 1)).topics
    assert refused.error_code == Error.THROTTLING_QUOTA_EXCEEDED
    assert refused.error_message is None
    assert not cluster.znodes.exists(f"/brokers/topics/{refused.name}")


def test_kafka_topics_says_that_it_is_over_the_quota(make_cluster, subject):
    cluster = make_cluster()
    set_quotas(cluster.broker, {"user": DEFAULT}, controller_mutation_rate=RATE)
    cluster.create_topic()
    result = subject.run(
        "kafka-topics", "--bootstrap-server", cluster.bootstrap, "--create", "--topic", "more", check=False
    )
    assert result.returncode == 1
    assert "The throttling quota has been exceeded." in result.stdout + result.stderr
