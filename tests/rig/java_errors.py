"""Finds the errors in the output of Java brokers that Odradek may have caused."""

from __future__ import annotations

import re

from rig.broker import Broker

# What Apache Kafka also logs in a cluster of its own kind: a pattern, and the reason.
HARMLESS: dict[str, str] = {
    r"Error when freeing index buffer": "0.10.2 and 0.11 unmap files by a call that JDKs after 8 forbid",
    r"ReplicaFetcher.*Error for partition (.|\n)*(UnknownTopicOrPartition|NotLeaderForPartition)Exception": (
        "up to 2.1 a follower calls it an error when its leader hears from the controller before or after it does"
    ),
    r"NotAssignedReplicaException.* for partition scratch-": (
        "0.11 calls it an error when a new replica hears of a reassignment before the leader does"
    ),
    r"RequestSendThread.* fails to send a request .*\njava.lang.InterruptedException": (
        "the controller interrupts its own thread when a broker leaves while that waits to try again"
    ),
    r"Error while creating ephemeral at /controller, node already exists": (
        "a broker calls it an error when it loses the election of a controller"
    ),
    r"scheduled task 'isr-expiration' .*\n.*Replica with id \d+ is not available": (
        "2.8 may look for lagging followers while the end of a reassignment takes one away"
    ),
}


def errors_in(output: str) -> list[str]:
    """Each with the line that follows it, if that names its exception."""
    entries = re.split(r"^(?=\[\d{4}-)", output, flags=re.MULTILINE)
    errors = ["\n".join(entry.splitlines()[:2]) for entry in entries if re.match(r"\[[^]]*\] (ERROR|FATAL) ", entry)]
    return [error for error in errors if not any(re.search(pattern, error) for pattern in HARMLESS)]


def java_errors(broker: Broker) -> list[str]:
    return errors_in(broker.kafka_output())
