/* topic_pattern.h - a regular expression that chooses topics, as Kafka's commands read one. */
#pragma once

#include <glib.h>

/* It matches whole names only. Commas separate alternatives, and blanks and enclosing quotes are dropped.
 * NULL on error. */
GRegex *topic_pattern_new(const char *typed, GError **error);
