#include "base/logging.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/log_layout.h"
#include "base/loggers.h"

enum { MAX_MESSAGE_BYTES = 4096, MAX_LAST_WORDS_BYTES = 1024, NOWHERE = -1 };

static OutputFile outputs[LOG_STREAM_COUNT] = {[SERVER_LOG] = {STDERR_FILENO}, [STATE_CHANGE_LOG] = {NOWHERE}};
static _Atomic LogLayout current_layout = LAYOUT_PLAIN;

void logging_configure(int descriptor, LogLevel least)
{
    outputs[SERVER_LOG].descriptor = descriptor;
    logger_set_level(ROOT_LOGGER, least);
}

void logging_set_layout(LogLayout layout)
{
    current_layout = layout;
}

OutputFile *logging_output(LogStream stream)
{
    return &outputs[stream];
}

typedef struct {
    LogLevel level;
    Logger logger;
    LogStream stream;
    int suppressed; /* since the line before it */
} LineTerms;

static G_GNUC_PRINTF(2, 0) void write_line(LineTerms terms, const char *format, va_list arguments)
{
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_append_vprintf(message, format, arguments);
    if (message->len > MAX_MESSAGE_BYTES)
        g_string_append(g_string_truncate(message, MAX_MESSAGE_BYTES), "...");
    if (terms.suppressed)
        g_string_append_printf(message, " (%d similar lines were left out)", terms.suppressed);
    g_autofree char *line =
        log_layout_format(current_layout, (LogEvent){terms.level, logger_name(terms.logger), message->str});
    output_file_write(&outputs[terms.stream], str_of(line));
}

void logging_write_from(const char *source, LogLevel level, const char *format, ...)
{
    if (!logger_is_enabled(source, level))
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line((LineTerms){level, logger_of(source)}, format, arguments);
    va_end(arguments);
}

void logging_write_state_change(const char *format, ...)
{
    Logger logger = logger_find(STATE_CHANGE_LOGGER);
    if (outputs[STATE_CHANGE_LOG].descriptor == NOWHERE || logger_level(logger) > LEVEL_INFO)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line((LineTerms){LEVEL_INFO, logger, STATE_CHANGE_LOG}, format, arguments);
    va_end(arguments);
}

void logging_write_last_words(const char *const *parts)
{
    char line[MAX_LAST_WORDS_BYTES] = "FATAL ";
    for (; *parts; parts++)
        g_strlcat(line, *parts, sizeof line - 1);
    G_GNUC_UNUSED ssize_t written = write(outputs[SERVER_LOG].descriptor, line, g_strlcat(line, "\n", sizeof line));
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
    write_line((LineTerms){level, logger_of(limit->source), .suppressed = atomic_exchange(&limit->suppressed, 0)},
               format, arguments);
    va_end(arguments);
}
