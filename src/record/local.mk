# Batches of every format: reading, validating, building, compressing and converting. Start at batch.h.
libodradek_a_SOURCES += \
	src/record/batch.c src/record/batch.h \
	src/record/builder.c src/record/builder.h \
	src/record/compress.c src/record/compress.h \
	src/record/convert.c src/record/convert.h \
	src/record/decompress.c src/record/decompress.h \
	src/record/details.c src/record/details.h \
	src/record/format.h \
	src/record/framing.h \
	src/record/inspect.c src/record/inspect.h \
	src/record/iterator.c src/record/iterator.h \
	src/record/marker.c src/record/marker.h \
	src/record/validate.c src/record/validate.h \
	src/record/varint.h

unit_test_files += tests/unit/record_test.c
