/* printer.h - how the console consumer writes a record to standard output. */
#pragma once

#include "tools/console/deserializer.h"
#include "tools/console/settings.h"
#include "tools/internal_topics/formatters.h"

typedef struct {
    bool prints_timestamp, prints_partition, prints_offset, prints_headers, prints_key, prints_value;
    char *column_separator, *line_separator, *headers_separator, *null_literal;
    const Deserializer *key, *value, *header;
    const InternalFormatter *formatter; /* if not NULL, it does all the printing */
} Printer;

/* Consumes `properties`' entries. */
bool printer_init(Printer *printer, Properties *properties, GError **error);
/* By the name of its Java class, or NULL for the default. Call it after printer_init(). */
bool printer_choose_formatter(Printer *printer, const char *class_name, GError **error);
void printer_clear(Printer *printer);

/* Prints nothing of a record that does not suit the formatter or the deserializers. */
bool printer_print(const Printer *printer, const rd_kafka_message_t *record, GError **error);
