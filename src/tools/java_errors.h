/* java_errors.h - errors as Kafka's commands print them, since scripts match those words. */
#pragma once

#include "base/arena.h"

/* Such as "org.apache.kafka.common.errors.TimeoutException". */
const char *java_error_class(int code);
/* `message` is the broker's. If that is the null string, the result is what Kafka says for the code. */
Str java_error_message(int code, Str message);
/* "<class>: <message>" */
const char *java_error_text(Arena *arena, int code, Str message);
