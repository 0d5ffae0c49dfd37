# Counters that are cheap enough for every request, and Prometheus's text. src/http gives them names.
libodradek_a_SOURCES += \
	src/metrics/exposition.c src/metrics/exposition.h \
	src/metrics/histogram.c src/metrics/histogram.h \
	src/metrics/process.c src/metrics/process.h \
	src/metrics/traffic.c src/metrics/traffic.h

unit_test_files += tests/unit/metrics_test.c
