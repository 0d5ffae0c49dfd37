#include "base/meter.h"

#include "base/list.h"

enum { IDLE_AFTER_MS = 60000 };

int32_t meter_charge(Meter *meter, Rate rate, double amount, int64_t now_ms)
{
    double per_second = MAX(rate.per_second, 0);
    if (!meter->is_running)
        *meter = (Meter){.is_running = true, .credit = per_second * rate.initial_seconds, .updated_ms = now_ms};
    double earned = per_second * (double)(now_ms - meter->updated_ms) / 1000;
    meter->credit = MIN(meter->credit + earned, per_second * rate.burst_seconds) - amount;
    meter->updated_ms = now_ms;
    if (meter->credit >= 0)
        return 0;
    meter->was_in_debt = true;
    return per_second > 0 ? (int32_t)MIN(1 - meter->credit * 1000 / per_second, INT32_MAX) : INT32_MAX;
}

typedef struct {
    Str name; /* first, since it is the key */
    ListLink by_use;
    Meter meter;
    char text[];
} Entry;

/* With its slot in the hash table and malloc's header. */
#define ENTRY_BYTES (sizeof(Entry) + 48)

struct MeterTable {
    GHashTable *entries;
    ListLink idle, recent; /* each with the least recently used first */
    size_t bytes, max_bytes;
};

MeterTable *meter_table_new(size_t max_bytes)
{
    MeterTable *table = g_new(MeterTable, 1);
    *table = (MeterTable){g_hash_table_new_full(str_key_hash, str_key_equal, g_free, NULL), .max_bytes = max_bytes};
    list_init(&table->idle);
    list_init(&table->recent);
    return table;
}

void meter_table_free(MeterTable *table)
{
    g_hash_table_unref(table->entries);
    g_free(table);
}

static void forget(MeterTable *table, Entry *entry)
{
    list_unlink(&entry->by_use);
    table->bytes -= ENTRY_BYTES + entry->name.size;
    g_hash_table_remove(table->entries, entry);
}

static void forget_oldest(MeterTable *table)
{
    ListLink *list = list_is_empty(&table->idle) ? &table->recent : &table->idle;
    forget(table, CONTAINER_OF(list->next, Entry, by_use));
}

static void retire_idle(MeterTable *table, int64_t now_ms)
{
    LIST_FOR_EACH (Entry, entry, &table->recent, by_use) {
        if (now_ms - entry->meter.updated_ms < IDLE_AFTER_MS)
            return;
        if (entry->meter.was_in_debt) {
            list_unlink(&entry->by_use);
            list_append(&table->idle, &entry->by_use);
        } else {
            forget(table, entry);
        }
    }
}

static Entry *add_entry(MeterTable *table, Str name, int64_t now_ms)
{
    retire_idle(table, now_ms);
    table->bytes += ENTRY_BYTES + name.size;
    while (table->bytes > table->max_bytes && g_hash_table_size(table->entries) > 0)
        forget_oldest(table);
    Entry *entry = g_malloc0(sizeof *entry + name.size);
    entry->name = (Str){memcpy(entry->text, name.data, name.size), name.size};
    g_hash_table_add(table->entries, entry);
    return entry;
}

Meter *meter_table_get(MeterTable *table, Str name, int64_t now_ms)
{
    Entry *entry = g_hash_table_lookup(table->entries, &name) ?: add_entry(table, name, now_ms);
    list_unlink(&entry->by_use);
    list_append(&table->recent, &entry->by_use);
    return &entry->meter;
}

void meter_table_clear(MeterTable *table)
{
    g_hash_table_remove_all(table->entries);
    list_init(&table->idle);
    list_init(&table->recent);
    table->bytes = 0;
}
