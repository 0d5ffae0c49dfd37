#include "tools/topic_pattern.h"

#include "base/error.h"

GRegex *topic_pattern_new(const char *typed, GError **error)
{
    g_autoptr(GString) text = g_string_new(typed);
    g_string_replace(text, ",", "|", 0);
    g_string_replace(text, " ", "", 0);
    while (text->len && strchr("\"'", text->str[text->len - 1]))
        g_string_truncate(text, text->len - 1);
    const char *pattern = text->str + strspn(text->str, "\"'");

    /* Compiled alone first, so that a stray bracket cannot close the group that anchors it. */
    g_autoptr(GRegex) alone = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *anchored = g_strdup_printf("\\A(?:%s)\\z", pattern);
    GRegex *whole = alone ? g_regex_new(anchored, G_REGEX_RAW, 0, NULL) : NULL;
    if (!whole)
        g_set_error(error, ODRADEK_ERROR, ERROR_CONFIG, "%s is an invalid regex.", pattern);
    return whole;
}
