check_PROGRAMS += bench-load bench-floor bench-workload
bench_load_SOURCES = tests/bench/load.c tests/bench/link.h tests/bench/wire.h
bench_load_LDADD = $(CORE_LIBS)
bench_floor_SOURCES = tests/bench/floor.c tests/bench/wire.h
bench_floor_LDADD = $(CORE_LIBS)
bench_workload_SOURCES = tests/bench/workload.c
bench_workload_LDADD = $(CORE_LIBS) $(RDKAFKA_LIBS)

EXTRA_DIST += tests/bench
