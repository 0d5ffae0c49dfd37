# Readers of Java's files of secrets: key stores, JAAS files, KAFKA_OPTS and encoded passwords.
libodradek_a_SOURCES += \
	src/secrets/command_line.c src/secrets/command_line.h \
	src/secrets/jaas.c src/secrets/jaas.h \
	src/secrets/java_regex.c src/secrets/java_regex.h \
	src/secrets/jks.c \
	src/secrets/jvm_options.c src/secrets/jvm_options.h \
	src/secrets/kerberos.c src/secrets/kerberos.h \
	src/secrets/kerberos_context.h \
	src/secrets/kerberos_login.c \
	src/secrets/key_store.c src/secrets/key_store.h \
	src/secrets/openssl.h \
	src/secrets/password_encoding.c src/secrets/password_encoding.h \
	src/secrets/pem.c \
	src/secrets/pkcs12.c \
	src/secrets/renewal.h \
	src/secrets/store_formats.c src/secrets/store_formats.h \
	src/secrets/tls_client.c src/secrets/tls_client.h \
	src/secrets/tls_names.c src/secrets/tls_names.h

unit_test_files += tests/unit/jaas_test.c
