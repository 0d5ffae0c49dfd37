# One file for each request, named after it, and what several of them share. handlers.h lists the requests, and
# serve.c is a connection's loop.
libodradek_a_SOURCES += \
	src/api/access.c src/api/access.h \
	src/api/api_table.c src/api/api_table.h src/api/handlers.h \
	src/api/order_request.h \
	src/api/request.c src/api/request.h \
	src/api/request_counts.c src/api/request_counts.h \
	src/api/request_log.c src/api/request_log.h \
	src/api/serve.c src/api/serve.h \
	src/api/session.c src/api/session.h \
	src/api/setbacks.c src/api/setbacks.h

libodradek_a_SOURCES += src/api/acl_request.c src/api/acl_request.h
libodradek_a_SOURCES += src/api/add_offsets_to_txn.c
libodradek_a_SOURCES += src/api/add_partitions_to_txn.c
libodradek_a_SOURCES += src/api/allocate_producer_ids.c
libodradek_a_SOURCES += src/api/alter_client_quotas.c
libodradek_a_SOURCES += src/api/alter_configs.c
libodradek_a_SOURCES += src/api/alter_loggers.c
libodradek_a_SOURCES += src/api/alter_partition.c
libodradek_a_SOURCES += src/api/alter_partition_reassignments.c
libodradek_a_SOURCES += src/api/alter_replica_log_dirs.c
libodradek_a_SOURCES += src/api/alter_user_scram_credentials.c
libodradek_a_SOURCES += src/api/api_versions.c
libodradek_a_SOURCES += src/api/auto_create.c src/api/auto_create.h
libodradek_a_SOURCES += src/api/config_admin.c src/api/config_admin.h
libodradek_a_SOURCES += src/api/consumer_group_describe.c
libodradek_a_SOURCES += src/api/consumer_group_heartbeat.c
libodradek_a_SOURCES += src/api/controlled_shutdown.c
libodradek_a_SOURCES += src/api/create_acls.c
libodradek_a_SOURCES += src/api/create_delegation_token.c
libodradek_a_SOURCES += src/api/create_partitions.c
libodradek_a_SOURCES += src/api/create_topics.c
libodradek_a_SOURCES += src/api/delete_acls.c
libodradek_a_SOURCES += src/api/delete_groups.c
libodradek_a_SOURCES += src/api/delete_records.c
libodradek_a_SOURCES += src/api/delete_topics.c
libodradek_a_SOURCES += src/api/describe_acls.c
libodradek_a_SOURCES += src/api/describe_client_quotas.c
libodradek_a_SOURCES += src/api/describe_cluster.c
libodradek_a_SOURCES += src/api/describe_configs.c
libodradek_a_SOURCES += src/api/describe_delegation_token.c
libodradek_a_SOURCES += src/api/describe_groups.c
libodradek_a_SOURCES += src/api/describe_log_dirs.c
libodradek_a_SOURCES += src/api/describe_producers.c
libodradek_a_SOURCES += src/api/describe_transactions.c
libodradek_a_SOURCES += src/api/describe_user_scram_credentials.c
libodradek_a_SOURCES += src/api/elect_leaders.c
libodradek_a_SOURCES += src/api/end_txn.c
libodradek_a_SOURCES += src/api/envelope.c
libodradek_a_SOURCES += src/api/expire_delegation_token.c
libodradek_a_SOURCES += src/api/fetch.c
libodradek_a_SOURCES += src/api/fetch_answer.c src/api/fetch_answer.h
libodradek_a_SOURCES += src/api/fetch_session.c src/api/fetch_session.h
libodradek_a_SOURCES += src/api/fetch_sessions.c src/api/fetch_sessions.h
libodradek_a_SOURCES += src/api/find_coordinator.c
libodradek_a_SOURCES += src/api/group_request.c src/api/group_request.h
libodradek_a_SOURCES += src/api/heartbeat.c
libodradek_a_SOURCES += src/api/incremental_alter_configs.c
libodradek_a_SOURCES += src/api/init_producer_id.c
libodradek_a_SOURCES += src/api/join_group.c
libodradek_a_SOURCES += src/api/leader_and_isr.c
libodradek_a_SOURCES += src/api/leader_hint.c src/api/leader_hint.h
libodradek_a_SOURCES += src/api/leave_group.c
libodradek_a_SOURCES += src/api/list_groups.c
libodradek_a_SOURCES += src/api/list_offsets.c
libodradek_a_SOURCES += src/api/list_partition_reassignments.c
libodradek_a_SOURCES += src/api/list_transactions.c
libodradek_a_SOURCES += src/api/metadata.c
libodradek_a_SOURCES += src/api/offset_commit.c
libodradek_a_SOURCES += src/api/offset_delete.c
libodradek_a_SOURCES += src/api/offset_fetch.c
libodradek_a_SOURCES += src/api/offset_for_leader_epoch.c
libodradek_a_SOURCES += src/api/partition_map.c src/api/partition_map.h
libodradek_a_SOURCES += src/api/produce.c src/api/produce_transaction.c src/api/produce_transaction.h
libodradek_a_SOURCES += src/api/renew_delegation_token.c
libodradek_a_SOURCES += src/api/sasl_authenticate.c
libodradek_a_SOURCES += src/api/sasl_handshake.c
libodradek_a_SOURCES += src/api/stop_replica.c
libodradek_a_SOURCES += src/api/sync_group.c
libodradek_a_SOURCES += src/api/throttling.c src/api/throttling.h
libodradek_a_SOURCES += src/api/token_request.h
libodradek_a_SOURCES += src/api/topic_admin.c src/api/topic_admin.h
libodradek_a_SOURCES += src/api/txn_request.h
libodradek_a_SOURCES += src/api/txn_offset_commit.c
libodradek_a_SOURCES += src/api/update_features.c
libodradek_a_SOURCES += src/api/update_metadata.c
libodradek_a_SOURCES += src/api/verification.c src/api/verification.h
libodradek_a_SOURCES += src/api/write_txn_markers.c
