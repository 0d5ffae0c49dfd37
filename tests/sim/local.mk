# What every simulator is built on.
sim_sources = \
	tests/sim/agenda.c tests/sim/agenda.h \
	tests/sim/history.c tests/sim/history.h \
	tests/sim/random.c tests/sim/random.h
include tests/sim/cluster/local.mk
include tests/sim/groups/local.mk
include tests/sim/transactions/local.mk
EXTRA_DIST += tests/sim/README.md tests/sim/remove-rules
