libodradek_a_SOURCES += \
	src/record/batch.c src/record/batch.h \
	src/record/builder.c src/record/builder.h \
	src/record/compress.c src/record/compress.h \
	src/record/convert.h \
	src/record/decompress.c src/record/decompress.h \
	src/record/format.h \
	src/record/framing.h \
	src/record/iterator.c src/record/iterator.h \
	src/record/validate.h \
	src/record/varint.h
