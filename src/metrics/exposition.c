#include "metrics/exposition.h"

void exposition_family(Exposition *out, MetricType type, const char *name, const char *help)
{
    static const char *const type_names[] = {"counter", "gauge", "summary", "untyped"};
    out->name = name;
    out->series_count = 0;
    g_string_append_printf(out->text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type_names[type]);
}

static void write_series(Exposition *out, const char *suffix, const char *labels, double value)
{
    if (out->series_count++ >= MAX_SERIES_OF_A_FAMILY)
        out->left_out++;
    else if (*labels)
        g_string_append_printf(out->text, "%s%s{%s} %.16g\n", out->name, suffix, labels, value);
    else
        g_string_append_printf(out->text, "%s%s %.16g\n", out->name, suffix, value);
}

void exposition_sample(Exposition *out, const char *labels, double value)
{
    write_series(out, "", labels, value);
}

void exposition_durations(Exposition *out, const char *labels, const Histogram *histogram)
{
    static const char *const quantiles[] = {"0.50", "0.75", "0.95", "0.98", "0.99", "0.999"};
    for (size_t i = 0; i < G_N_ELEMENTS(quantiles); i++)
        exposition_sample(out, exposition_label(out, labels, "quantile", str_of(quantiles[i])),
                          histogram_quantile_us(histogram, g_ascii_strtod(quantiles[i], NULL)) / 1000);
    write_series(out, "_sum", labels, (double)histogram->sum_us / 1000);
    write_series(out, "_count", labels, (double)histogram_count(histogram));
}

void exposition_single(Exposition *out, MetricType type, const char *name, const char *help, double value)
{
    exposition_family(out, type, name, help);
    exposition_sample(out, "", value);
}

const char *exposition_label(const Exposition *out, const char *labels, const char *name, Str value)
{
    g_autofree char *shown = str_printable(value, MAX_LABEL_BYTES);
    g_autoptr(GString) text = g_string_new(shown);
    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "\"", "\\\"", 0);
    if (!str_equal(str_of(shown), value)) {
        g_autofree char *digest =
            g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)value.data, value.size);
        g_string_append_printf(text, "~%.16s", digest);
    }
    return arena_printf(out->arena, "%s%s%s=\"%s\"", labels, *labels ? "," : "", name, text->str).data;
}

const char *exposition_number_label(const Exposition *out, const char *labels, const char *name, int32_t value)
{
    return arena_printf(out->arena, "%s%s%s=\"%d\"", labels, *labels ? "," : "", name, value).data;
}
