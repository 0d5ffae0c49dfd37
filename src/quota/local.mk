libodradek_a_SOURCES +=
