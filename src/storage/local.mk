libodradek_a_SOURCES += \
	src/storage/cached_file.c \
	src/storage/checkpoint.c src/storage/checkpoint.h \
	src/storage/chores.c src/storage/chores.h \
	src/storage/cleaner.c src/storage/cleaner.h \
	src/storage/compaction.c src/storage/compaction.h \
	src/storage/disk.c src/storage/disk.h \
	src/storage/disk_call.h \
	src/storage/draft.c src/storage/draft.h \
	src/storage/epochs.c src/storage/epochs.h \
	src/storage/gauge.h \
	src/storage/health.c src/storage/health.h \
	src/storage/index.c src/storage/index.h \
	src/storage/key_map.c src/storage/key_map.h src/storage/keyed_records.h \
	src/storage/log.c src/storage/log.h \
	src/storage/log_append.c \
	src/storage/log_clean.c src/storage/log_clean.h \
	src/storage/log_create.c \
	src/storage/log_directory.c src/storage/log_directory.h \
	src/storage/log_files.c \
	src/storage/log_flush.c \
	src/storage/log_handover.c \
	src/storage/log_identity.c src/storage/log_identity.h \
	src/storage/log_isolation.c \
	src/storage/log_load.c \
	src/storage/log_move.c src/storage/log_move.h \
	src/storage/log_private.h \
	src/storage/log_read.c src/storage/log_read.h \
	src/storage/log_salvage.c \
	src/storage/log_seams.c \
	src/storage/log_snapshots.c \
	src/storage/log_store.c src/storage/log_store.h \
	src/storage/log_store_load.c \
	src/storage/log_store_moves.c \
	src/storage/log_store_open.c \
	src/storage/log_store_private.h \
	src/storage/log_store_report.c \
	src/storage/log_time.c \
	src/storage/log_trim.c \
	src/storage/newcomers.c src/storage/newcomers.h \
	src/storage/offset_range.h \
	src/storage/producers.c src/storage/producers.h \
	src/storage/room.c src/storage/room.h \
	src/storage/scanner.c src/storage/scanner.h \
	src/storage/segment.c src/storage/segment.h \
	src/storage/segment_aborts.c \
	src/storage/segment_seek.c \
	src/storage/set_aside.c src/storage/set_aside.h \
	src/storage/sieve.c src/storage/sieve.h \
	src/storage/snapshot_format.c src/storage/snapshot_format.h \
	src/storage/standing.c src/storage/standing.h \
	src/storage/throttle.c src/storage/throttle.h \
	src/storage/transaction_fates.c src/storage/transaction_fates.h \
	src/storage/tuning.c src/storage/tuning.h \
	src/storage/turn.h \
	src/storage/unsynced.c src/storage/unsynced.h \
	src/storage/watchdog.c src/storage/watchdog.h
EXTRA_DIST += src/storage/README.md

unit_test_files += \
	tests/unit/compaction_model_test.c \
	tests/unit/compaction_test.c \
	tests/unit/kafka_files.c tests/unit/kafka_files.h \
	tests/unit/ledger.c tests/unit/ledger.h \
	tests/unit/log_fixture.c tests/unit/log_fixture.h \
	tests/unit/log_fault_test.c \
	tests/unit/log_isolation_test.c \
	tests/unit/log_model_test.c \
	tests/unit/log_move_test.c \
	tests/unit/log_room_test.c \
	tests/unit/log_store_test.c \
	tests/unit/log_test.c \
	tests/unit/power.c tests/unit/power.h \
	tests/unit/standing_test.c \
	tests/unit/story.c tests/unit/story.h \
	tests/unit/sweep.c tests/unit/sweep.h
