# What both coordinators do with a partition of their internal topic: load it, append to it, and wait.
libodradek_a_SOURCES += \
	src/shard/alarm.c src/shard/alarm.h \
	src/shard/loading.c src/shard/loading.h \
	src/shard/partitioning.c src/shard/partitioning.h \
	src/shard/records.c src/shard/records.h \
	src/shard/shards.c src/shard/shards.h \
	src/shard/sleeper.h \
	src/shard/visit.c src/shard/visit.h
