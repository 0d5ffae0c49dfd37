/* java_regex.h - the patterns and replacements of mapping rules, which operators write for java.util.regex.
 *
 * Threads  Any.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* With `is_whole` it matches only an entire text, as Matcher.matches() does. NULL on error. */
GRegex *java_regex_new(const char *pattern, bool is_whole, GError **error);

/* Replaces the first match, or all. In `replacement`, $1 and ${name} stand for groups, and a backslash quotes the next
 * character. A reference to a group that the pattern lacks stays as it is. `text` must be UTF-8. For g_free(). */
char *java_regex_replace(const GRegex *regex, const char *text, const char *replacement, bool all);
