/* printer.h - how the console consumer writes a record to standard output. */
#pragma once

#include "tools/console/deserializer.h"
#include "tools/console/settings.h"

typedef struct {
    bool prints_timestamp, prints_partition, prints_offset, prints_headers, prints_key, prints_value;
    char *column_separator, *line_separator, *headers_separator, *null_literal;
    const Deserializer *key, *value, *header;
} Printer;

/* Consumes `properties`' entries. */
bool printer_init(Printer *printer, Properties *properties, GError **error);
void printer_clear(Printer *printer);

/* Prints nothing of a record that does not suit the deserializers. */
bool printer_print(const Printer *printer, const rd_kafka_message_t *record, GError **error);
