libodradek_a_SOURCES += src/txn/producer_ids.c src/txn/producer_ids.h
