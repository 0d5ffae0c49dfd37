"""Quotas, and a measure of the rate that they allow which a busy machine cannot falsify."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Mapping
from typing import Any

from rig.broker import Broker
from rig.cluster import Cluster
from rig.connection import Connection
from rig.errors import Error
from rig.sasl import ADMIN
from rig.waiting import wait_until

DEFAULT = None
Entity = Mapping[str, str | None]
Quotas = Mapping[str, float | None]


def alteration(entity: Entity, quotas: Quotas) -> dict[str, Any]:
    """A value of None removes."""
    return {
        "entity": [{"entity_type": kind, "entity_name": name} for kind, name in entity.items()],
        "ops": [{"key": key, "value": value or 0, "remove": value is None} for key, value in quotas.items()],
    }


def set_quotas(broker: Broker, entity: Entity, **quotas: float | None) -> None:
    """Odradek has applied them by the time it answers."""
    (answer,) = broker.call("AlterClientQuotas", entries=[alteration(entity, quotas)]).entries
    assert answer.error_code == Error.NONE, answer


def announce(cluster: Cluster, notice: Mapping[str, object]) -> None:
    cluster.znodes.create("/config/changes/config_change_", json.dumps(notice).encode(), sequence=True)


def connect_as(broker: Broker, client_id: str, user: str = ADMIN) -> Connection:
    connection = broker.connect(user)
    connection.client_id = client_id
    return connection


def assert_held_to(rate: float, start: Callable[[], object], progress: Callable[[], float], ahead: float) -> None:
    """Starts a client that wants more than `rate`, and checks that it gets within 10% of it for four seconds or more.

    A new client may be `ahead` by the quota's first window and its last request. Beyond that it may never be too fast.
    It may be slow for a while, as on a busy machine, but must then catch up with the credit that it has saved.
    """
    before_start = time.monotonic()
    start()
    wait_until(progress, "the client to get going")
    after_start = time.monotonic()

    def has_kept_up() -> bool:
        seconds = time.monotonic() - after_start
        done = progress()
        at_most_seconds = time.monotonic() - before_start
        assert done <= ahead + 1.1 * rate * at_most_seconds, f"{done} in {at_most_seconds:.1f} s, at a quota of {rate}"
        return seconds >= 4 and done >= rate + 0.9 * rate * seconds

    wait_until(has_kept_up, f"the client to reach 90% of {rate} a second")
