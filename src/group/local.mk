libodradek_a_SOURCES += \
	src/group/calls.c \
	src/group/coordinator.c src/group/coordinator.h \
	src/group/driver.h \
	src/group/group.c src/group/group.h \
	src/group/joining.c \
	src/group/member_requests.c \
	src/group/membership.c \
	src/group/offset_requests.c \
	src/group/offsets.c src/group/offsets.h \
	src/group/rebalance.c \
	src/group/records.c src/group/records.h \
	src/group/removal.c \
	src/group/replay.c src/group/replay.h \
	src/group/roster.c src/group/roster.h \
	src/group/step.h \
	src/group/transactions.c src/group/transactions.h \
	src/group/views.c \
	src/group/visit.c

EXTRA_DIST += src/group/README.md

unit_test_files += tests/unit/offsets_test.c
