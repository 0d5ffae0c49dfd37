# All that knows ZooKeeper: the session (session.h), and a file for each tree of znodes.
libodradek_a_SOURCES += \
	zk/acls.c zk/acls.h \
	zk/address.c zk/address.h \
	zk/broker_notes.c zk/broker_notes.h \
	zk/broker_settings.h \
	zk/brokers.c zk/brokers.h \
	zk/client.c zk/client.h \
	zk/cluster.c zk/cluster.h \
	zk/cluster_znodes.c zk/cluster_znodes.h \
	zk/configs.c zk/configs.h \
	zk/consumer_offsets.c zk/consumer_offsets.h \
	zk/election.c zk/election.h \
	zk/exchange.c zk/exchange.h \
	zk/handle.c zk/handle.h zk/library/secured.h \
	zk/json.c zk/json.h \
	zk/notice_follower.c zk/notice_follower.h \
	zk/notices.c zk/notices.h \
	zk/paths.h \
	zk/reads.c zk/reads.h \
	zk/security.c zk/security.h \
	zk/session.c zk/session.h zk/session_private.h zk/status.c \
	zk/tls.c zk/tls.h \
	zk/tokens.c zk/tokens.h \
	zk/topic_znodes.c zk/topic_znodes.h \
	zk/topics.c zk/topics.h \
	zk/trees.c zk/writes.c zk/writes.h

# Only bin/build-zookeeper-client compiles it.
EXTRA_DIST += zk/library/secured.c

unit_test_files += \
	tests/unit/znodes_test.c tests/unit/zookeeper_rig.c tests/unit/zookeeper_rig.h tests/unit/zookeeper_test.c
