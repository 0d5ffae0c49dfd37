/* report.h - what kafka-dump-log prints: rows of "label: value" fields, or the same as the objects of one JSON array.
 *
 * The array is printed as it grows, since a log may be larger than memory. Its keys are the labels in snake_case.
 */
#pragma once

#include <jansson.h>

#include "base/arena.h"

typedef struct {
    bool is_json;

    /* The rest is private. */
    json_t *row;
    const char *separator; /* before the next field */
    bool has_rows;
} Report;

/* `type` is for JSON, and `indent` goes before the first field of text. */
void report_begin_row(Report *report, const char *type, const char *indent);
void report_end_row(Report *report);

void report_number(Report *report, const char *label, int64_t number);
/* A negative number is absent. */
void report_optional(Report *report, const char *label, int64_t number);
void report_flag(Report *report, const char *label, bool flag);
/* Bytes that are not UTF-8 become U+FFFD. */
void report_text(Report *report, const char *label, Str text);
/* Takes the reference. A string is shown as text, and anything else as compact JSON. */
void report_value(Report *report, const char *label, json_t *value);

/* A row that is a sentence. */
void report_note(Report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

void report_finish(const Report *report);
