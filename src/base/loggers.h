/* loggers.h - a level for each part of the broker, under the name that Kafka's logger for that part has.
 *
 * A logger with no level of its own takes that of the nearest one above it: kafka.log.LogCleaner from kafka.log, that
 * from kafka, and that from root.
 * Threads  Any, with any lock held.
 */
#pragma once

#include <stdbool.h>

#include "base/logging.h"

/* Loggers are numbered from ROOT_LOGGER up to logger_count(). */
typedef int Logger;
enum { NO_LOGGER = -1, ROOT_LOGGER };

#define STATE_CHANGE_LOGGER "state.change.logger"

Logger logger_count(void);
/* The one that a source file belongs to, or the root. */
Logger logger_of(const char *source);
Logger logger_find(const char *name);
const char *logger_name(Logger logger);

LogLevel logger_level(Logger logger);
void logger_set_level(Logger logger, LogLevel level);
/* Not for the root. */
void logger_inherit_level(Logger logger);

/* Whether a line from that source file is written. */
bool logger_is_enabled(const char *source, LogLevel level);

const char *log_level_name(LogLevel level);
/* Takes the names in upper case, from TRACE to FATAL. */
bool log_level_parse(const char *name, LogLevel *level);
