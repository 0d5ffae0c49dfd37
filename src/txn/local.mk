libodradek_a_SOURCES += \
	src/txn/coordinator.h \
	src/txn/producer_ids.c src/txn/producer_ids.h
