check_PROGRAMS += faulty/odradekd
faulty_odradekd_SOURCES = $(odradekd_SOURCES) tests/faults/faulty_disk.c
faulty_odradekd_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=log_store_open,--wrap=syncfs

EXTRA_DIST += tests/faults
