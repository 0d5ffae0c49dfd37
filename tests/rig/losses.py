"""What happens to a broker's files while it is down."""

from __future__ import annotations

import os
import shutil

from rig.broker import Broker
from rig.topic import Topic


def reboot(broker: Broker) -> None:
    """Odradek tells a reboot from a kill by the boot id that it has noted in its lock file."""
    (broker.data / ".lock").write_text("an earlier boot\n")


def lose_half(broker: Broker, topic: Topic) -> None:
    """As after a power cut that came before the newer half of the only segment was flushed."""
    (segment,) = broker.partition_directory(topic.name).glob("*.log")
    os.truncate(segment, segment.stat().st_size // 2)
    reboot(broker)


def replace_disk(broker: Broker) -> None:
    shutil.rmtree(broker.data)
