# The SASL mechanisms for both ends of a connection, and their credentials. Start at mechanism.h.
libodradek_a_SOURCES += \
	src/sasl/authentication.c src/sasl/authentication.h \
	src/sasl/gssapi.c src/sasl/gssapi.h \
	src/sasl/http.c src/sasl/http.h \
	src/sasl/http_endpoint.c src/sasl/http_endpoint.h \
	src/sasl/issuer_keys.c src/sasl/issuer_keys.h \
	src/sasl/jwks.c src/sasl/jwks.h \
	src/sasl/jwt.c src/sasl/jwt.h \
	src/sasl/kerberos_names.c src/sasl/kerberos_names.h \
	src/sasl/login.c src/sasl/login.h \
	src/sasl/mechanism.c src/sasl/mechanism.h \
	src/sasl/oauth_login.c src/sasl/oauth_login.h \
	src/sasl/oauthbearer.c src/sasl/oauthbearer.h \
	src/sasl/password_login.c src/sasl/password_login.h \
	src/sasl/plain.c src/sasl/plain.h \
	src/sasl/scram.c src/sasl/scram.h \
	src/sasl/scram_credential.c src/sasl/scram_credential.h \
	src/sasl/scram_store.c src/sasl/scram_store.h \
	src/sasl/setup.c src/sasl/setup.h \
	src/sasl/token_cache.c src/sasl/token_cache.h \
	src/sasl/tokens.c src/sasl/tokens.h

unit_test_files += tests/unit/kerberos_names_test.c tests/unit/scram_test.c
