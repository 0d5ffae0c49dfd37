libodradek_a_SOURCES += \
	src/txn/coordinator.c src/txn/coordinator.h \
	src/txn/driver.c src/txn/driver.h \
	src/txn/marker_batch.c src/txn/marker_batch.h \
	src/txn/marker_sender.c src/txn/marker_sender.h \
	src/txn/marker_writer.c src/txn/marker_writer.h \
	src/txn/partition_set.c src/txn/partition_set.h \
	src/txn/producer_ids.c src/txn/producer_ids.h \
	src/txn/records.c src/txn/records.h \
	src/txn/requests.c \
	src/txn/state_names.h \
	src/txn/transaction.c src/txn/transaction.h \
	src/txn/views.c

EXTRA_DIST += src/txn/README.md
