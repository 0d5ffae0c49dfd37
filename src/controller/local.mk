libodradek_a_SOURCES += src/controller/controller.h
