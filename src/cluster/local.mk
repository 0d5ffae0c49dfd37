libodradek_a_SOURCES += \
	src/cluster/controller_link.c src/cluster/controller_link.h \
	src/cluster/metadata.c src/cluster/metadata.h src/cluster/metadata_internal.h src/cluster/metadata_update.c
