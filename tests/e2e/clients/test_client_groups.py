"""Real clients read as a group."""

import pytest

from e2e.clients.drivers import CLIENTS, PARTITIONS, stored
from rig.cluster import unique_name
from rig.groups import Group
from rig.records import Record
from rig.waiting import wait_until

QUICK = ("confluent-kafka", "java-3.9")


class BrokerGroup:
    """A group on one topic, as its coordinator knows it."""

    def __init__(self, topic):
        self.topic = topic
        self.group = Group(topic.cluster)
        self.id = self.group.id

    def busy_members(self):
        return sum(self.topic.name.encode() in member.member_assignment for member in self.group.describe().members)

    def committed(self):
        return {partition: offset for (_, partition), offset in self.group.offsets().items()}


class ZooKeeperGroup:
    def __init__(self, topic):
        self.topic = topic
        self.id = unique_name("group")

    def busy_members(self):
        owners = f"/consumers/{self.id}/owners/{self.topic.name}"
        claims = [self.topic.cluster.znodes.get_async(f"{owners}/{partition}") for partition in PARTITIONS]
        return len({claim.value[0] for claim in claims if claim.wait(30) and claim.successful()})

    def committed(self):
        offsets = f"/consumers/{self.id}/offsets/{self.topic.name}"
        return {partition: self.topic.cluster.read_znode(f"{offsets}/{partition}") for partition in PARTITIONS}


def write_five_to_each_partition(topic):
    """Returns the new entries of each partition."""
    before = stored(topic)
    for partition in PARTITIONS:
        topic.write([Record(unique_name("value").encode(), b"key") for _ in range(5)], partition)
    new = [entry for entry in stored(topic) if entry not in before]
    return new[:5], new[5:]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK else pytest.mark.full) for name in CLIENTS]
)
def test_two_members_share_a_topic_and_each_successor_resumes_at_the_commit(cluster, consume, name):
    topic = cluster.create_topic(partitions=2)
    group = (ZooKeeperGroup if CLIENTS[name].groups_in_zookeeper else BrokerGroup)(topic)
    leaver, stayer = consume(name, topic, group.id), consume(name, topic, group.id)
    wait_until(
        lambda: group.busy_members() == 2 or leaver.assert_running() or stayer.assert_running(), "a partition for each"
    )

    shares = list(write_five_to_each_partition(topic))
    leaver.wait_for(5)
    stayer.wait_for(5)
    leavers_share = leaver.finish()
    assert leavers_share in shares
    shares.remove(leavers_share)

    shares += write_five_to_each_partition(topic)
    stayer.wait_for(15)
    assert stayer.finish() == sorted(entry for share in shares for entry in share)
    assert group.committed() == {0: 10, 1: 10}

    first, second = write_five_to_each_partition(topic)
    successor = consume(name, topic, group.id)
    successor.wait_for(10)
    assert successor.finish() == first + second
    assert group.committed() == {0: 15, 1: 15}
