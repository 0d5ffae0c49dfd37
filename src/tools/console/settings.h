/* settings.h - the properties of the console clients: gathered from files and flags, and translated for librdkafka. */
#pragma once

#include <librdkafka/rdkafka.h>

#include "base/properties.h"
#include "tools/options.h"

/* The file that one flag names, overridden by the name=value pairs of another. NULL on error. */
Properties *settings_gather(const Options *options, const char *file_flag, const char *pair_flag, GError **error);

void settings_default(Properties *settings, const char *name, const char *value);
void settings_set_number(Properties *settings, const char *name, int64_t value);
/* Leaves `value` alone if the setting is absent. */
bool settings_get_number(const Properties *settings, const char *name, int64_t *value, GError **error);

/* These two take a setting out of `unread`. The text is for g_free(). */
char *settings_take_text(Properties *unread, const char *name, const char *otherwise);
bool settings_take_switch(Properties *unread, const char *name, bool otherwise);
void settings_warn_of_unread(const Properties *unread);

/* Takes the Java client's names, and librdkafka's own. Warns of those that have no effect. */
bool settings_apply(const Properties *settings, rd_kafka_conf_t *configuration, GError **error);
