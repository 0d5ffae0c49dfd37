/* logging.h - one line for each event. A message may quote any text: see log_layout.h.
 *
 * Threads  Any, with any lock held.
 */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>

#include "base/output_file.h"

typedef enum { LEVEL_TRACE = 1, LEVEL_DEBUG, LEVEL_INFO, LEVEL_WARN, LEVEL_ERROR, LEVEL_FATAL, LEVEL_OFF } LogLevel;

/* Until this is called, INFO and above go to standard error. `least` is the level of the root logger. */
void logging_configure(int descriptor, LogLevel least);

typedef enum {
    LAYOUT_PLAIN, /* "[time] LEVEL message", until another is chosen */
    LAYOUT_KAFKA, /* "[time] LEVEL message (logger)" */
    LAYOUT_JSON,
} LogLayout;

void logging_set_layout(LogLayout layout);

typedef enum { SERVER_LOG, STATE_CHANGE_LOG, LOG_STREAM_COUNT } LogStream;

/* The state changes go nowhere until they are given a descriptor or a file. */
OutputFile *logging_output(LogStream stream);

/* Writes for the logger that the source file belongs to: see loggers.h. */
void logging_write_from(const char *source, LogLevel level, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Writes at INFO for state.change.logger, to STATE_CHANGE_LOG. */
void logging_write_state_change(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Writes "FATAL " and the parts, which end with NULL, in no layout. It is safe in a signal's handler. */
void logging_write_last_words(const char *const *parts);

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
