/* formatters.h - what the console consumer's --formatter prints for the records of the internal topics. */
#pragma once

#include <glib.h>

#include "base/bytes.h"

typedef struct InternalFormatter InternalFormatter;

/* By the name of Kafka's class, old or new. NULL for any other. */
const InternalFormatter *internal_formatter_find(const char *class_name);

/* Prints one line on standard output, or nothing for a record of another kind. Fails if the record does not decode. */
bool internal_formatter_print(const InternalFormatter *formatter, Bytes key, Bytes value, GError **error);
