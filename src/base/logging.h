/* logging.h - one line for each event, in the layout of Kafka's server.log: "[time] LEVEL message".
 *
 * Control characters in a message are escaped, so text from a client cannot forge a line.
 * Threads  Any, with any lock held.
 */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>

typedef enum { LEVEL_DEBUG, LEVEL_INFO, LEVEL_WARN, LEVEL_ERROR, LEVEL_OFF } LogLevel;

/* Until this is called, INFO and above go to standard error. */
void logging_configure(int descriptor, LogLevel least);

void logging_write(LogLevel level, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define LOG_DEBUG(...) logging_write(LEVEL_DEBUG, __VA_ARGS__)
#define LOG_INFO(...) logging_write(LEVEL_INFO, __VA_ARGS__)
#define LOG_WARN(...) logging_write(LEVEL_WARN, __VA_ARGS__)
#define LOG_ERROR(...) logging_write(LEVEL_ERROR, __VA_ARGS__)

typedef struct {
    _Atomic int64_t window_end_ms;
    atomic_int lines_in_window;
    atomic_int suppressed;
} LogLimit;

enum { LOG_LIMIT_LINES = 20, LOG_LIMIT_WINDOW_MS = 10000 };

void logging_write_limited(LogLimit *limit, LogLevel level, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* For what others can provoke. Each call site writes LOG_LIMIT_LINES in a window, and later counts what it left out. */
#define LOG_LIMITED(level, ...)                                \
    do {                                                       \
        static LogLimit call_site;                             \
        logging_write_limited(&call_site, level, __VA_ARGS__); \
    } while (0)
