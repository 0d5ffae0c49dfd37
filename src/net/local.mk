# Listeners, a thread for each connection, and the limits on their number and memory. Start at server.h.
libodradek_a_SOURCES += \
	src/net/address_limits.c src/net/address_limits.h \
	src/net/budget.c src/net/budget.h \
	src/net/connection.c src/net/connection.h \
	src/net/dropped.c src/net/dropped.h \
	src/net/hosts.c src/net/hosts.h \
	src/net/inbox.c src/net/inbox.h \
	src/net/server.c src/net/server.h \
	src/net/socket.c src/net/socket.h
unit_test_files += tests/unit/net_test.c
