"""The files that name partitions. A bad one is refused before any connection is tried, so most tests need no broker."""

import pytest

from rig.distributions import odradek
from rig.topic import EARLIEST

REASSIGN = ("kafka-reassign-partitions", "--execute", "--reassignment-json-file")
GENERATE = ("kafka-reassign-partitions", "--generate", "--broker-list", "0", "--topics-to-move-json-file")
DELETE = ("kafka-delete-records", "--offset-json-file")
ELECT = ("kafka-leader-election", "--election-type", "preferred", "--path-to-json-file")
GOOD = '{"topic": "a", "partition": 0, "replicas": [0], "offset": 0}'


@pytest.mark.parametrize(
    ("command", "second_entry", "complaint"),
    [
        (ELECT, '{"topic": "a" "partition": 1}', "is not valid JSON"),
        (ELECT, '{"topic": "a", "partition": 1, "partition": 2}', "is not valid JSON"),
        (ELECT, '{"topic": " a ", "partition": 0}', "a-0 is a duplicate"),
        (ELECT, '{"partition": 1}', '"topic" is missing'),
        (ELECT, '{"topic": "../a\\n%s", "partition": 1}', '"../a\\n%s" cannot be the name'),
        (ELECT, '{"topic": "a", "partition": "1"}', '"partition" is missing, or is not'),
        (ELECT, '{"topic": "a", "partition": 4294967297}', '"partition" is missing, or is not'),
        (DELETE, '{"topic": "a", "partition": 1, "offset": "5"}', '"offset" is missing, or is not'),
        (REASSIGN, '{"topic": "a", "partition": 1, "replicas": []}', '"replicas" is missing, empty'),
        (REASSIGN, '{"topic": "a", "partition": 1, "replicas": [1, 1]}', "a duplicate of broker 1"),
        (REASSIGN, '{"topic": "a", "partition": 1, "replicas": ["1"]}', "not a broker's id"),
        (REASSIGN, f'{{"topic": "a", "partition": 1, "replicas": {list(range(33))}}}', "more than 32 replicas"),
        (REASSIGN, '{"topic": "a", "partition": 1, "replicas": [1], "log_dirs": []}', "an entry for each replica"),
        (REASSIGN, '{"topic": "a", "partition": 1, "replicas": [1], "log_dirs": ["disk"]}', "an absolute path"),
        (GENERATE, '{"topic": "a"}', "a is a duplicate"),
    ],
)
def test_a_bad_entry_is_refused_with_its_line(tmp_path, command, second_entry, complaint):
    path, key = tmp_path / "file.json", "topics" if command is GENERATE else "partitions"
    path.write_bytes(f'\ufeff{{"{key}": [\r\n  {GOOD},\r\n  {second_entry}\r\n]}}\r\n'.encode())

    result = odradek().run(*command, path, "--bootstrap-server", "localhost:1", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(f"Line 3 of {path}")
    assert complaint in result.stderr


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "not valid JSON"),
        ('{"version": 2, "partitions": []}', "the version is not 1"),
        ('{"topics": []}', 'no list named "partitions"'),
        ('{"partitions": ["a-0"]}', "not an object"),
    ],
)
def test_a_file_of_another_shape_is_refused(tmp_path, text, complaint):
    (tmp_path / "file.json").write_text(text)
    result = odradek().run(*REASSIGN, tmp_path / "file.json", "--bootstrap-server", "localhost:1", check=False)
    assert result.returncode == 1
    assert complaint in result.stderr


def test_a_byte_order_mark_crlf_and_stray_spaces_do_no_harm(cluster, tmp_path):
    topic = cluster.create_topic()
    topic.write([b"a", b"b"])
    text = f'\ufeff \r\n{{ "partitions" :\t[ {{"topic": " {topic.name} ", "partition": 0, "offset": 1}} ] }}  \r\n\r\n'
    (tmp_path / "file.json").write_bytes(text.encode())

    odradek().run(*DELETE, tmp_path / "file.json", "--bootstrap-server", cluster.bootstrap)
    assert topic.offset_at(EARLIEST) == 1
