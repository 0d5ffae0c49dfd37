libodradek_a_SOURCES += src/cluster/controller_link.h src/cluster/metadata.h
