#include "base/log_layout.h"

#include <jansson.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/loggers.h"

static void append_time(GString *line, bool is_universal)
{
    int64_t now_ms = wall_ms();
    time_t seconds = now_ms / 1000;
    struct tm parts;
    char text[32];
    strftime(text, sizeof text, is_universal ? "%FT%T." : "%F %T,",
             is_universal ? gmtime_r(&seconds, &parts) : localtime_r(&seconds, &parts));
    g_string_append_printf(line, "%s%03d%s", text, (int)(now_ms % 1000), is_universal ? "Z" : "");
}

static void append_escaped(GString *line, const char *text)
{
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        bool is_safe = g_unichar_validate(character) && !g_unichar_iscntrl(character) &&
                       g_unichar_break_type(character) != G_UNICODE_BREAK_MANDATORY;
        if (is_safe) {
            g_string_append_unichar(line, character);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(line, "\\x%02x", (guchar)*text++);
        }
    }
}

static char *format_as_text(LogEvent event, bool names_logger)
{
    GString *line = g_string_new("[");
    append_time(line, false);
    g_string_append_printf(line, "] %s ", log_level_name(event.level));
    append_escaped(line, event.message);
    if (names_logger)
        g_string_append_printf(line, " (%s)", event.logger);
    return g_string_free(g_string_append_c(line, '\n'), false);
}

static char *format_as_json(LogEvent event)
{
    g_autoptr(GString) time = g_string_new(NULL);
    append_time(time, true);
    char thread[16] = "";
    prctl(PR_GET_NAME, thread);
    g_autofree char *message = g_utf8_make_valid(event.message, -1);
    json_auto_t *object =
        json_pack("{s:s, s:s, s:s, s:s, s:s}", "time", time->str, "level", log_level_name(event.level), "logger",
                  event.logger, "thread", thread, "message", message);
    g_autofree char *line = json_dumps(object, JSON_COMPACT | JSON_ENSURE_ASCII);
    return g_strconcat(line, "\n", NULL);
}

char *log_layout_format(LogLayout layout, LogEvent event)
{
    return layout == LAYOUT_JSON ? format_as_json(event) : format_as_text(event, layout == LAYOUT_KAFKA);
}
