"""Requests that alter and describe settings."""

from __future__ import annotations

from rig.broker import Broker
from rig.errors import Error
from rig.server import Settings
from rig.wire import Message

TOPIC, BROKER, LOGGER, CLIENT_METRICS = 2, 4, 8, 16
SET, DELETE, APPEND, SUBTRACT = range(4)
FROM_TOPIC, FROM_THIS_BROKER, FROM_ALL_BROKERS, FROM_FILE, FROM_DEFAULT = range(1, 6)
ALL_BROKERS = ""


def entry(name: str, value: object, operation: int) -> dict[str, object]:
    if value is None:
        return {"name": name, "config_operation": DELETE, "value": None}
    return {"name": name, "value": str(value), **({} if operation == SET else {"config_operation": operation})}


def resource(kind: int, name: object, settings: Settings, operation: int = SET) -> dict[str, object]:
    """For either request. In IncrementalAlterConfigs, a value of None deletes."""
    configs = [entry(key, value, operation) for key, value in settings.items()]
    return {"resource_type": kind, "resource_name": str(name), "configs": configs}


def try_to_alter(broker: Broker, kind: int, name: object, settings: Settings) -> Message:
    answer: Message = broker.call("IncrementalAlterConfigs", resources=[resource(kind, name, settings)]).responses[0]
    return answer


def alter(broker: Broker, kind: int, name: object, settings: Settings) -> None:
    answer = try_to_alter(broker, kind, name, settings)
    assert answer.error_code == Error.NONE, answer


def describe(broker: Broker, kind: int, name: object) -> dict[str, Message]:
    wanted = {"resource_type": kind, "resource_name": str(name), "configuration_keys": None}
    (result,) = broker.call("DescribeConfigs", resources=[wanted], include_documentation=True).results
    assert result.error_code == Error.NONE, result
    return {config.name: config for config in result.configs}
