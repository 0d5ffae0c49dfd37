"""ACLs, as requests and znodes spell them, and the settings of a broker that obeys them."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from rig import sasl
from rig.cluster import Cluster
from rig.errors import Error
from rig.wire import Message

AUTHORIZER = "kafka.security.authorizer.AclAuthorizer"
SETTINGS = {**sasl.broker_settings(), "authorizer.class.name": AUTHORIZER, "super.users": f"User:{sasl.ADMIN}"}

ANY = 1
MATCH, LITERAL, PREFIXED = 2, 3, 4
DENY, ALLOW = 2, 3
EVERYTHING = {"resource_type_filter": ANY, "pattern_type_filter": ANY, "operation": ANY, "permission_type": ANY} | {
    f"{field}_filter": None for field in ("resource_name", "principal", "host")
}


class Resource(IntEnum):
    TOPIC = 2
    GROUP = 3
    CLUSTER = 4
    TRANSACTIONAL_ID = 5
    DELEGATION_TOKEN = 6
    USER = 7


class Operation(IntEnum):
    ALL = 2
    READ = 3
    WRITE = 4
    CREATE = 5
    DELETE = 6
    ALTER = 7
    DESCRIBE = 8
    CLUSTER_ACTION = 9
    DESCRIBE_CONFIGS = 10
    ALTER_CONFIGS = 11
    IDEMPOTENT_WRITE = 12
    CREATE_TOKENS = 13
    DESCRIBE_TOKENS = 14


def pascal_case(word: IntEnum) -> str:
    return word.name.title().replace("_", "")


@dataclass(frozen=True, order=True)
class Acl:
    operation: int
    resource_type: int
    resource_name: str
    resource_pattern_type: int = LITERAL
    principal: str = "User:alice"
    host: str = "*"
    permission_type: int = ALLOW

    def as_creation(self) -> dict[str, Any]:
        return dict(vars(self))

    def as_filter(self) -> dict[str, Any]:
        return {
            "resource_type_filter": self.resource_type,
            "resource_name_filter": self.resource_name,
            "pattern_type_filter": self.resource_pattern_type,
            "principal_filter": self.principal,
            "host_filter": self.host,
            "operation": self.operation,
            "permission_type": self.permission_type,
        }

    @property
    def path(self) -> str:
        root = "/kafka-acl" if self.resource_pattern_type == LITERAL else "/kafka-acl-extended/prefixed"
        return f"{root}/{pascal_case(Resource(self.resource_type))}/{self.resource_name}"

    def as_znode(self) -> bytes:
        entry = {
            "principal": self.principal,
            "permissionType": "Allow" if self.permission_type == ALLOW else "Deny",
            "operation": pascal_case(Operation(self.operation)),
            "host": self.host,
        }
        return json.dumps({"version": 1, "acls": [entry]}, separators=(",", ":"), ensure_ascii=False).encode()


def on_cluster(operation: Operation, principal: str = "User:alice") -> Acl:
    return Acl(operation, Resource.CLUSTER, "kafka-cluster", principal=principal)


def grant(cluster: Cluster, *acls: Acl) -> None:
    """They are in force on the first broker when this returns."""
    results = cluster.broker.call("CreateAcls", creations=[acl.as_creation() for acl in acls]).results
    assert {result.error_code for result in results} <= {Error.NONE}, results


def revoke_all(cluster: Cluster) -> None:
    assert error_codes(cluster.broker.call("DeleteAcls", filters=[EVERYTHING])) == {Error.NONE}


def listed(answer: Message) -> set[Acl]:
    """Of a DescribeAcls answer."""
    assert answer.error_code == Error.NONE, answer
    return {
        Acl(
            entry.operation,
            resource.resource_type,
            resource.resource_name,
            resource.get("pattern_type", LITERAL),
            entry.principal,
            entry.host,
            entry.permission_type,
        )
        for resource in answer.resources
        for entry in resource.acls
    }


def structs_in(value: Any) -> Iterable[Message]:
    if isinstance(value, dict):
        yield value  # type: ignore[misc]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from structs_in(item)


def error_codes(answer: Message) -> set[int]:
    """From every level of any answer."""
    return {code for struct in structs_in(answer) for field, code in struct.items() if field.endswith("error_code")}
