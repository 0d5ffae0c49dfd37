#include "net/address_limits.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "base/lock.h"
#include "base/logging.h"

#define MAX_METER_BYTES (8 * MIB)

struct AddressLimits {
    RateWindows windows;
    Mutex lock;
    int32_t default_max_count, default_rate;
    GHashTable *max_counts, *rates, *counts; /* each from an address to a number */
    MeterTable *meters;
};

static GHashTable *numbers_new(void)
{
    return g_hash_table_new_full(text_key_hash, g_str_equal, g_free, NULL);
}

static int32_t number_for(GHashTable *numbers, const char *address, int32_t otherwise)
{
    void *number;
    return g_hash_table_lookup_extended(numbers, address, NULL, &number) ? GPOINTER_TO_INT(number) : otherwise;
}

static void set_number(GHashTable *numbers, const char *address, int32_t number, int32_t absent)
{
    if (number == absent)
        g_hash_table_remove(numbers, address);
    else
        g_hash_table_insert(numbers, g_strdup(address), GINT_TO_POINTER(number));
}

AddressLimits *address_limits_new(RateWindows windows)
{
    AddressLimits *limits = g_new(AddressLimits, 1);
    *limits = (AddressLimits){
        .windows = windows,
        .lock = MUTEX_INIT(LOCK_LEAF),
        .default_max_count = NO_CONNECTION_LIMIT,
        .default_rate = RATE_NOT_SET,
        .max_counts = numbers_new(),
        .rates = numbers_new(),
        .counts = numbers_new(),
        .meters = meter_table_new(MAX_METER_BYTES),
    };
    return limits;
}

void address_limits_free(AddressLimits *limits)
{
    g_hash_table_unref(limits->max_counts);
    g_hash_table_unref(limits->rates);
    g_hash_table_unref(limits->counts);
    meter_table_free(limits->meters);
    g_free(limits);
}

void address_limits_set_counts(AddressLimits *limits, int32_t max_count, GHashTable *overrides)
{
    LOCK_SCOPE(&limits->lock);
    g_hash_table_unref(limits->max_counts);
    limits->max_counts = overrides;
    limits->default_max_count = max_count;
}

void address_limits_set_rate(AddressLimits *limits, const char *address, int32_t per_second)
{
    LOCK_SCOPE(&limits->lock);
    if (address)
        set_number(limits->rates, address, per_second, RATE_NOT_SET);
    else
        limits->default_rate = per_second;
}

int32_t address_limits_pace(AddressLimits *limits, const char *address)
{
    LOCK_SCOPE(&limits->lock);
    int32_t per_second = number_for(limits->rates, address, limits->default_rate);
    if (per_second == RATE_NOT_SET)
        return 0;
    int64_t now_ms = monotonic_ms();
    Meter *meter = meter_table_get(limits->meters, str_of(address), now_ms);
    Meter charged = *meter;
    int32_t delay_ms = meter_charge(&charged, rate_over_windows(per_second, limits->windows), 1, now_ms);
    if (delay_ms == 0)
        *meter = charged;
    else
        LOG_LIMITED(LEVEL_INFO, "Dropping a connection from %s, which may open %d a second (connection_creation_rate)",
                    address, per_second);
    return delay_ms;
}

bool address_limits_enter(AddressLimits *limits, const char *address)
{
    LOCK_SCOPE(&limits->lock);
    int32_t count = number_for(limits->counts, address, 0);
    int32_t max_count = number_for(limits->max_counts, address, limits->default_max_count);
    if (count >= max_count) {
        LOG_LIMITED(LEVEL_INFO, "Rejected connection from %s, which may have %d at one time (max.connections.per.ip%s)",
                    address, max_count, g_hash_table_contains(limits->max_counts, address) ? ".overrides" : "");
        return false;
    }
    set_number(limits->counts, address, count + 1, 0);
    return true;
}

void address_limits_leave(AddressLimits *limits, const char *address)
{
    LOCK_SCOPE(&limits->lock);
    set_number(limits->counts, address, number_for(limits->counts, address, 0) - 1, 0);
}
