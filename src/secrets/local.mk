libodradek_a_SOURCES += \
	src/secrets/jaas.c src/secrets/jaas.h \
	src/secrets/jvm_options.c src/secrets/jvm_options.h
