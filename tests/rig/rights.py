"""For every type of request, the ways to send it and the rights that each needs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from rig import configs
from rig.acls import EVERYTHING, PREFIXED, Acl, Operation, Resource, error_codes, on_cluster
from rig.cluster import unique_name
from rig.errors import Error
from rig.records import TRANSACTIONAL, batch
from rig.sasl import ScramKeys
from rig.transactions import marker
from rig.twins import PAST
from rig.wire import Message, versions

DENIALS = {error for error in Error if error.name.endswith("AUTHORIZATION_FAILED")}

Body = dict[str, Any]


@dataclass
class Scene:
    """What a request is about. Rights are granted on the names that start with "topic", "group", "txn" or "new"."""

    topic_ids: dict[str, UUID]
    groups: list[str]
    transactions: list[str]
    producer_id: int
    # Gives a topic that a request may destroy, and its id.
    spare_topic: Callable[[], tuple[str, UUID]]

    @property
    def topics(self) -> list[str]:
        return list(self.topic_ids)

    @property
    def group(self) -> Body:
        return {"group_id": self.groups[-1]}

    @property
    def producer(self) -> Body:
        """With a wrong epoch, so that the transaction stays as it is."""
        return {"transactional_id": self.transactions[-1], "producer_id": self.producer_id, "producer_epoch": 9}

    def each_topic(self, name_field: str = "name", **fields: Any) -> list[Body]:
        return [{name_field: name, **fields} for name in self.topics]


def is_not_denied(answer: Message) -> bool:
    return not error_codes(answer) & DENIALS


@dataclass
class Case:
    api: str
    rights: Sequence[Acl]
    body: Callable[[Scene], Body]
    name: str = ""
    first_version: int = 0
    last_version: int | None = None
    is_served: Callable[[Message], object] = is_not_denied
    # Fields in which any two brokers differ.
    ignored: Sequence[str] = ()
    # Whether another operation on the same resource does as well.
    has_stand_in: bool = False

    @property
    def versions(self) -> range:
        return versions(self.api)[self.first_version : None if self.last_version is None else self.last_version + 1]

    def __str__(self) -> str:
        return f"{self.api} {self.name}".strip().replace(" ", "-")


def topic(operation: Operation, prefix: str = "topic") -> Acl:
    return Acl(operation, Resource.TOPIC, prefix, PREFIXED)


def group(operation: Operation) -> Acl:
    return Acl(operation, Resource.GROUP, "group", PREFIXED)


def transaction(operation: Operation) -> Acl:
    return Acl(operation, Resource.TRANSACTIONAL_ID, "txn", PREFIXED)


def produce(scene: Scene, **header: Any) -> Body:
    records = batch([b"value"], first_timestamp=PAST, max_timestamp=PAST, **header)
    return {"acks": 1, "topic_data": scene.each_topic(partition_data=[{"index": 0, "records": records}])}


def produce_in_transaction(scene: Scene) -> Body:
    header = {"attributes": TRANSACTIONAL, "producer_id": 1 << 40, "producer_epoch": 0, "base_sequence": 0}
    return produce(scene, **header) | {"transactional_id": scene.transactions[-1]}


def fetch(scene: Scene, replica_id: int = -1) -> Body:
    partitions = [{"partition": 0, "partition_max_bytes": 1 << 20}]
    topics = [{"topic": name, "topic_id": id_, "partitions": partitions} for name, id_ in scene.topic_ids.items()]
    return {"topics": topics, "replica_id": replica_id, "replica_state": {"replica_id": replica_id}}


def find_coordinator(keys: list[str], key_type: int) -> Body:
    return {"key": keys[-1], "coordinator_keys": keys, "key_type": key_type}


def commits(scene: Scene) -> list[Body]:
    return scene.each_topic(partitions=[{"committed_offset": 7}])


def fetch_offsets(scene: Scene, topics: list[Body] | None) -> Body:
    return scene.group | {"topics": topics, "groups": [{"group_id": each, "topics": topics} for each in scene.groups]}


def has_offset(answer: Message) -> bool:
    return "'committed_offset': 7" in repr(answer)


def new_topic(_: Scene) -> Body:
    return {"topics": [{"name": unique_name("new"), "num_partitions": 1, "replication_factor": 1}]}


def missing_topic(_: Scene) -> Body:
    return {"topics": [{"name": unique_name("new")}]}


def delete_by_name(scene: Scene) -> Body:
    name, _ = scene.spare_topic()
    return {"topic_names": [name], "topics": [{"name": name}], "timeout_ms": 30_000}


def add_partitions(scene: Scene) -> Body:
    fields = scene.producer | {"topics": scene.each_topic(partitions=[0])}
    old_fields = {f"v3_and_below_{name}": value for name, value in fields.items()}
    return old_fields | {"transactions": [fields | {"verify_only": True}]}


def write_marker(scene: Scene) -> Body:
    return {"markers": [marker(scene.producer_id, 0, scene.topics[-1], 5)]}


def describe_configs(kind: int, names: Sequence[object], key: str) -> Body:
    return {
        "resources": [
            {"resource_type": kind, "resource_name": str(name), "configuration_keys": [key]} for name in names
        ]
    }


def alter_configs(kind: int, names: Sequence[object], key: str, value: object) -> Body:
    return {"resources": [configs.resource(kind, name, {key: value}) for name in names], "validate_only": True}


def stale_order(scene: Scene, **partition: object) -> Body:
    """From a controller of long ago, so that a broker which listens does nothing."""
    name = scene.topics[-1]
    states = [{"topic_name": name, "partition_states": [partition]}]
    return {"controller_epoch": 0, "topic_states": states}


def stale_roles(scene: Scene) -> Body:
    return stale_order(scene) | {"ungrouped_partition_states": [{"topic_name": scene.topics[-1]}]}


def stale_stop(scene: Scene) -> Body:
    name = scene.topics[-1]
    old_forms = {"ungrouped_partitions": [{"topic_name": name}], "topics": [{"name": name, "partition_indexes": [0]}]}
    return stale_order(scene) | old_forms


def nothing(_: Scene) -> Body:
    return {}


ALTER, CREATE, DELETE, DESCRIBE = Operation.ALTER, Operation.CREATE, Operation.DELETE, Operation.DESCRIBE
READ, WRITE = Operation.READ, Operation.WRITE
ALTER_CONFIGS, DESCRIBE_CONFIGS = Operation.ALTER_CONFIGS, Operation.DESCRIBE_CONFIGS
AS_BROKER = [on_cluster(Operation.CLUSTER_ACTION)]
MAY_ALTER, MAY_DESCRIBE = [on_cluster(ALTER)], [on_cluster(DESCRIBE)]
IDLE_ACL = Acl(READ, Resource.TOPIC, "unused", principal="User:nobody")
CLIENT = [{"entity_type": "client-id", "entity_name": "unused"}]
BOBS_TOKEN = {"owner_principal_type": "User", "owner_principal_name": "bob", "max_lifetime_ms": -1}
TOKEN_FIELDS = ("issue_timestamp_ms", "expiry_timestamp_ms", "max_timestamp_ms", "token_id", "hmac")
LISTED_TOKEN_FIELDS = ("issue_timestamp", "expiry_timestamp", "max_timestamp", "token_id", "hmac")

RECORDS = [
    Case("Produce", [topic(WRITE)], produce, first_version=3),
    Case(
        "Produce",
        [topic(WRITE)],
        lambda s: {"acks": 1, "topic_data": s.each_topic(partition_data=[{"index": 5}])},
        "old",
        last_version=2,
    ),
    Case("Produce", [topic(WRITE), transaction(WRITE)], produce_in_transaction, "transactional", 3),
    Case("Fetch", [topic(READ)], fetch),
    Case("Fetch", AS_BROKER, lambda s: fetch(s, replica_id=7), "follower"),
    Case(
        "ListOffsets",
        [topic(DESCRIBE)],
        lambda s: {"replica_id": -1, "topics": s.each_topic(partitions=[{"timestamp": -2}])},
    ),
    Case("DeleteRecords", [topic(DELETE)], lambda s: {"topics": s.each_topic(partitions=[{"offset": 0}])}),
    Case("OffsetForLeaderEpoch", [topic(DESCRIBE)], lambda s: {"topics": s.each_topic("topic", partitions=[{}])}),
    Case("OffsetForLeaderEpoch", AS_BROKER, lambda s: {"topics": s.each_topic("topic", partitions=[{}])}, "broker"),
    Case("DescribeProducers", [topic(READ)], lambda s: {"topics": s.each_topic(partition_indexes=[0])}),
]

METADATA = [
    Case(
        "ApiVersions", [], lambda _: {"client_software_name": "a", "client_software_version": "1"}, ignored=["api_keys"]
    ),
    Case(
        "Metadata", [topic(DESCRIBE)], lambda s: {"topics": s.each_topic(), "include_topic_authorized_operations": True}
    ),
    Case("Metadata", [topic(DESCRIBE)], lambda _: {"topics": None}, "all", 1, is_served=lambda a: a.topics),
    Case(
        "Metadata",
        [topic(DESCRIBE)],
        lambda s: {"topics": [{"topic_id": each, "name": None} for each in s.topic_ids.values()]},
        "by id",
        12,
    ),
    Case("Metadata", [topic(DESCRIBE, "new"), topic(CREATE, "new")], missing_topic, "creates"),
    Case("Metadata", [topic(DESCRIBE, "new"), on_cluster(CREATE)], missing_topic, "creates any"),
    Case(
        "Metadata",
        MAY_DESCRIBE,
        lambda _: {"topics": [], "include_cluster_authorized_operations": True},
        "cluster",
        8,
        10,
        lambda a: a.cluster_authorized_operations,
    ),
    Case("DescribeCluster", [], nothing),
    Case(
        "DescribeCluster",
        MAY_DESCRIBE,
        lambda _: {"include_cluster_authorized_operations": True},
        "operations",
        is_served=lambda a: a.cluster_authorized_operations,
    ),
]

GROUPS = [
    Case("FindCoordinator", [group(DESCRIBE)], lambda s: find_coordinator(s.groups, 0)),
    Case("FindCoordinator", [transaction(DESCRIBE)], lambda s: find_coordinator(s.transactions, 1), "transaction", 1),
    Case("FindCoordinator", AS_BROKER, lambda s: find_coordinator(s.groups, 2), "share", 6),
    Case("JoinGroup", [group(READ)], lambda s: s.group | {"session_timeout_ms": 1}),
    Case("SyncGroup", [group(READ)], lambda s: s.group | {"protocol_type": "a", "protocol_name": "b"}),
    Case("Heartbeat", [group(READ)], lambda s: s.group),
    Case("LeaveGroup", [group(READ)], lambda s: s.group | {"member_id": "a", "members": [{"member_id": "a"}]}),
    Case("OffsetCommit", [group(READ), topic(READ)], lambda s: s.group | {"topics": commits(s)}),
    Case(
        "OffsetFetch",
        [group(DESCRIBE), topic(DESCRIBE)],
        lambda s: fetch_offsets(s, s.each_topic(partition_indexes=[0])),
        is_served=has_offset,
    ),
    Case(
        "OffsetFetch", [group(DESCRIBE), topic(DESCRIBE)], lambda s: fetch_offsets(s, None), "all", 2, None, has_offset
    ),
    Case(
        "OffsetDelete",
        [group(DELETE), topic(READ)],
        lambda s: s.group | {"topics": s.each_topic(partitions=[{"partition_index": 5}])},
    ),
    Case("DescribeGroups", [group(DESCRIBE)], lambda s: {"groups": s.groups, "include_authorized_operations": True}),
    Case("ListGroups", [group(DESCRIBE)], nothing, is_served=lambda a: a.groups),
    Case("ListGroups", MAY_DESCRIBE, nothing, "all", is_served=lambda a: a.groups),
    Case("DeleteGroups", [group(DELETE)], lambda s: {"groups_names": [f"{each}-gone" for each in s.groups]}),
    Case("ConsumerGroupHeartbeat", [], lambda s: s.group),
    Case("ConsumerGroupDescribe", [], lambda s: {"group_ids": s.groups}),
]

TRANSACTIONS = [
    Case(
        "InitProducerId",
        [transaction(WRITE)],
        lambda s: {"transactional_id": s.transactions[-1], "transaction_timeout_ms": -1},
    ),
    Case(
        "InitProducerId", [on_cluster(Operation.IDEMPOTENT_WRITE)], lambda _: {"transactional_id": None}, "idempotent"
    ),
    Case("InitProducerId", [topic(WRITE)], lambda _: {"transactional_id": None}, "writer"),
    Case("AddPartitionsToTxn", [transaction(WRITE), topic(WRITE)], add_partitions, last_version=3),
    Case("AddPartitionsToTxn", AS_BROKER, add_partitions, "verifies", 4),
    Case("AddOffsetsToTxn", [transaction(WRITE), group(READ)], lambda s: s.producer | s.group),
    Case(
        "TxnOffsetCommit",
        [transaction(WRITE), group(READ), topic(READ)],
        lambda s: s.producer | s.group | {"topics": commits(s)},
    ),
    Case("EndTxn", [transaction(WRITE)], lambda s: s.producer),
    Case("WriteTxnMarkers", AS_BROKER, write_marker, has_stand_in=True),
    Case("WriteTxnMarkers", MAY_ALTER, write_marker, "operator", has_stand_in=True),
    Case(
        "DescribeTransactions",
        [transaction(DESCRIBE), topic(DESCRIBE)],
        lambda s: {"transactional_ids": s.transactions},
        is_served=lambda a: any(each.topics for each in a.transaction_states),
        ignored=["transaction_start_time_ms"],
    ),
    Case("ListTransactions", [transaction(DESCRIBE)], nothing, is_served=lambda a: a.transaction_states),
]

ADMINISTRATION = [
    Case("CreateTopics", [topic(CREATE, "new")], new_topic, is_served=lambda a: not a.topics[0].error_code),
    Case(
        "CreateTopics",
        [on_cluster(CREATE), topic(DESCRIBE_CONFIGS, "new")],
        new_topic,
        "described",
        5,
        ignored=["configs"],
    ),
    Case("DeleteTopics", [topic(DELETE, "new")], delete_by_name),
    Case(
        "DeleteTopics",
        [topic(DELETE, "new")],
        lambda s: {"topics": [{"topic_id": s.spare_topic()[1]}], "timeout_ms": 30_000},
        "by id",
        6,
    ),
    Case(
        "CreatePartitions",
        [topic(ALTER)],
        lambda s: {"topics": s.each_topic(count=2, assignments=None), "validate_only": True},
    ),
    Case(
        "DescribeConfigs",
        [topic(DESCRIBE_CONFIGS)],
        lambda s: describe_configs(configs.TOPIC, s.topics, "retention.ms"),
    ),
    Case(
        "DescribeConfigs",
        [on_cluster(DESCRIBE_CONFIGS)],
        lambda _: describe_configs(configs.BROKER, [0], "broker.id"),
        "broker",
    ),
    Case(
        "DescribeConfigs",
        [on_cluster(DESCRIBE_CONFIGS)],
        lambda _: describe_configs(configs.LOGGER, [0], "root"),
        "loggers",
        ignored=["configs"],
    ),
    *(
        case
        for api in ("AlterConfigs", "IncrementalAlterConfigs")
        for case in (
            Case(api, [topic(ALTER_CONFIGS)], lambda s: alter_configs(configs.TOPIC, s.topics, "retention.ms", 1)),
            Case(
                api,
                [on_cluster(ALTER_CONFIGS)],
                lambda _: alter_configs(configs.BROKER, [""], "max.connections", 999),
                "broker",
            ),
        )
    ),
    Case(
        "IncrementalAlterConfigs",
        [on_cluster(ALTER_CONFIGS)],
        lambda _: alter_configs(configs.LOGGER, [0], "root", "INFO"),
        "loggers",
        ignored=["error_message"],
    ),
    Case(
        "AlterReplicaLogDirs",
        MAY_ALTER,
        lambda s: {"dirs": [{"path": "/none", "topics": s.each_topic(partitions=[0])}]},
    ),
    Case(
        "DescribeLogDirs",
        MAY_DESCRIBE,
        lambda _: {"topics": []},
        is_served=lambda a: a.results,
        ignored=["log_dir", "total_bytes", "usable_bytes"],
    ),
    Case("ElectLeaders", MAY_ALTER, lambda s: {"topic_partitions": s.each_topic("topic", partitions=[0])}),
    Case("AlterPartitionReassignments", MAY_ALTER, lambda s: {"topics": s.each_topic(partitions=[{}])}),
    Case("ListPartitionReassignments", MAY_DESCRIBE, lambda s: {"topics": s.each_topic(partition_indexes=[0])}),
    Case("UpdateFeatures", MAY_ALTER, lambda _: {"feature_updates": [{"feature": "a", "max_version_level": 1}]}),
]

BETWEEN_BROKERS = [
    Case("LeaderAndIsr", AS_BROKER, stale_roles),
    Case("StopReplica", AS_BROKER, stale_stop),
    Case("UpdateMetadata", AS_BROKER, lambda _: {"controller_epoch": 0}),
    Case("ControlledShutdown", AS_BROKER, lambda _: {"broker_id": 7}),
    Case("AlterPartition", AS_BROKER, lambda _: {"broker_id": 7}),
    Case("AllocateProducerIds", AS_BROKER, lambda _: {"broker_id": 7}),
    Case("Envelope", [], nothing),
]

SECURITY = [
    Case("SaslHandshake", [], lambda _: {"mechanism": "PLAIN"}, first_version=1),
    Case("SaslAuthenticate", [], nothing),
    Case("DescribeAcls", MAY_DESCRIBE, lambda _: IDLE_ACL.as_filter()),
    Case("CreateAcls", MAY_ALTER, lambda _: {"creations": [IDLE_ACL.as_creation()]}),
    Case("DeleteAcls", MAY_ALTER, lambda _: {"filters": [EVERYTHING | {"principal_filter": IDLE_ACL.principal}]}),
    Case("DescribeClientQuotas", [on_cluster(DESCRIBE_CONFIGS)], nothing),
    Case(
        "AlterClientQuotas",
        [on_cluster(ALTER_CONFIGS)],
        lambda _: {
            "entries": [{"entity": CLIENT, "ops": [{"key": "producer_byte_rate", "value": 1e6}]}],
            "validate_only": True,
        },
    ),
    Case("DescribeUserScramCredentials", MAY_DESCRIBE, lambda _: {"users": [{"name": "nobody"}]}),
    Case(
        "AlterUserScramCredentials",
        MAY_ALTER,
        lambda _: {"upsertions": [ScramKeys("SCRAM-SHA-256", "secret").as_upsertion("carol")]},
    ),
    Case(
        "CreateDelegationToken",
        [Acl(Operation.CREATE_TOKENS, Resource.USER, "User:bob")],
        lambda _: BOBS_TOKEN,
        "for another",
        3,
        ignored=TOKEN_FIELDS,
    ),
    Case("CreateDelegationToken", [], lambda _: {"max_lifetime_ms": -1}, ignored=TOKEN_FIELDS),
    Case("RenewDelegationToken", [], lambda _: {"hmac": b"unknown"}),
    Case("ExpireDelegationToken", [], lambda _: {"hmac": b"unknown"}),
    *(
        Case(
            "DescribeDelegationToken",
            [right],
            lambda _: {"owners": [{"principal_type": "User", "principal_name": "carol"}]},
            name,
            is_served=lambda a: a.tokens,
            ignored=LISTED_TOKEN_FIELDS,
        )
        for name, right in [
            ("by owner", Acl(Operation.DESCRIBE_TOKENS, Resource.USER, "User:carol")),
            ("by token", Acl(DESCRIBE, Resource.DELEGATION_TOKEN, "*")),
        ]
    ),
]

CASES = RECORDS + METADATA + GROUPS + TRANSACTIONS + ADMINISTRATION + BETWEEN_BROKERS + SECURITY
