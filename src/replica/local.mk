libodradek_a_SOURCES += src/replica/isr.c src/replica/isr.h src/replica/truncation.h
