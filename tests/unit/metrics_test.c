#include "metrics/exposition.h"
#include "metrics/traffic.h"
#include "tests/unit/unit.h"

TEST(metrics, a_quantile_is_within_a_sixteenth_of_any_duration)
{
    for (int64_t duration_us = 0; duration_us < 3600000000; duration_us += duration_us / 7 + 1) {
        g_autofree Histogram *histogram = g_new0(Histogram, 1);
        histogram_record(histogram, duration_us);
        ck_assert_double_eq_tol(histogram_quantile_us(histogram, 0.5), duration_us, duration_us / 16.0 + 0.01);
    }
}

TEST(metrics, quantiles_forget_after_two_agings_and_counts_do_not)
{
    g_autofree Histogram *histogram = g_new0(Histogram, 1);
    for (int i = 0; i < 99; i++)
        histogram_record(histogram, 10);
    histogram_record(histogram, INT64_MAX);
    ck_assert_double_eq(histogram_quantile_us(histogram, 0.99), 10);
    ck_assert_double_gt(histogram_quantile_us(histogram, 0.999), 3600e6);

    histogram_age(histogram);
    histogram_record(histogram, 3);
    ck_assert_double_eq(histogram_quantile_us(histogram, 0.5), 10);
    histogram_age(histogram);
    ck_assert_double_eq(histogram_quantile_us(histogram, 0.999), 3);
    ck_assert_uint_eq(histogram_count(histogram), 101);
}

TEST(metrics, the_total_keeps_the_traffic_of_a_topic_that_has_gone)
{
    g_auto(Arena) arena = {0};
    Traffic *traffic = traffic_new();
    TopicTraffic *first = traffic_hold_topic(traffic, STR("orders")),
                 *second = traffic_hold_topic(traffic, STR("orders"));
    traffic_count(first, TRAFFIC_BYTES_IN, 5);
    traffic_count(second, TRAFFIC_BYTES_IN, 7);
    traffic_release_topic(traffic, first);
    ck_assert_uint_eq(traffic_report(traffic, &arena).topics.items[0].counts[TRAFFIC_BYTES_IN], 12);

    traffic_release_topic(traffic, second);
    TrafficReport report = traffic_report(traffic, &arena);
    ck_assert_uint_eq(report.topics.count, 0);
    ck_assert_uint_eq(report.total.counts[TRAFFIC_BYTES_IN], 12);
    traffic_free(traffic);
}

TEST(metrics, names_that_must_be_mended_stay_apart)
{
    g_auto(Arena) arena = {0};
    Exposition out = {.arena = &arena};
    ck_assert_str_eq(exposition_label(&out, "a=\"1\"", "group", STR("say \"\\\"")),
                     "a=\"1\",group=\"say \\\"\\\\\\\"\"");
    g_autofree char *longer = g_strnfill(MAX_LABEL_BYTES + 2, 'x');
    const Str names[] = {STR("a\n"), STR("a\xff"), STR("a\0"), STR("a\ufffd"), str_of(longer), str_of(longer + 1)};
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *label = exposition_label(&out, "", "group", names[i]);
        ck_assert(g_utf8_validate(label, -1, NULL) && !strchr(label, '\n') && strlen(label) < 300);
        ck_assert(g_hash_table_add(labels, (char *)label));
    }
}

TEST(metrics, a_family_ends_at_its_limit_and_the_rest_are_counted)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Exposition out = {text};
    exposition_family(&out, METRIC_GAUGE, "m", "");
    size_t heading = text->len;
    for (int i = 0; i < MAX_SERIES_OF_A_FAMILY + 3; i++)
        exposition_sample(&out, "", 1);
    ck_assert_uint_eq(text->len - heading, MAX_SERIES_OF_A_FAMILY * strlen("m 1\n"));
    ck_assert_uint_eq(out.left_out, 3);
}
