libodradek_a_SOURCES += \
	src/api/api_table.c src/api/api_table.h src/api/handlers.h \
	src/api/request.c src/api/request.h \
	src/api/serve.c src/api/serve.h

libodradek_a_SOURCES += src/api/allocate_producer_ids.c
libodradek_a_SOURCES += src/api/alter_partition.c
libodradek_a_SOURCES += src/api/alter_partition_reassignments.c
libodradek_a_SOURCES += src/api/api_versions.c
libodradek_a_SOURCES += src/api/auto_create.c src/api/auto_create.h
libodradek_a_SOURCES += src/api/controlled_shutdown.c
libodradek_a_SOURCES += src/api/create_partitions.c
libodradek_a_SOURCES += src/api/create_topics.c
libodradek_a_SOURCES += src/api/delete_topics.c
libodradek_a_SOURCES += src/api/describe_cluster.c
libodradek_a_SOURCES += src/api/elect_leaders.c
libodradek_a_SOURCES += src/api/describe_configs.c
libodradek_a_SOURCES += src/api/find_coordinator.c
libodradek_a_SOURCES += src/api/init_producer_id.c
libodradek_a_SOURCES += src/api/list_partition_reassignments.c
libodradek_a_SOURCES += src/api/metadata.c src/api/operations.h
libodradek_a_SOURCES += src/api/topic_admin.c src/api/topic_admin.h
