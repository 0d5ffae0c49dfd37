"""The life of a topic on one broker."""


def test_what_is_written_to_a_new_topic_is_read_back(cluster):
    topic = cluster.create_topic()

    assert topic.write([b"one", b"two"]) == 0
    assert topic.write([b"three"], codec="lz4") == 2

    assert topic.values() == [b"one", b"two", b"three"]
    assert [batch.codec for batch in topic.batches_on(cluster.broker)] == ["none", "lz4"]
