libodradek_a_SOURCES += \
	zk/brokers.h zk/cluster.h zk/cluster_znodes.h zk/configs.h zk/election.h zk/notices.h zk/paths.h zk/reads.h \
	zk/session.h zk/topic_znodes.h zk/topics.h zk/writes.h
