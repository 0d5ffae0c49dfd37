libodradek_a_SOURCES += \
	src/replica/census.c src/replica/census.h \
	src/replica/doubt.c src/replica/doubt.h \
	src/replica/fetch_plan.c src/replica/fetch_plan.h \
	src/replica/fetcher.c src/replica/fetcher.h \
	src/replica/fetchers.c src/replica/fetchers.h \
	src/replica/isr.c src/replica/isr.h \
	src/replica/isr_sender.c src/replica/isr_sender.h \
	src/replica/isr_transport.h src/replica/isr_by_request.c src/replica/isr_by_znode.c \
	src/replica/missing_logs.c \
	src/replica/orders.c \
	src/replica/partition.c src/replica/partition.h src/replica/partition_private.h \
	src/replica/partition_follower.c src/replica/partition_leader.c src/replica/partition_read.c \
	src/replica/partition_trim.c \
	src/replica/reconcile.c src/replica/reconcile.h \
	src/replica/replicas.c src/replica/replicas.h src/replica/replicas_private.h \
	src/replica/silence.c src/replica/silence.h \
	src/replica/strays.c src/replica/strays.h \
	src/replica/throttled.c src/replica/throttled.h \
	src/replica/truncation.h \
	src/replica/watch.c src/replica/watch.h \
	src/replica/whole_isr.c src/replica/whole_isr.h

EXTRA_DIST += src/replica/README.md
unit_test_files += tests/unit/fetch_plan_test.c tests/unit/isr_test.c tests/unit/truncation_test.c tests/unit/watch_test.c
