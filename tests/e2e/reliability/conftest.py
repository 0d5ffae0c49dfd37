"""Stories of failures that Apache Kafka does not survive. bin/compare-reliability plays them on both brokers."""

import pytest

from rig.links import Link


@pytest.fixture
def link_to(cleanup):
    def make(server):
        link = Link(server)
        cleanup.callback(link.close)
        return link

    return make


@pytest.fixture
def outcome(request, subject):
    """`outcome("0 of 2000 records are lost", is_good=True)` says how the story ended, once for each test.

    Odradek must end well. On Kafka the test stops here, so what follows may look at what only Odradek does.
    """

    def report(seen, *, is_good):
        request.node.user_properties += [("story", request.function.__doc__.splitlines()[0]), ("outcome", seen)]
        if not subject.is_odradek:
            pytest.skip(seen)
        assert is_good, seen

    return report
