#include "tools/perf/date_format.h"

#include "base/error.h"

/* What a run of `count` letters stands for, if that is a word: a format for g_date_time_format(). */
static const char *format_of_word(char letter, int count)
{
    switch (letter) {
    case 'M':
        return count < 3 ? NULL : count == 3 ? "%b" : "%B";
    case 'E':
        return count < 4 ? "%a" : "%A";
    case 'a':
        return "%p";
    case 'z':
        return "%Z";
    case 'Z':
        return "%z";
    case 'X':
        return count == 1 ? "%:::z" : count == 2 ? "%z" : "%:z";
    default:
        return NULL;
    }
}

/* -1 for a letter that stands for no number. */
static int number_of(char letter, int count, GDateTime *time)
{
    switch (letter) {
    case 'y':
        return count == 2 ? g_date_time_get_year(time) % 100 : g_date_time_get_year(time);
    case 'M':
        return g_date_time_get_month(time);
    case 'd':
        return g_date_time_get_day_of_month(time);
    case 'D':
        return g_date_time_get_day_of_year(time);
    case 'H':
        return g_date_time_get_hour(time);
    case 'h':
        return (g_date_time_get_hour(time) + 11) % 12 + 1;
    case 'm':
        return g_date_time_get_minute(time);
    case 's':
        return g_date_time_get_second(time);
    case 'S':
        return g_date_time_get_microsecond(time) / 1000;
    default:
        return -1;
    }
}

static bool append_field(GString *text, char letter, int count, GDateTime *time)
{
    const char *format = letter == 'X' && g_date_time_get_utc_offset(time) == 0 ? "Z" : format_of_word(letter, count);
    g_autofree char *word = format ? g_date_time_format(time, format) : NULL;
    int number = number_of(letter, count, time);
    if (word)
        g_string_append(text, word);
    else if (number >= 0)
        g_string_append_printf(text, "%0*d", count, number);
    return word || number >= 0;
}

char *date_format(const char *pattern, int64_t wall_ms, GError **error)
{
    g_autoptr(GDateTime) second = g_date_time_new_from_unix_local(wall_ms / 1000);
    g_autoptr(GDateTime) time = g_date_time_add(second, wall_ms % 1000 * G_TIME_SPAN_MILLISECOND);
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_quoted = false;
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '\'' && at[1] == '\'') {
            g_string_append_c(text, *at++);
        } else if (*at == '\'') {
            is_quoted = !is_quoted;
        } else if (is_quoted || !g_ascii_isalpha(*at)) {
            g_string_append_c(text, *at);
        } else {
            int count = (int)strspn(at, (char[]){*at, '\0'});
            if (!append_field(text, *at, count, time)) {
                fail(error, ERROR_CONFIG, CAUSE("The date format \"%s\" has the unknown letter %c", pattern, *at),
                     REMEDY("Use y M d D E a H h m s S z Z and X, and put other letters in single quotes."));
                return NULL;
            }
            at += count - 1;
        }
    }
    return g_strdup(text->str);
}
