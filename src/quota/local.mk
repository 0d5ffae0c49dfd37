# Quotas of users and clients: whose applies, and how long a client must pause. Start at quotas.h.
libodradek_a_SOURCES += \
	src/quota/entity.c src/quota/entity.h \
	src/quota/keys.c src/quota/keys.h \
	src/quota/quotas.c src/quota/quotas.h

unit_test_files += tests/unit/quota_test.c
