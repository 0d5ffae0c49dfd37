bin_PROGRAMS += odradek
odradek_CFLAGS = $(AM_CFLAGS) $(RDKAFKA_CFLAGS)
odradek_LDADD = $(LDADD) $(RDKAFKA_LIBS)
odradek_SOURCES = \
	src/tools/admin_client.c src/tools/admin_client.h \
	src/tools/approach.c src/tools/approach.h \
	src/tools/cluster_state.c src/tools/cluster_state.h \
	src/tools/command.c src/tools/command.h \
	src/tools/completion.c src/tools/completion.h \
	src/tools/connect.c src/tools/connect.h \
	src/tools/java_order.c src/tools/java_order.h \
	src/tools/json_output.c src/tools/json_output.h \
	src/tools/leaders.c src/tools/leaders.h \
	src/tools/main.c \
	src/tools/manual.c src/tools/manual.h \
	src/tools/options.c src/tools/options.h \
	src/tools/positions.c src/tools/positions.h \
	src/tools/process_limits.c src/tools/process_limits.h \
	src/tools/progress.c src/tools/progress.h \
	src/tools/sentences.c src/tools/sentences.h \
	src/tools/table.c src/tools/table.h \
	src/tools/topic_pattern.c src/tools/topic_pattern.h \
	src/tools/user_file.c src/tools/user_file.h \
	src/tools/wrong_server.c src/tools/wrong_server.h \
	src/tools/acls/acls.h src/tools/acls/command.c src/tools/acls/report.c src/tools/acls/store.c \
	src/tools/acls/targets.c \
	src/tools/configs/command.c src/tools/configs/configs.h src/tools/configs/edits.c src/tools/configs/report.c \
	src/tools/configs/credentials.c src/tools/configs/entity.c src/tools/configs/quota_entities.c \
	src/tools/configs/quotas.h src/tools/configs/quotas_with_broker.c src/tools/configs/quotas_with_zookeeper.c \
	src/tools/configs/with_broker.c src/tools/configs/with_zookeeper.c \
	src/tools/console/assignment.c src/tools/console/assignment.h \
	src/tools/console/client.c src/tools/console/client.h \
	src/tools/console/consumer.c src/tools/console/producer.c \
	src/tools/console/deserializer.c src/tools/console/deserializer.h \
	src/tools/console/line_format.c src/tools/console/line_format.h \
	src/tools/console/line_reader.c src/tools/console/line_reader.h \
	src/tools/console/membership.c src/tools/console/membership.h \
	src/tools/console/old_group.c src/tools/console/old_group.h \
	src/tools/console/printer.c src/tools/console/printer.h \
	src/tools/console/bearer_tokens.c src/tools/console/bearer_tokens.h \
	src/tools/console/security.c src/tools/console/security.h \
	src/tools/console/sending.c src/tools/console/sending.h \
	src/tools/console/settings.c src/tools/console/settings.h src/tools/console/translation.c \
	src/tools/cluster/broker_api_versions.c \
	src/tools/cluster/cluster.c \
	src/tools/cluster/get_offsets.c \
	src/tools/cluster/known_apis.c src/tools/cluster/known_apis.h \
	src/tools/cluster/replica_verification.c \
	src/tools/cluster/storage.c \
	src/tools/cluster/versions.c src/tools/cluster/versions.h \
	src/tools/dump_log/command.c \
	src/tools/dump_log/decoders.c src/tools/dump_log/decoders.h \
	src/tools/dump_log/dump.h \
	src/tools/dump_log/files.c src/tools/dump_log/files.h \
	src/tools/dump_log/findings.c \
	src/tools/dump_log/indexes.c \
	src/tools/dump_log/log.c \
	src/tools/dump_log/producers.c \
	src/tools/dump_log/report.c src/tools/dump_log/report.h \
	src/tools/internal_topics/formatters.c src/tools/internal_topics/formatters.h \
	src/tools/internal_topics/stored_record.c src/tools/internal_topics/stored_record.h \
	src/tools/security_migration.c \
	src/tools/zookeeper_shell/command.c \
	src/tools/zookeeper_shell/session.c \
	src/tools/zookeeper_shell/shell.h \
	src/tools/zookeeper_shell/syntax.c \
	src/tools/zookeeper_shell/verbs.c \
	src/tools/perf/consumer.c \
	src/tools/perf/date_format.c src/tools/perf/date_format.h \
	src/tools/perf/end_to_end.c \
	src/tools/perf/latencies.c src/tools/perf/latencies.h \
	src/tools/perf/metrics.c src/tools/perf/metrics.h \
	src/tools/perf/payloads.c src/tools/perf/payloads.h \
	src/tools/perf/producer.c \
	src/tools/groups/coordinators.c src/tools/groups/coordinators.h \
	src/tools/groups/in_zookeeper.c \
	src/tools/groups/plan_file.c src/tools/groups/plan_file.h \
	src/tools/groups/command.c src/tools/groups/groups.h src/tools/groups/list.c src/tools/groups/describe.c \
	src/tools/groups/delete.c src/tools/groups/reset.c src/tools/groups/reset_options.c \
	src/tools/doctor/brokers.c src/tools/doctor/chores.c src/tools/doctor/command.c src/tools/doctor/disks.c \
	src/tools/doctor/doctor.h src/tools/doctor/findings.c src/tools/doctor/machine.c src/tools/doctor/partitions.c \
	src/tools/doctor/transactions.c \
	src/tools/migrate/command.c src/tools/migrate/migrate.h \
	src/tools/migrate/check.c src/tools/migrate/check_files.c \
	src/tools/migrate/check_security.c src/tools/migrate/check_settings.c \
	src/tools/migrate/report.c src/tools/migrate/report.h \
	src/tools/migrate/safe_to_stop.c src/tools/migrate/status.c src/tools/migrate/watch.c src/tools/migrate/watch.h \
	src/tools/delegation_tokens.c \
	src/tools/delete_records.c src/tools/elections.c src/tools/log_dirs.c \
	src/tools/java_errors.c src/tools/java_errors.h \
	src/tools/partition_file.c src/tools/partition_file.h \
	src/tools/stored_topics.c src/tools/stored_topics.h \
	src/tools/reassign/command.c src/tools/reassign/reassign.h src/tools/reassign/plan.c \
	src/tools/reassign/generate.c src/tools/reassign/moves.c src/tools/reassign/throttles.c src/tools/reassign/watch.c \
	src/tools/reassign/with_broker.c src/tools/reassign/with_zookeeper.c \
	src/tools/rescue/command.c src/tools/rescue/scan.c src/tools/rescue/scan.h src/tools/rescue/scan_file.c \
	src/tools/rescue/plan.c src/tools/rescue/plan.h src/tools/rescue/missing.c src/tools/rescue/report.c \
	src/tools/rescue/restore.c \
	src/tools/topics/command.c src/tools/topics/report.c src/tools/topics/topics.h \
	src/tools/topics/with_broker.c src/tools/topics/with_zookeeper.c
odradek_SOURCES += \
	src/tools/transactions/command.c src/tools/transactions/transactions.h src/tools/transactions/hanging.c \
	src/tools/transactions/lookups.c src/tools/transactions/report.c src/tools/transactions/views.c
