if HAVE_CHECK
check_PROGRAMS += unit-tests
TESTS += unit-tests
endif
unit_tests_SOURCES = tests/unit/unit.c tests/unit/unit.h $(unit_test_files)
unit_tests_LDADD = $(LDADD) $(CHECK_LIBS)

check_PROGRAMS += codec-echo
codec_echo_SOURCES = tests/e2e/codec/echo.c
