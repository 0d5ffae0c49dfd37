fuzz_sources = \
	tests/fuzz/fuzz.c tests/fuzz/fuzz.h \
	tests/fuzz/commands.c tests/fuzz/log.c tests/fuzz/messages.c tests/fuzz/records.c tests/fuzz/sasl.c \
	tests/fuzz/secrets.c tests/fuzz/settings.c tests/fuzz/znodes.c
# The parts of the commands that are fuzzed, as they were compiled for odradek.
fuzzed_tools = $(patsubst %,src/tools/%.o, \
	odradek-json_output odradek-options odradek-partition_file odradek-positions odradek-progress odradek-user_file \
	dump_log/odradek-decoders dump_log/odradek-files dump_log/odradek-findings dump_log/odradek-indexes \
	dump_log/odradek-log dump_log/odradek-producers dump_log/odradek-report groups/odradek-plan_file \
	internal_topics/odradek-stored_record perf/odradek-date_format rescue/odradek-missing rescue/odradek-plan \
	console/odradek-line_format console/odradek-settings rescue/odradek-scan rescue/odradek-scan_file \
	zookeeper_shell/odradek-syntax)
fuzz_ldflags = $(AM_LDFLAGS) -Wl,--wrap=PKCS5_PBKDF2_HMAC

check_PROGRAMS += fuzz-replay
TESTS += fuzz-replay
fuzz_replay_SOURCES = tests/fuzz/replay.c $(fuzz_sources)
fuzz_replay_LDFLAGS = $(fuzz_ldflags)
fuzz_replay_LDADD = $(fuzzed_tools) $(odradek_LDADD)

# Only clang can link this one: see bin/run-fuzzers.
EXTRA_PROGRAMS = fuzzer
fuzzer_SOURCES = tests/fuzz/libfuzzer.c $(fuzz_sources)
fuzzer_LDFLAGS = $(fuzz_ldflags) -fsanitize=fuzzer
fuzzer_LDADD = $(fuzzed_tools) $(odradek_LDADD)

CLEANFILES += fuzzer
EXTRA_DIST += bin/run-fuzzers tests/fuzz/corpus tests/fuzz/dictionary tests/fuzz/seeds.py
