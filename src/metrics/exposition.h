/* exposition.h - writes Prometheus's text format, one family of series after another.
 *
 * Ownership  Borrows the text and the arena.
 * Threads    One.
 */
#pragma once

#include "base/arena.h"
#include "metrics/histogram.h"

enum { MAX_SERIES_OF_A_FAMILY = 50000, MAX_LABEL_BYTES = 255 };

typedef struct {
    GString *text;
    Arena *arena;
    size_t left_out; /* series, in all families so far */

    /* Of the present family. */
    const char *name;
    size_t series_count;
} Exposition;

/* A gauge whose name ends in _count or _sum must be untyped. */
typedef enum { METRIC_COUNTER, METRIC_GAUGE, METRIC_SUMMARY, METRIC_UNTYPED } MetricType;

void exposition_family(Exposition *out, MetricType type, const char *name, const char *help);

/* `labels` is "" or comes from exposition_label(). */
void exposition_sample(Exposition *out, const char *labels, double value);
/* For a summary: in milliseconds, with the quantiles that Kafka has. */
void exposition_durations(Exposition *out, const char *labels, const Histogram *histogram);

/* A family of one series. */
void exposition_single(Exposition *out, MetricType type, const char *name, const char *help, double value);

/* Returns `labels` with one more. A value that str_printable() has to change gets a digest of the original
 * after a "~", so that no two series are the same. */
const char *exposition_label(const Exposition *out, const char *labels, const char *name, Str value);
const char *exposition_number_label(const Exposition *out, const char *labels, const char *name, int32_t value);
