#include "base/logging.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/loggers.h"

enum { MAX_MESSAGE_BYTES = 4096 };

static atomic_int destination = STDERR_FILENO;

void logging_configure(int descriptor, LogLevel least)
{
    destination = descriptor;
    logger_set_level(ROOT_LOGGER, least);
}

static void append_prefix(GString *line, LogLevel level)
{
    int64_t now_ms = wall_ms();
    time_t seconds = now_ms / 1000;
    struct tm local;
    char time[32];
    strftime(time, sizeof time, "%F %T", localtime_r(&seconds, &local));
    g_string_append_printf(line, "[%s,%03d] %s ", time, (int)(now_ms % 1000), log_level_name(level));
}

static G_GNUC_PRINTF(3, 0) void write_line(LogLevel level, int suppressed, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autoptr(GString) line = g_string_sized_new(256);
    append_prefix(line, level);

    const char *next = message;
    for (; *next && next - message < MAX_MESSAGE_BYTES; next++) {
        if (g_ascii_iscntrl(*next))
            g_string_append_printf(line, "\\x%02x", *next);
        else
            g_string_append_c(line, *next);
    }
    if (*next)
        g_string_append(line, "...");
    if (suppressed)
        g_string_append_printf(line, " (%d similar lines were left out)", suppressed);
    g_string_append_c(line, '\n');

    /* One write keeps the lines of different threads whole. If it fails, there is nowhere to say so. */
    G_GNUC_UNUSED ssize_t written = write(destination, line->str, line->len);
}

void logging_write(LogLevel level, const char *format, ...)
{
    if (!logger_is_enabled(NULL, level))
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line(level, 0, format, arguments);
    va_end(arguments);
}

void logging_write_from(const char *source, LogLevel level, const char *format, ...)
{
    if (!logger_is_enabled(source, level))
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line(level, 0, format, arguments);
    va_end(arguments);
}

void logging_write_limited(LogLimit *limit, LogLevel level, const char *format, ...)
{
    if (!logger_is_enabled(limit->source, level))
        return;
    int64_t now_ms = monotonic_ms();
    int64_t window_end_ms = limit->window_end_ms;
    if (now_ms >= window_end_ms &&
        atomic_compare_exchange_strong(&limit->window_end_ms, &window_end_ms, now_ms + LOG_LIMIT_WINDOW_MS))
        limit->lines_in_window = 0;
    if (limit->lines_in_window++ >= LOG_LIMIT_LINES) {
        limit->suppressed++;
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    write_line(level, atomic_exchange(&limit->suppressed, 0), format, arguments);
    va_end(arguments);
}
