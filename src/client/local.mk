# Outbound connections to brokers, with their TLS and login, for peers and for commands. Start at client.h.
libodradek_a_SOURCES += \
	src/client/client.c src/client/client.h \
	src/client/login.c src/client/login.h \
	src/client/lookup.c src/client/lookup.h \
	src/client/security.c src/client/security.h

unit_test_files += tests/unit/client_test.c
