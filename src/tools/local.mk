bin_PROGRAMS += odradek
odradek_CFLAGS = $(AM_CFLAGS) $(RDKAFKA_CFLAGS)
odradek_LDADD = $(LDADD) $(RDKAFKA_LIBS)
odradek_SOURCES = \
	src/tools/command.h src/tools/main.c \
	src/tools/options.c src/tools/options.h
