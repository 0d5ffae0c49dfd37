# What any folder may use, and which knows nothing of Kafka: memory, text, locks, threads, timers and logging.
libodradek_a_SOURCES += \
	src/base/arena.c src/base/arena.h \
	src/base/buffer.c src/base/buffer.h \
	src/base/bytes.h \
	src/base/clock.h \
	src/base/crash.c src/base/crash.h \
	src/base/descriptors.h \
	src/base/error.c src/base/error.h \
	src/base/file_slice.h \
	src/base/invariant.c src/base/invariant.h \
	src/base/list.h \
	src/base/lock.c src/base/lock.h \
	src/base/log_layout.c src/base/log_layout.h \
	src/base/loggers.c src/base/loggers.h \
	src/base/logging.c src/base/logging.h \
	src/base/meter.c src/base/meter.h \
	src/base/nearest_name.c src/base/nearest_name.h \
	src/base/output_file.c src/base/output_file.h \
	src/base/pool.c src/base/pool.h \
	src/base/properties.c src/base/properties.h \
	src/base/refcount.h \
	src/base/scheduler.c src/base/scheduler.h \
	src/base/sort.c src/base/sort.h \
	src/base/str.c src/base/str.h \
	src/base/thread.c src/base/thread.h \
	src/base/url_encoding.c src/base/url_encoding.h \
	src/base/uuid.c src/base/uuid.h \
	src/base/wakeup.c src/base/wakeup.h

unit_test_files += tests/unit/base_test.c tests/unit/properties_test.c
