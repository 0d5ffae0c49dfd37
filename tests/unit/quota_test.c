#include "base/bytes.h"
#include "quota/quotas.h"
#include "unit.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Quotas, quotas_free)

static Quotas *new_quotas(void)
{
    return quotas_new(&(QuotaOptions){{11, 1}, {11, 1}, INT64_MAX, INT64_MAX});
}

/* NULL removes the quota. */
static void set(Quotas *quotas, const char *type, const char *name, QuotaKind kind, const char *value)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Properties) config = properties_new();
    if (value)
        properties_set(config, quota_key(kind)->name, value);
    StoredEntity stored = {.znode = {type, name}, .config = config};
    ck_assert(quota_entity_of_znode(&arena, stored.znode, &stored.entity));
    quotas_set(quotas, &stored);
}

static QuotaClient client(const char *user, const char *id, int64_t now_ms)
{
    return (QuotaClient){str_of(user), str_of(id), now_ms};
}

TEST(quota, clients_that_obey_their_pauses_get_the_rate_between_them)
{
    g_autoptr(Quotas) quotas = new_quotas();
    set(quotas, "users", "alice", QUOTA_PRODUCE, "1000000");
    const char *ids[] = {"a", "b", "c"};
    int64_t resumes_ms[3] = {0}, bytes = 0;
    for (int64_t now_ms = 0; now_ms < 100000; now_ms++) {
        for (size_t i = 0; i < 3; i++) {
            if (resumes_ms[i] > now_ms)
                continue;
            resumes_ms[i] = now_ms + quotas_charge(quotas, QUOTA_PRODUCE, client("alice", ids[i], now_ms), 16000);
            bytes += 16000;
        }
    }
    ck_assert_int_ge(bytes, 101000000);
    ck_assert_int_le(bytes, 101000000 + 3 * 16000);
    ck_assert_int_eq(quotas_charge(quotas, QUOTA_PRODUCE, client("bob", "a", 100000), 1e12), 0);
    ck_assert_int_eq(quotas_charge(quotas, QUOTA_FETCH, client("alice", "a", 100000), 1e12), 0);
}

TEST(quota, ten_windows_can_be_saved_and_no_more)
{
    g_autoptr(Quotas) quotas = new_quotas();
    set(quotas, "clients", "app", QUOTA_FETCH, "100");
    ck_assert_int_eq(quotas_charge(quotas, QUOTA_FETCH, client("", "app", 0), 100), 0);
    ck_assert_int_eq(quotas_charge(quotas, QUOTA_FETCH, client("", "app", 3600000), 1000), 0);
    ck_assert_int_eq(quotas_charge(quotas, QUOTA_FETCH, client("", "app", 3600000), 50), 501);
}

TEST(quota, each_level_gives_way_to_the_next)
{
    static const ZkEntity ladder[] = {
        {"users", "u/clients/c"},
        {"users", "u/clients/<default>"},
        {"users", "u"},
        {"users", "<default>/clients/c"},
        {"users", "<default>/clients/<default>"},
        {"users", "<default>"},
        {"clients", "c"},
        {"clients", "<default>"},
    };
    g_autoptr(Quotas) quotas = new_quotas();
    for (size_t i = 0; i < G_N_ELEMENTS(ladder); i++)
        set(quotas, ladder[i].type, ladder[i].name, QUOTA_FETCH, (char[]){(char)('1' + i), '\0'});
    ck_assert_double_eq(quotas_per_window(quotas, QUOTA_FETCH, client("u", NULL, 0)), 3);
    ck_assert_double_eq(quotas_per_window(quotas, QUOTA_FETCH, client("<default>", "x", 0)), 5);
    for (size_t i = 0; i < G_N_ELEMENTS(ladder); i++) {
        ck_assert_double_eq(quotas_per_window(quotas, QUOTA_FETCH, client("u", "c", 0)), (double)i + 1);
        set(quotas, ladder[i].type, ladder[i].name, QUOTA_FETCH, NULL);
    }
    ck_assert(!quotas_in_force(quotas, QUOTA_FETCH));
}

TEST(quota, a_rate_of_no_bytes_lifts_the_default)
{
    g_autoptr(Quotas) quotas = new_quotas();
    set(quotas, "clients", "<default>", QUOTA_PRODUCE, "1");
    set(quotas, "clients", "app", QUOTA_PRODUCE, "0");
    ck_assert_int_eq(quotas_charge(quotas, QUOTA_PRODUCE, client("", "app", 0), 1e9), 0);
}

TEST(quota, a_pause_for_request_time_is_short_and_its_debt_is_bounded)
{
    g_autoptr(Quotas) quotas = new_quotas();
    set(quotas, "clients", "app", QUOTA_REQUEST_TIME, "50");
    ck_assert_int_eq(quotas_charge(quotas, QUOTA_REQUEST_TIME, client("", "app", 0), 0.625), 251);
    ck_assert_int_eq(quotas_charge(quotas, QUOTA_REQUEST_TIME, client("", "app", 0), 3600), 1000);
    ck_assert_int_eq(quotas_charge(quotas, QUOTA_REQUEST_TIME, client("", "app", 10000), 0), 0);
}

TEST(quota, a_flood_of_names_pushes_out_only_the_meters_that_are_not_in_use)
{
    MeterTable *table = meter_table_new(64 * KIB);
    meter_table_get(table, STR("idle"), 0)->is_running = true;
    meter_table_get(table, STR("busy"), 0)->is_running = true;
    for (int i = 0; i < 10000; i++) {
        meter_table_get(table, (Str){(const char *)&i, sizeof i}, 0);
        ck_assert(meter_table_get(table, STR("busy"), 0)->is_running);
    }
    ck_assert(!meter_table_get(table, STR("idle"), 0)->is_running);

    static const char long_names[2][32 * KIB] = {"a", "b"};
    meter_table_get(table, (Str){long_names[0], sizeof long_names[0]}, 0)->is_running = true;
    meter_table_get(table, (Str){long_names[1], sizeof long_names[1]}, 0);
    ck_assert(!meter_table_get(table, (Str){long_names[0], sizeof long_names[0]}, 0)->is_running);
    meter_table_free(table);
}

TEST(quota, an_idle_meter_is_forgotten_unless_it_was_ever_in_debt)
{
    MeterTable *table = meter_table_new(MIB);
    Rate rate = {100, 10, 1};
    meter_charge(meter_table_get(table, STR("modest"), 0), rate, 100, 0);
    meter_charge(meter_table_get(table, STR("bursty"), 0), rate, 101, 0);
    meter_charge(meter_table_get(table, STR("recent"), 1), rate, 100, 1);

    meter_table_get(table, STR("newcomer"), 60000);
    ck_assert(meter_table_get(table, STR("recent"), 60000)->is_running);
    ck_assert(meter_table_get(table, STR("bursty"), 60000)->is_running);
    ck_assert(!meter_table_get(table, STR("modest"), 60000)->is_running);
    meter_table_free(table);
}

TEST(quota, the_meters_of_ever_new_client_ids_are_not_all_kept)
{
    g_autoptr(Quotas) quotas = new_quotas();
    set(quotas, "clients", "<default>", QUOTA_PRODUCE, "1");
    ck_assert_int_gt(quotas_charge(quotas, QUOTA_PRODUCE, client("", "first", 0), 1000), 0);
    for (int i = 0; i < 600; i++) {
        g_autofree char *id = g_strdup_printf("%30000d", i);
        quotas_charge(quotas, QUOTA_PRODUCE, client("", id, 0), 1);
    }
    ck_assert_int_eq(quotas_charge(quotas, QUOTA_PRODUCE, client("", "first", 0), 1), 0);
}

TEST(quota, an_ipv6_address_is_stored_as_kafka_can_resolve_it)
{
    g_auto(Arena) arena = {0};
    ZkEntity znode = quota_entity_znode(&arena, &(QuotaEntity){.address = entity_name_of(STR("fe80::1"))});
    ck_assert_str_eq(znode.name, "fe80::1");
}
