/* log_layout.h - turns an event into a line. Text from a client can neither end the line nor command a terminal. */
#pragma once

#include "base/logging.h"

typedef struct {
    LogLevel level;
    const char *logger;
    const char *message;
} LogEvent;

/* With the present time and the calling thread, and a line break at the end. For g_free(). */
char *log_layout_format(LogLayout layout, LogEvent event);
