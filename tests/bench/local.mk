check_PROGRAMS += bench-load bench-floor
bench_load_SOURCES = tests/bench/load.c tests/bench/link.h tests/bench/wire.h
bench_load_LDADD = $(CORE_LIBS)
bench_floor_SOURCES = tests/bench/floor.c tests/bench/wire.h
bench_floor_LDADD = $(CORE_LIBS)

EXTRA_DIST += bin/run-bench tests/bench/requirements.txt \
	tests/bench/__init__.py tests/bench/__main__.py tests/bench/brokers.py tests/bench/compaction.py \
	tests/bench/commands.py tests/bench/driver.py tests/bench/floor.py tests/bench/groups.py \
	tests/bench/loads.py tests/bench/plan.py tests/bench/report.py tests/bench/scenes.py tests/bench/targets.py \
	tests/bench/transactions.py tests/bench/crowds.py tests/bench/growth.py tests/bench/soak.py tests/bench/visitors.py
