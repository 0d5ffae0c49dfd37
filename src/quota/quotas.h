/* quotas.h - the quotas of users and client ids on this broker, and what each client has used of them.
 *
 * For each kind, the first of these that has a quota applies. Those who match the same names share one meter.
 *
 *     user and client id    user and default client id    user
 *     default user and client id    default user and default client id    default user
 *     client id    default client id    the broker's file
 *
 * Threads  Any. Its lock is a LOCK_LEAF, which quotas_in_force() does not take.
 */
#pragma once

#include "base/meter.h"
#include "quota/keys.h"

typedef struct Quotas Quotas;

typedef struct {
    RateWindows windows, mutation_windows;
    int64_t produce_default, fetch_default; /* for each client id; INT64_MAX is none */
} QuotaOptions;

Quotas *quotas_new(const QuotaOptions *options);
void quotas_free(Quotas *quotas);

/* Replaces the quotas of a user, a client id or both with those in the config. */
void quotas_set(Quotas *quotas, const StoredEntity *stored);

/* Whether anybody has a quota of this kind. */
bool quotas_in_force(const Quotas *quotas, QuotaKind kind);

typedef struct {
    Str user; /* without "User:" */
    Str client_id;
    int64_t now_ms;
} QuotaClient;

/* Counts bytes, seconds of processor time or partitions. Returns for how many milliseconds the client must pause. */
int32_t quotas_charge(Quotas *quotas, QuotaKind kind, QuotaClient client, double amount);
/* The same, unless the client is in debt already: then it counts nothing and returns false. */
bool quotas_try_charge(Quotas *quotas, QuotaKind kind, QuotaClient client, double amount, int32_t *pause_ms);

/* What the client may use in one window, or INFINITY. */
double quotas_per_window(Quotas *quotas, QuotaKind kind, QuotaClient client);
