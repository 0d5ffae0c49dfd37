# Settings: their one table (setting_table.c), and the layers of file, cluster, broker and topic.
libodradek_a_SOURCES += \
	src/config/authorizer_settings.c src/config/authorizer_settings.h \
	src/config/broker_config.c src/config/broker_config.h \
	src/config/broker_rules.c src/config/broker_rules.h \
	src/config/connection_limits.c src/config/connection_limits.h \
	src/config/describe.c src/config/describe.h \
	src/config/dynamic_config.c src/config/dynamic_config.h \
	src/config/listeners.c src/config/listeners.h \
	src/config/log_config.h \
	src/config/overlay.c src/config/overlay.h \
	src/config/precedence.c src/config/precedence.h \
	src/config/scoped.c src/config/scoped.h \
	src/config/server_file.c src/config/server_file.h \
	src/config/setting.c src/config/setting.h src/config/setting_table.c src/config/setting_value.c \
	src/config/setting_reach.c src/config/setting_reach.h \
	src/config/stored_passwords.c src/config/stored_passwords.h \
	src/config/topic_config.c src/config/topic_config.h

unit_test_files += tests/unit/config_test.c

# The test of the manual reads it from the source tree.
tests/unit/config_test.$(OBJEXT): AM_CPPFLAGS += -DSOURCE_ROOT='"$(abs_top_srcdir)"'
