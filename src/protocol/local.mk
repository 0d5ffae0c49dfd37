# Kafka's wire format: one codec that walks tables, which generator/ makes from messages/.
message_definitions = \
	src/protocol/messages/add_offsets_to_txn.def \
	src/protocol/messages/add_partitions_to_txn.def \
	src/protocol/messages/allocate_producer_ids.def \
	src/protocol/messages/alter_client_quotas.def \
	src/protocol/messages/alter_configs.def \
	src/protocol/messages/alter_partition.def \
	src/protocol/messages/alter_partition_reassignments.def \
	src/protocol/messages/alter_replica_log_dirs.def \
	src/protocol/messages/alter_user_scram_credentials.def \
	src/protocol/messages/api_versions.def \
	src/protocol/messages/consumer_group_describe.def \
	src/protocol/messages/consumer_group_heartbeat.def \
	src/protocol/messages/consumer_protocol.def \
	src/protocol/messages/controlled_shutdown.def \
	src/protocol/messages/create_acls.def \
	src/protocol/messages/create_delegation_token.def \
	src/protocol/messages/create_partitions.def \
	src/protocol/messages/create_topics.def \
	src/protocol/messages/delete_acls.def \
	src/protocol/messages/delete_groups.def \
	src/protocol/messages/delete_records.def \
	src/protocol/messages/delete_topics.def \
	src/protocol/messages/describe_acls.def \
	src/protocol/messages/describe_client_quotas.def \
	src/protocol/messages/describe_cluster.def \
	src/protocol/messages/describe_configs.def \
	src/protocol/messages/describe_delegation_token.def \
	src/protocol/messages/describe_groups.def \
	src/protocol/messages/describe_log_dirs.def \
	src/protocol/messages/describe_producers.def \
	src/protocol/messages/describe_transactions.def \
	src/protocol/messages/describe_user_scram_credentials.def \
	src/protocol/messages/elect_leaders.def \
	src/protocol/messages/end_txn.def \
	src/protocol/messages/envelope.def \
	src/protocol/messages/expire_delegation_token.def \
	src/protocol/messages/fetch.def \
	src/protocol/messages/find_coordinator.def \
	src/protocol/messages/heartbeat.def \
	src/protocol/messages/incremental_alter_configs.def \
	src/protocol/messages/init_producer_id.def \
	src/protocol/messages/join_group.def \
	src/protocol/messages/leader_and_isr.def \
	src/protocol/messages/leave_group.def \
	src/protocol/messages/list_groups.def \
	src/protocol/messages/list_offsets.def \
	src/protocol/messages/list_partition_reassignments.def \
	src/protocol/messages/list_transactions.def \
	src/protocol/messages/metadata.def \
	src/protocol/messages/offset_commit.def \
	src/protocol/messages/offset_delete.def \
	src/protocol/messages/offset_fetch.def \
	src/protocol/messages/offset_for_leader_epoch.def \
	src/protocol/messages/offsets_topic.def \
	src/protocol/messages/produce.def \
	src/protocol/messages/renew_delegation_token.def \
	src/protocol/messages/sasl_authenticate.def \
	src/protocol/messages/sasl_handshake.def \
	src/protocol/messages/stop_replica.def \
	src/protocol/messages/sync_group.def \
	src/protocol/messages/transaction_state_topic.def \
	src/protocol/messages/txn_offset_commit.def \
	src/protocol/messages/update_features.def \
	src/protocol/messages/update_metadata.def \
	src/protocol/messages/write_txn_markers.def
message_generator = src/protocol/generator/generate.py src/protocol/generator/notation.py
generated_messages = src/protocol/messages.h src/protocol/messages.c

$(generated_messages) &: $(message_generator) $(message_definitions)
	$(AM_V_GEN)$(PYTHON) -B $(srcdir)/src/protocol/generator/generate.py src/protocol \
		$(addprefix $(srcdir)/,$(message_definitions))

# BUILT_SOURCES would not do: it has no effect on a goal such as "make odradekd".
all_objects = $(foreach list,$(filter %_OBJECTS,$(.VARIABLES)),$($(list)))
$(all_objects): | $(generated_messages)

nodist_libodradek_a_SOURCES = $(generated_messages)
CLEANFILES += $(generated_messages)
EXTRA_DIST += $(message_definitions) $(message_generator) src/protocol/messages/README.md

libodradek_a_SOURCES += \
	src/protocol/acl.c src/protocol/acl.h \
	src/protocol/caller.h \
	src/protocol/codec.h src/protocol/decode.c src/protocol/encode.c src/protocol/layout.h src/protocol/schema.h \
	src/protocol/config_resource.h \
	src/protocol/endpoint.c src/protocol/endpoint.h \
	src/protocol/errors.c src/protocol/errors.h \
	src/protocol/ibp.c src/protocol/ibp.h \
	src/protocol/isolation.h \
	src/protocol/partition_state.h \
	src/protocol/replica_list.c src/protocol/replica_list.h \
	src/protocol/standing.h \
	src/protocol/topic.c src/protocol/topic.h
unit_test_files += tests/unit/protocol_test.c
