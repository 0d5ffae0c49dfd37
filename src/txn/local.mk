libodradek_a_SOURCES += \
	src/txn/coordinator.h \
	src/txn/producer_ids.c src/txn/producer_ids.h
libodradek_a_SOURCES += src/txn/marker_writer.c src/txn/marker_writer.h
