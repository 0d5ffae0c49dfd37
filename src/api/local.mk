libodradek_a_SOURCES += \
	src/api/api_table.c src/api/api_table.h src/api/handlers.h \
	src/api/request.c src/api/request.h \
	src/api/serve.c src/api/serve.h

libodradek_a_SOURCES += src/api/api_versions.c
libodradek_a_SOURCES += src/api/find_coordinator.c
