/* date_format.h - local times, in the patterns of Java's SimpleDateFormat. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* For g_free(). NULL if the pattern has a letter that is not among y M d D E a H h m s S z Z X. */
char *date_format(const char *pattern, int64_t wall_ms, GError **error);
