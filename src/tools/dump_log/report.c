#include "tools/dump_log/report.h"

#include <inttypes.h>
#include <stdio.h>

#include "tools/json_output.h"

void report_begin_row(Report *report, const char *type, const char *indent)
{
    report->separator = indent;
    if (report->is_json)
        report->row = json_pack("{ss}", "type", type);
}

void report_end_row(Report *report)
{
    if (!report->is_json) {
        putchar('\n');
        return;
    }
    fputs(report->has_rows ? ",\n  " : "[\n  ", stdout);
    json_dumpf(report->row, stdout, 0);
    g_clear_pointer(&report->row, json_decref);
    report->has_rows = true;
}

static void add_member(Report *report, const char *label, json_t *value)
{
    g_autoptr(GString) key = g_string_new(NULL);
    for (const char *at = label; *at; at++) {
        if (g_ascii_isupper(*at))
            g_string_append_c(key, '_');
        g_string_append_c(key, g_ascii_tolower(*at));
    }
    json_object_set_new(report->row, key->str, value);
}

static void print_label(Report *report, const char *label)
{
    printf("%s%s: ", report->separator, label);
    report->separator = " ";
}

void report_number(Report *report, const char *label, int64_t number)
{
    if (report->is_json) {
        add_member(report, label, json_integer(number));
        return;
    }
    print_label(report, label);
    printf("%" PRId64, number);
}

void report_optional(Report *report, const char *label, int64_t number)
{
    if (report->is_json) {
        add_member(report, label, json_of_count(number));
        return;
    }
    print_label(report, label);
    if (number < 0)
        fputs("OptionalLong.empty", stdout);
    else
        printf("OptionalLong[%" PRId64 "]", number);
}

void report_flag(Report *report, const char *label, bool flag)
{
    report_value(report, label, json_boolean(flag));
}

void report_text(Report *report, const char *label, Str text)
{
    report_value(report, label, json_of_text(text));
}

void report_value(Report *report, const char *label, json_t *value)
{
    if (report->is_json) {
        add_member(report, label, value);
        return;
    }
    print_label(report, label);
    if (json_is_string(value))
        fwrite(json_string_value(value), 1, json_string_length(value), stdout);
    else
        json_dumpf(value, stdout, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}

void report_note(Report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    report_begin_row(report, "note", "");
    if (report->is_json)
        report_text(report, "text", str_of(text));
    else
        fputs(text, stdout);
    report_end_row(report);
}

void report_finish(const Report *report)
{
    if (report->is_json)
        puts(report->has_rows ? "\n]" : "[]");
}
