libodradek_a_SOURCES += \
	src/sasl/mechanism.c src/sasl/mechanism.h \
	src/sasl/password_login.c src/sasl/password_login.h \
	src/sasl/plain.c src/sasl/plain.h \
	src/sasl/scram.c src/sasl/scram.h \
	src/sasl/scram_credential.c src/sasl/scram_credential.h
