"""DescribeLogDirs and AlterReplicaLogDirs, on brokers with one directory."""

from rig.errors import Error
from rig.log_dirs import move_request
from rig.records import Record, batch
from rig.topic import produce_request
from rig.twins import PAST, every_version


def pair_directories(twins):
    theirs, ours = (str(cluster.broker.data) for cluster in twins.clusters)
    for field in ("log_dir", "path"):
        twins.pair(field, theirs, ours)
    return theirs


@every_version("DescribeLogDirs")
def test_sizes_of_the_partitions_that_are_asked_for(twins, version):
    pair_directories(twins)
    topic, _ = twins.create_topic({"segment.bytes": 1024}, partitions=3)
    for partition in (0, 0, 0, 2):
        twins.ask("Produce", 9, "", **produce_request(topic, batch([Record(bytes(600), timestamp=PAST)]), partition))

    def hide_what_other_tests_change(answer):
        for result in answer.results:
            result["topics"] = [each for each in result.topics if each.name == topic]
            if version >= 4:
                assert 0 < result.pop("usable_bytes") <= result.total_bytes

    def entry(*indexes, name=topic):
        return {"topic": name, "partitions": list(indexes)}

    for topics in ([], [entry()], [entry(1)], [entry(2, 0, 0, 7, -1), entry(0, name="absent"), entry(1)], None):
        answer = twins.ask("DescribeLogDirs", version, topics, hide_what_other_tests_change, topics=topics)
    assert sorted(each.partition_size for each in answer.results[0].topics[0].partitions) == [0, 670, 2010]


@every_version("AlterReplicaLogDirs")
def test_moves_that_need_no_work_or_are_refused(twins, version):
    directory = pair_directories(twins)
    topic, _ = twins.create_topic(partitions=2)
    for name, path, partition, error in [
        (topic, directory, 0, Error.NONE),
        (topic, "/elsewhere", 0, Error.LOG_DIR_NOT_FOUND),
        (topic, "", 0, Error.LOG_DIR_NOT_FOUND),
        (topic, directory, 2, Error.UNKNOWN_TOPIC_OR_PARTITION),
        (topic, directory, -1, Error.UNKNOWN_TOPIC_OR_PARTITION),
        ("not/legal", directory, 0, Error.UNKNOWN_TOPIC_OR_PARTITION),
        ("absent", "/elsewhere", 0, Error.LOG_DIR_NOT_FOUND),
        ("x" * 213, directory, 0, Error.UNKNOWN_TOPIC_OR_PARTITION),
        ("x" * 214, "/elsewhere", 0, Error.INVALID_TOPIC_EXCEPTION),
    ]:
        answer = twins.ask("AlterReplicaLogDirs", version, (name, path), **move_request(name, path, partition))
        assert answer.results[0].partitions[0].error_code == error

    def entry(path, *indexes):
        return {"path": path, "topics": [{"name": topic, "partitions": list(indexes)}]}

    for dirs in ([], [entry(directory)], [entry("/elsewhere", 0, 1), entry(directory, 1, 1, 5)]):
        twins.ask("AlterReplicaLogDirs", version, dirs, dirs=dirs)
