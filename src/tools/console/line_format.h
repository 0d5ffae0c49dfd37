/* line_format.h - how the console producer splits a line into headers, key and value. */
#pragma once

#include "tools/console/settings.h"

typedef struct {
    bool has_key, has_headers, ignores_errors;
    char *key_separator, *headers_delimiter, *header_key_separator, *null_marker;
    GRegex *headers_separator;
} LineFormat;

typedef struct {
    Str key, value;              /* in the line, or null */
    rd_kafka_headers_t *headers; /* the caller's, or NULL */
} ParsedLine;

/* Consumes `properties`' entries. */
bool line_format_init(LineFormat *format, Properties *properties, GError **error);
void line_format_clear(LineFormat *format);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LineFormat, line_format_clear)

bool line_format_parse(const LineFormat *format, Str line, int64_t line_number, ParsedLine *parsed, GError **error);
