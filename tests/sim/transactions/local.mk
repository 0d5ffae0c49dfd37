check_PROGRAMS += sim-transactions
TESTS += sim-transactions
sim_transactions_SOURCES = $(sim_sources) \
	tests/sim/transactions/driver.c \
	tests/sim/transactions/main.c \
	tests/sim/transactions/partitions.c \
	tests/sim/transactions/producers.c \
	tests/sim/transactions/world.h
