#include "tools/console/printer.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/bytes.h"
#include "base/error.h"

static bool take_deserializer(Properties *properties, const char *name, const Deserializer **deserializer,
                              GError **error)
{
    g_autofree char *class_name = settings_take_text(properties, name, NULL);
    return (*deserializer = deserializer_find(class_name, name, error));
}

bool printer_init(Printer *printer, Properties *properties, GError **error)
{
    *printer = (Printer){
        .prints_timestamp = settings_take_switch(properties, "print.timestamp", false),
        .prints_partition = settings_take_switch(properties, "print.partition", false),
        .prints_offset = settings_take_switch(properties, "print.offset", false),
        .prints_headers = settings_take_switch(properties, "print.headers", false),
        .prints_key = settings_take_switch(properties, "print.key", false),
        .prints_value = settings_take_switch(properties, "print.value", true),
        .column_separator = settings_take_text(properties, "key.separator", "\t"),
        .line_separator = settings_take_text(properties, "line.separator", "\n"),
        .headers_separator = settings_take_text(properties, "headers.separator", ","),
        .null_literal = settings_take_text(properties, "null.literal", "null"),
    };
    if (!take_deserializer(properties, "key.deserializer", &printer->key, error) ||
        !take_deserializer(properties, "value.deserializer", &printer->value, error) ||
        !take_deserializer(properties, "headers.deserializer", &printer->header, error))
        return false;
    settings_warn_of_unread(properties);
    return true;
}

static bool names_formatter(const char *class_name, const char *simple_name)
{
    const char *dot = strrchr(class_name, '.');
    return dot && g_str_equal(dot + 1, simple_name) &&
           (g_str_has_prefix(class_name, "kafka.tools.") ||
            g_str_has_prefix(class_name, "org.apache.kafka.tools.consumer."));
}

bool printer_choose_formatter(Printer *printer, const char *class_name, GError **error)
{
    if (!class_name || names_formatter(class_name, "DefaultMessageFormatter"))
        return true;
    printer->prints_timestamp = printer->prints_partition = printer->prints_offset = false;
    printer->prints_headers = printer->prints_key = printer->prints_value = false;
    printer->formatter = internal_formatter_find(class_name);
    return printer->formatter || names_formatter(class_name, "NoOpMessageFormatter") ||
           fail(error, ERROR_CONFIG,
                CAUSE("--formatter cannot be %s, since this program loads no Java classes", class_name),
                REMEDY("Shape the output with --property, or see --help for the formatters that are built in."));
}

void printer_clear(Printer *printer)
{
    g_free(printer->column_separator);
    g_free(printer->line_separator);
    g_free(printer->headers_separator);
    g_free(printer->null_literal);
}

static bool get_header(const rd_kafka_message_t *record, size_t index, const char **name, Bytes *value)
{
    rd_kafka_headers_t *headers;
    const void *data;
    if (rd_kafka_message_headers(record, &headers) ||
        rd_kafka_header_get_all(headers, index, name, &data, &value->size))
        return false;
    value->data = data;
    return true;
}

static bool suits(const Deserializer *deserializer, Bytes field)
{
    return deserializer->size == 0 || !field.data || field.size == deserializer->size;
}

static bool is_printable(const Printer *printer, const rd_kafka_message_t *record)
{
    const char *name;
    Bytes value;
    for (size_t i = 0; printer->prints_headers && get_header(record, i, &name, &value); i++)
        if (!suits(printer->header, value))
            return false;
    return (!printer->prints_key || suits(printer->key, (Bytes){record->key, record->key_len})) &&
           (!printer->prints_value || suits(printer->value, (Bytes){record->payload, record->len}));
}

static void print_field(const Printer *printer, const Deserializer *deserializer, Bytes field)
{
    if (!field.data)
        fputs_unlocked(printer->null_literal, stdout);
    else
        deserializer->print(field);
}

static void print_timestamp(const rd_kafka_message_t *record)
{
    rd_kafka_timestamp_type_t type;
    int64_t timestamp = rd_kafka_message_timestamp(record, &type);
    if (type == RD_KAFKA_TIMESTAMP_NOT_AVAILABLE)
        fputs("NO_TIMESTAMP", stdout);
    else
        printf("%s:%" PRId64, type == RD_KAFKA_TIMESTAMP_CREATE_TIME ? "CreateTime" : "LogAppendTime", timestamp);
}

static void print_headers(const Printer *printer, const rd_kafka_message_t *record)
{
    const char *name;
    Bytes value;
    size_t count = 0;
    for (; get_header(record, count, &name, &value); count++) {
        printf("%s%s:", count ? printer->headers_separator : "", name);
        print_field(printer, printer->header, value);
    }
    if (count == 0)
        fputs("NO_HEADERS", stdout);
}

/* True if the column is wanted, after any separator that it needs. */
static bool start_column(const Printer *printer, bool is_wanted, int *columns)
{
    if (is_wanted && (*columns)++ > 0)
        fputs_unlocked(printer->column_separator, stdout);
    return is_wanted;
}

static bool print_internal(const InternalFormatter *formatter, const rd_kafka_message_t *record, GError **error)
{
    g_autoptr(GError) fault = NULL;
    return internal_formatter_print(formatter, (Bytes){record->key, record->key_len},
                                    (Bytes){record->payload, record->len}, &fault) ||
           fail(error, ERROR_MALFORMED,
                CAUSE("The record at offset %" PRId64 " of %s-%d does not suit the formatter. %s", record->offset,
                      rd_kafka_topic_name(record->rkt), record->partition, fault->message),
                NO_REMEDY);
}

bool printer_print(const Printer *printer, const rd_kafka_message_t *record, GError **error)
{
    if (printer->formatter)
        return print_internal(printer->formatter, record, error);
    if (!is_printable(printer, record))
        return fail(error, ERROR_MALFORMED,
                    CAUSE("The record at offset %" PRId64 " of %s-%d has the wrong size for its deserializer",
                          record->offset, rd_kafka_topic_name(record->rkt), record->partition),
                    NO_REMEDY);
    int columns = 0;
    if (start_column(printer, printer->prints_timestamp, &columns))
        print_timestamp(record);
    if (start_column(printer, printer->prints_partition, &columns))
        printf("Partition:%d", record->partition);
    if (start_column(printer, printer->prints_offset, &columns))
        printf("Offset:%" PRId64, record->offset);
    if (start_column(printer, printer->prints_headers, &columns))
        print_headers(printer, record);
    if (start_column(printer, printer->prints_key, &columns))
        print_field(printer, printer->key, (Bytes){record->key, record->key_len});
    if (start_column(printer, printer->prints_value, &columns))
        print_field(printer, printer->value, (Bytes){record->payload, record->len});
    if (columns > 0)
        fputs_unlocked(printer->line_separator, stdout);
    return true;
}
