# The cluster as one broker sees it (metadata.h), its links to the others, and changes to topics.
libodradek_a_SOURCES += \
	src/cluster/config_changes.c src/cluster/config_changes.h \
	src/cluster/controller_link.c src/cluster/controller_link.h \
	src/cluster/metadata.c src/cluster/metadata.h src/cluster/metadata_internal.h src/cluster/metadata_update.c \
	src/cluster/offer.c src/cluster/offer.h \
	src/cluster/peer_pool.c src/cluster/peer_pool.h \
	src/cluster/placement.c src/cluster/placement.h \
	src/cluster/refusal.h \
	src/cluster/topic_changes.c src/cluster/topic_changes.h \
	src/cluster/topic_rules.c src/cluster/topic_rules.h

unit_test_files += tests/unit/metadata_test.c tests/unit/placement_test.c tests/unit/topic_rules_test.c
