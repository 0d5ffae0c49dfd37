check_PROGRAMS += sim-cluster
TESTS += sim-cluster
sim_cluster_SOURCES = $(sim_sources) \
	tests/sim/cluster/broker.c \
	tests/sim/cluster/channels.c \
	tests/sim/cluster/checks.c \
	tests/sim/cluster/disk.c \
	tests/sim/cluster/faults.c \
	tests/sim/cluster/follower.c \
	tests/sim/cluster/leader.c \
	tests/sim/cluster/main.c \
	tests/sim/cluster/network.c \
	tests/sim/cluster/operator.c \
	tests/sim/cluster/orders.c \
	tests/sim/cluster/term.c \
	tests/sim/cluster/world.h \
	tests/sim/cluster/zookeeper.c
