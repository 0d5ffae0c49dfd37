/* logging.h - one line for each event, in the layout of Kafka's server.log: "[time] LEVEL message".
 *
 * Control characters in a message are escaped, so text from a client cannot forge a line.
 * Threads  Any, with any lock held.
 */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>

typedef enum { LEVEL_TRACE = 1, LEVEL_DEBUG, LEVEL_INFO, LEVEL_WARN, LEVEL_ERROR, LEVEL_FATAL, LEVEL_OFF } LogLevel;

/* Until this is called, INFO and above go to standard error. `least` is the level of the root logger. */
void logging_configure(int descriptor, LogLevel least);

/* Writes for the root logger. */
void logging_write(LogLevel level, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Writes for the logger that the source file belongs to: see loggers.h. */
void logging_write_from(const char *source, LogLevel level, const char *format, ...) G_GNUC_PRINTF(3, 4);

#define LOG_AT(level, ...) logging_write_from(__FILE__, level, __VA_ARGS__)
#define LOG_DEBUG(...) LOG_AT(LEVEL_DEBUG, __VA_ARGS__)
#define LOG_INFO(...) LOG_AT(LEVEL_INFO, __VA_ARGS__)
#define LOG_WARN(...) LOG_AT(LEVEL_WARN, __VA_ARGS__)
#define LOG_ERROR(...) LOG_AT(LEVEL_ERROR, __VA_ARGS__)

typedef struct {
    const char *source;
    _Atomic int64_t window_end_ms;
    atomic_int lines_in_window;
    atomic_int suppressed;
} LogLimit;

enum { LOG_LIMIT_LINES = 20, LOG_LIMIT_WINDOW_MS = 10000 };

void logging_write_limited(LogLimit *limit, LogLevel level, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* For what others can provoke. Each call site writes LOG_LIMIT_LINES in a window, and later counts what it left out. */
#define LOG_LIMITED(level, ...)                                \
    do {                                                       \
        static LogLimit call_site = {__FILE__};                \
        logging_write_limited(&call_site, level, __VA_ARGS__); \
    } while (0)
