libodradek_a_SOURCES += \
	src/migration/cluster_survey.c \
	src/migration/evidence.h \
	src/migration/lineage.c src/migration/lineage.h \
	src/migration/machine_survey.c \
	src/migration/old_defaults.c src/migration/old_defaults.h \
	src/migration/partition_survey.c src/migration/partition_survey.h \
	src/migration/peers.c src/migration/peers.h \
	src/migration/releases.c src/migration/releases.h \
	src/migration/stored_settings.c src/migration/stored_settings.h \
	src/migration/survey.c src/migration/survey.h

unit_test_files += tests/unit/lineage_test.c
