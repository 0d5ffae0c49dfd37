#include "quota/quotas.h"

#include <math.h>
#include <stdatomic.h>

#include "base/lock.h"
#include "base/logging.h"

#define MAX_METER_BYTES (16 * MIB)

static const struct {
    NameKind user, client;
} precedence[] = {
    {NAME_GIVEN, NAME_GIVEN},     {NAME_GIVEN, NAME_DEFAULT},  {NAME_GIVEN, NAME_ABSENT}, {NAME_DEFAULT, NAME_GIVEN},
    {NAME_DEFAULT, NAME_DEFAULT}, {NAME_DEFAULT, NAME_ABSENT}, {NAME_ABSENT, NAME_GIVEN}, {NAME_ABSENT, NAME_DEFAULT},
};

typedef struct {
    Str name; /* first, since it is the key */
    double value;
} Rule;

struct Quotas {
    QuotaOptions options;
    double from_file[CLIENT_QUOTA_KINDS]; /* 0 for none */
    atomic_bool is_in_force[CLIENT_QUOTA_KINDS];

    Mutex lock;
    GHashTable *rules[CLIENT_QUOTA_KINDS][G_N_ELEMENTS(precedence)]; /* each NULL while it is empty */
    MeterTable *meters;
    GString *name; /* of the rule or meter being looked up */
};

static void note_rules(Quotas *quotas)
{
    bool has_any = false;
    for (QuotaKind kind = 0; kind < (QuotaKind)CLIENT_QUOTA_KINDS; kind++) {
        bool is_in_force = quotas->from_file[kind] > 0;
        for (size_t level = 0; level < G_N_ELEMENTS(precedence); level++)
            is_in_force |= quotas->rules[kind][level] != NULL;
        quotas->is_in_force[kind] = is_in_force;
        has_any |= is_in_force;
    }
    if (!has_any)
        meter_table_clear(quotas->meters);
}

Quotas *quotas_new(const QuotaOptions *options)
{
    Quotas *quotas = g_new(Quotas, 1);
    *quotas = (Quotas){
        .options = *options,
        .from_file = {[QUOTA_PRODUCE] = options->produce_default == INT64_MAX ? 0 : (double)options->produce_default,
                      [QUOTA_FETCH] = options->fetch_default == INT64_MAX ? 0 : (double)options->fetch_default},
        .lock = MUTEX_INIT(LOCK_LEAF),
        .meters = meter_table_new(MAX_METER_BYTES),
        .name = g_string_new(NULL),
    };
    note_rules(quotas);
    return quotas;
}

void quotas_free(Quotas *quotas)
{
    for (size_t kind = 0; kind < CLIENT_QUOTA_KINDS; kind++)
        for (size_t level = 0; level < G_N_ELEMENTS(precedence); level++)
            g_clear_pointer(&quotas->rules[kind][level], g_hash_table_unref);
    meter_table_free(quotas->meters);
    g_string_free(quotas->name, true);
    g_free(quotas);
}

bool quotas_in_force(const Quotas *quotas, QuotaKind kind)
{
    return atomic_load_explicit(&quotas->is_in_force[kind], memory_order_relaxed);
}

/* Valid until the next call. The user's length keeps any two pairs of names apart. */
static Str name_of(Quotas *quotas, QuotaKind kind, Str user, Str client_id)
{
    const uint32_t head[] = {kind, (uint32_t)user.size};
    g_string_truncate(quotas->name, 0);
    g_string_append_len(quotas->name, (const char *)head, sizeof head);
    g_string_append_len(quotas->name, user.data, (gssize)user.size);
    g_string_append_len(quotas->name, client_id.data, (gssize)client_id.size);
    return (Str){quotas->name->str, quotas->name->len};
}

static void free_rule(void *rule)
{
    str_free(&((Rule *)rule)->name);
    g_free(rule);
}

static void put_rule(GHashTable **rules, Str name, double value)
{
    *rules = *rules ?: g_hash_table_new_full(str_key_hash, str_key_equal, free_rule, NULL);
    g_hash_table_add(*rules, g_memdup2(&(Rule){str_copy(name), value}, sizeof(Rule)));
}

static void remove_rule(GHashTable **rules, Str name)
{
    if (*rules && g_hash_table_remove(*rules, &name) && g_hash_table_size(*rules) == 0)
        g_clear_pointer(rules, g_hash_table_unref);
}

static bool counts_bytes(QuotaKind kind)
{
    return kind == QUOTA_PRODUCE || kind == QUOTA_FETCH;
}

/* Kafka accepts a rate of 0 bytes, and by an overflow then holds nobody back. Clusters may rely on that. */
static bool is_unlimited(QuotaKind kind, double value)
{
    return value < 0 || (value == 0 && counts_bytes(kind));
}

void quotas_set(Quotas *quotas, const StoredEntity *stored)
{
    const QuotaEntity *entity = &stored->entity;
    size_t level = 0;
    while (precedence[level].user != entity->user.kind || precedence[level].client != entity->client.kind)
        level++;

    for (QuotaKind kind = 0; kind < (QuotaKind)CLIENT_QUOTA_KINDS; kind++) {
        double value;
        bool is_set = quota_read(stored, kind, &value);
        if (is_set && is_unlimited(kind, value))
            LOG_LIMITED(LEVEL_WARN, "%s is %g for %s/%s, which means no limit, as it does in Apache Kafka",
                        quota_key(kind)->name, value, stored->znode.type, stored->znode.name);

        LOCK_SCOPE(&quotas->lock);
        Str name = name_of(quotas, kind, entity->user.text, entity->client.text);
        if (is_set)
            put_rule(&quotas->rules[kind][level], name, value);
        else
            remove_rule(&quotas->rules[kind][level], name);
        note_rules(quotas);
    }
}

/* Returns the quota, and blanks the name that its meter does not go by. False if the client has no limit. */
static bool find_quota(Quotas *quotas, QuotaKind kind, QuotaClient *client, double *value)
{
    for (size_t level = 0; level < G_N_ELEMENTS(precedence); level++) {
        NameKind user = precedence[level].user, id = precedence[level].client;
        /* As in Kafka, a client with no id is not covered even by the default client id. */
        if (!quotas->rules[kind][level] || (id && client->client_id.size == 0))
            continue;
        Str name = name_of(quotas, kind, user == NAME_GIVEN ? client->user : (Str){0},
                           id == NAME_GIVEN ? client->client_id : (Str){0});
        const Rule *rule = g_hash_table_lookup(quotas->rules[kind][level], &name);
        if (!rule)
            continue;
        client->user = user ? client->user : (Str){0};
        client->client_id = id ? client->client_id : (Str){0};
        *value = rule->value;
        return !is_unlimited(kind, rule->value);
    }
    client->user = (Str){0};
    *value = quotas->from_file[kind];
    return *value > 0;
}

static Rate rate_of(const Quotas *quotas, QuotaKind kind, double value)
{
    if (kind == QUOTA_MUTATIONS) {
        double seconds = (double)quotas->options.mutation_windows.count * quotas->options.mutation_windows.seconds;
        return (Rate){value, seconds, seconds};
    }
    Rate rate = rate_over_windows(kind == QUOTA_REQUEST_TIME ? value / 100 : value, quotas->options.windows);
    /* A burst must be saved up first, or a client's first ten seconds would run at twice its quota. */
    rate.initial_seconds = quotas->options.windows.seconds;
    return rate;
}

static bool charge(Quotas *quotas, QuotaKind kind, QuotaClient client, double amount, bool refuses_debtors,
                   int32_t *pause_ms)
{
    *pause_ms = 0;
    LOCK_SCOPE(&quotas->lock);
    double value;
    if (!find_quota(quotas, kind, &client, &value))
        return true;
    Rate rate = rate_of(quotas, kind, value);
    Meter *meter = meter_table_get(quotas->meters, name_of(quotas, kind, client.user, client.client_id), client.now_ms);
    /* Another thread may have read the clock later, and got here first. */
    int64_t now_ms = MAX(client.now_ms, meter->updated_ms);
    bool is_refused = refuses_debtors && meter_charge(meter, rate, 0, now_ms) > 0;
    *pause_ms = meter_charge(meter, rate, is_refused ? 0 : amount, now_ms);

    if (kind == QUOTA_REQUEST_TIME) {
        /* This pause holds up heartbeats too, so it is short, and a debt that it cannot work off does not pile up. */
        meter->credit = MAX(meter->credit, -rate.per_second * rate.burst_seconds);
        *pause_ms = (int32_t)MIN(*pause_ms, (int64_t)quotas->options.windows.seconds * 1000);
    } else if (value == 0) {
        *pause_ms = (int32_t)MIN(*pause_ms, (int64_t)quotas->options.mutation_windows.seconds * 1000);
    }
    return !is_refused;
}

int32_t quotas_charge(Quotas *quotas, QuotaKind kind, QuotaClient client, double amount)
{
    int32_t pause_ms;
    charge(quotas, kind, client, amount, false, &pause_ms);
    return pause_ms;
}

bool quotas_try_charge(Quotas *quotas, QuotaKind kind, QuotaClient client, double amount, int32_t *pause_ms)
{
    return charge(quotas, kind, client, amount, true, pause_ms);
}

double quotas_per_window(Quotas *quotas, QuotaKind kind, QuotaClient client)
{
    LOCK_SCOPE(&quotas->lock);
    double value;
    return find_quota(quotas, kind, &client, &value) ? value * quotas->options.windows.seconds : INFINITY;
}
