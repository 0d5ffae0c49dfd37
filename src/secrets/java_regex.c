#include "secrets/java_regex.h"

#include <string.h>

#include "base/error.h"

typedef struct {
    const char *replacement;
    bool all;
} Replacing;

/* Java's \w, \d and \s are ASCII's, and GLib's are Unicode's. Its names for POSIX classes are its own. */
static char *translate(const char *pattern)
{
    static const char *const classes[][2] = {
        {"\\w", "a-zA-Z0-9_"},
        {"\\d", "0-9"},
        {"\\s", " \\t-\\r"},
        {"\\p{Lower}", "a-z"},
        {"\\p{Upper}", "A-Z"},
        {"\\p{Alpha}", "a-zA-Z"},
        {"\\p{Alnum}", "a-zA-Z0-9"},
        {"\\p{Digit}", "0-9"},
        {"\\p{Space}", " \\t-\\r"},
        {"\\p{Blank}", " \\t"},
        {"\\p{Punct}", "!-/:-@\\[-`{-~"},
    };
    GString *result = g_string_new(NULL);
    bool is_in_class = false;
    for (const char *at = pattern; *at;) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(classes) && !g_str_has_prefix(at, classes[i][0]))
            i++;
        if (i < G_N_ELEMENTS(classes)) {
            at += strlen(classes[i][0]);
            g_string_append_printf(result, !is_in_class ? "[%s]" : *at == '-' ? "%s\\" : "%s", classes[i][1]);
            continue;
        }
        const char *quote_end = g_str_has_prefix(at, "\\Q") ? strstr(at, "\\E") : NULL;
        gssize size = quote_end ? quote_end - at : *at == '\\' && at[1] ? 2 : 1;
        is_in_class = *at == '[' || (is_in_class && *at != ']');
        g_string_append_len(result, at, size);
        at += size;
    }
    return g_string_free(result, false);
}

GRegex *java_regex_new(const char *pattern, bool is_whole, GError **error)
{
    g_autofree char *translated = translate(pattern);
    g_autofree char *anchored = is_whole ? g_strdup_printf("\\A(?:%s)\\z", translated) : NULL;
    GRegex *regex = g_regex_new(anchored ?: translated, 0, 0, NULL);
    if (!regex)
        fail(error, ERROR_CONFIG, CAUSE("\"%s\" is not a valid regular expression", pattern), NO_REMEDY);
    return regex;
}

/* `*at` is just past a "$", and moves past the reference. NULL if there is none. */
static char *take_group(const GMatchInfo *match, const char **at)
{
    const GRegex *regex = g_match_info_get_regex(match);
    const char *next = *at;
    int group = -1;
    const char *name_end = *next == '{' ? strchr(next, '}') : NULL;
    if (name_end) {
        g_autofree char *name = g_strndup(next + 1, name_end - next - 1);
        group = g_regex_get_string_number(regex, name);
        next = name_end + 1;
    }
    /* Digits are taken for as long as they name a group. */
    while (!name_end && g_ascii_isdigit(*next) &&
           MAX(group, 0) * 10 + (*next - '0') <= g_regex_get_capture_count(regex))
        group = MAX(group, 0) * 10 + (*next++ - '0');
    if (group < 0)
        return NULL;
    *at = next;
    return g_match_info_fetch(match, group) ?: g_strdup("");
}

static gboolean replace_match(const GMatchInfo *match, GString *result, gpointer context)
{
    const Replacing *replacing = context;
    for (const char *at = replacing->replacement; *at;) {
        char character = *at++;
        g_autofree char *group = character == '$' ? take_group(match, &at) : NULL;
        if (group)
            g_string_append(result, group);
        else if (character == '\\' && *at)
            g_string_append_c(result, *at++);
        else
            g_string_append_c(result, character);
    }
    return !replacing->all;
}

char *java_regex_replace(const GRegex *regex, const char *text, const char *replacement, bool all)
{
    return g_regex_replace_eval(regex, text, -1, 0, 0, replace_match, &(Replacing){replacement, all}, NULL);
}
