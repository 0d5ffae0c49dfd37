# TLS on a socket for both ends (session.h), each listener's stores, and a certificate's principal.
libodradek_a_SOURCES += \
	src/tls/accept.c src/tls/accept.h \
	src/tls/context.c src/tls/context.h \
	src/tls/distinguished_name.c src/tls/distinguished_name.h \
	src/tls/failure.c src/tls/failure.h \
	src/tls/listeners.c src/tls/listeners.h \
	src/tls/principal_rules.c src/tls/principal_rules.h \
	src/tls/renewal.c src/tls/renewal.h \
	src/tls/session.c src/tls/session.h \
	src/tls/setup.c src/tls/setup.h \
	src/tls/stores.c src/tls/stores.h \
	src/tls/wire.c src/tls/wire.h
