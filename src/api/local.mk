libodradek_a_SOURCES += \
	src/api/api_table.c src/api/api_table.h src/api/handlers.h \
	src/api/request.c src/api/request.h \
	src/api/serve.c src/api/serve.h

libodradek_a_SOURCES += src/api/api_versions.c
libodradek_a_SOURCES += src/api/auto_create.c src/api/auto_create.h
libodradek_a_SOURCES += src/api/create_partitions.c
libodradek_a_SOURCES += src/api/create_topics.c
libodradek_a_SOURCES += src/api/delete_topics.c
libodradek_a_SOURCES += src/api/describe_cluster.c
libodradek_a_SOURCES += src/api/find_coordinator.c
libodradek_a_SOURCES += src/api/metadata.c src/api/operations.h
libodradek_a_SOURCES += src/api/topic_admin.c src/api/topic_admin.h
