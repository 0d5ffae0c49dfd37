check_PROGRAMS += sim-groups
TESTS += sim-groups
sim_groups_SOURCES = $(sim_sources) \
	tests/sim/groups/clients.c \
	tests/sim/groups/driver.c \
	tests/sim/groups/main.c \
	tests/sim/groups/world.h
