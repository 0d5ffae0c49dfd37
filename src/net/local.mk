libodradek_a_SOURCES += \
	src/net/budget.c src/net/budget.h \
	src/net/connection.c src/net/connection.h \
	src/net/inbox.c src/net/inbox.h \
	src/net/server.c src/net/server.h \
	src/net/socket.c src/net/socket.h
unit_test_files += tests/unit/net_test.c
