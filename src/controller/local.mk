# The machine
libodradek_a_SOURCES += \
	src/controller/brokers.c \
	src/controller/deletion.c \
	src/controller/elections.c \
	src/controller/inquiry.c \
	src/controller/isr_changes.c \
	src/controller/jobs.h \
	src/controller/machine.c src/controller/machine.h \
	src/controller/model.c src/controller/model.h \
	src/controller/orders.c \
	src/controller/partitions.c \
	src/controller/reassignment.c src/controller/reassignment_calls.c \
	src/controller/topics.c \
	src/controller/verdict.c src/controller/verdict.h

# Its driver
libodradek_a_SOURCES += \
	src/controller/channels.c src/controller/channels.h \
	src/controller/controller.c src/controller/controller.h \
	src/controller/observer.c src/controller/observer.h \
	src/controller/operations.c src/controller/operations.h \
	src/controller/term.c src/controller/term.h

EXTRA_DIST += src/controller/README.md
unit_test_files += tests/unit/inquiry_test.c tests/unit/verdict_test.c
