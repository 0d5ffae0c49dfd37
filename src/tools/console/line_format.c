#include "tools/console/line_format.h"

#include <inttypes.h>

#include "base/error.h"

static bool check_distinct(const char *name, const char *value, const char *other_name, const char *other,
                           GError **error)
{
    return g_strcmp0(value, other) != 0 ||
           fail(error, ERROR_CONFIG, CAUSE("%s and %s may not be equal", name, other_name), REMEDY("Change one."));
}

bool line_format_init(LineFormat *format, Properties *properties, GError **error)
{
    *format = (LineFormat){
        .has_key = settings_take_switch(properties, "parse.key", false),
        .has_headers = settings_take_switch(properties, "parse.headers", false),
        .ignores_errors = settings_take_switch(properties, "ignore.error", false),
        .key_separator = settings_take_text(properties, "key.separator", "\t"),
        .headers_delimiter = settings_take_text(properties, "headers.delimiter", "\t"),
        .header_key_separator = settings_take_text(properties, "headers.key.separator", ":"),
        .null_marker = settings_take_text(properties, "null.marker", NULL),
    };
    g_autofree char *pattern = settings_take_text(properties, "headers.separator", ",");
    settings_warn_of_unread(properties);

    const char *names[] = {"null.marker", "headers.delimiter", "headers.separator", "headers.key.separator"};
    const char *values[] = {format->null_marker, format->headers_delimiter, pattern, format->header_key_separator};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        for (size_t j = i + 1; j < G_N_ELEMENTS(names); j++)
            if (!check_distinct(names[i], values[i], names[j], values[j], error))
                return false;
    return check_distinct("null.marker", format->null_marker, "key.separator", format->key_separator, error) &&
           (format->headers_separator = g_regex_new(pattern, G_REGEX_RAW, 0, error));
}

void line_format_clear(LineFormat *format)
{
    g_free(format->key_separator);
    g_free(format->headers_delimiter);
    g_free(format->header_key_separator);
    g_free(format->null_marker);
    g_clear_pointer(&format->headers_separator, g_regex_unref);
}

/* Takes what comes before `separator` off `rest`. The null string if there is no separator. */
static Str cut(Str *rest, const char *separator)
{
    const char *found = memmem(rest->data, rest->size, separator, strlen(separator));
    if (!found)
        return (Str){0};
    Str before = {rest->data, (size_t)(found - rest->data)};
    *rest = (Str){found + strlen(separator), rest->size - before.size - strlen(separator)};
    return before;
}

static Str unless_null_marker(const LineFormat *format, Str text)
{
    return format->null_marker && str_equal(text, str_of(format->null_marker)) ? (Str){0} : text;
}

static bool add_header(const LineFormat *format, Str pair, int64_t line_number, rd_kafka_headers_t *headers,
                       GError **error)
{
    Str value = pair, key = cut(&value, format->header_key_separator);
    if (!key.data && !format->ignores_errors)
        return fail(
            error, ERROR_MALFORMED,
            CAUSE("No header key separator found in pair '%.*s' on line number %" PRId64, STR_ARGS(pair), line_number),
            NO_REMEDY);
    if (key.data && !unless_null_marker(format, key).data)
        return fail(
            error, ERROR_MALFORMED,
            CAUSE("Header keys should not be equal to the null marker '%s' as they can't be null", format->null_marker),
            NO_REMEDY);
    value = key.data ? unless_null_marker(format, value) : (Str){0};
    key = key.data ? key : pair;
    rd_kafka_header_add(headers, key.data, (ssize_t)key.size, value.data, (ssize_t)value.size);
    return true;
}

static rd_kafka_headers_t *parse_headers(const LineFormat *format, Str text, int64_t line_number, GError **error)
{
    g_auto(GStrv) pairs = g_regex_split_full(format->headers_separator, text.data, (gssize)text.size, 0, 0, 0, error);
    if (!pairs)
        return NULL;
    rd_kafka_headers_t *headers = rd_kafka_headers_new(g_strv_length(pairs));
    for (char **pair = pairs; *pair && (**pair || pair[1]); pair++) {
        if (!add_header(format, str_of(*pair), line_number, headers, error)) {
            rd_kafka_headers_destroy(headers);
            return NULL;
        }
    }
    return headers;
}

static bool refuse_line(const char *missing, Str line, int64_t line_number, GError **error)
{
    return fail(error, ERROR_MALFORMED,
                CAUSE("No %s found on line number %" PRId64 ": '%.*s'", missing, line_number, STR_ARGS(line)),
                REMEDY("The lines before it were sent. To send such lines too, add --property ignore.error=true."));
}

bool line_format_parse(const LineFormat *format, Str line, int64_t line_number, ParsedLine *parsed, GError **error)
{
    Str rest = line, headers = {0}, key = {0};
    if (format->has_headers && !(headers = cut(&rest, format->headers_delimiter)).data && !format->ignores_errors)
        return refuse_line("headers delimiter", line, line_number, error);
    if (format->has_key && !(key = cut(&rest, format->key_separator)).data && !format->ignores_errors)
        return refuse_line("key separator", line, line_number, error);
    *parsed = (ParsedLine){unless_null_marker(format, key), unless_null_marker(format, rest)};
    return !unless_null_marker(format, headers).data ||
           (parsed->headers = parse_headers(format, headers, line_number, error));
}
