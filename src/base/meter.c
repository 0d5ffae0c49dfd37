#include "base/meter.h"

#include "base/list.h"

int32_t meter_charge(Meter *meter, Rate rate, double amount, int64_t now_ms)
{
    double per_second = MAX(rate.per_second, 0);
    if (!meter->is_running)
        *meter = (Meter){true, per_second * rate.initial_seconds, now_ms};
    double earned = per_second * (double)(now_ms - meter->updated_ms) / 1000;
    meter->credit = MIN(meter->credit + earned, per_second * rate.burst_seconds) - amount;
    meter->updated_ms = now_ms;
    if (meter->credit >= 0)
        return 0;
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
    ListLink by_use; /* least recently used first */
    size_t bytes, max_bytes;
};

MeterTable *meter_table_new(size_t max_bytes)
{
    MeterTable *table = g_new(MeterTable, 1);
    *table = (MeterTable){g_hash_table_new_full(str_key_hash, str_key_equal, g_free, NULL), .max_bytes = max_bytes};
    list_init(&table->by_use);
    return table;
}

void meter_table_free(MeterTable *table)
{
    g_hash_table_unref(table->entries);
    g_free(table);
}

static void forget_oldest(MeterTable *table)
{
    Entry *oldest = CONTAINER_OF(table->by_use.next, Entry, by_use);
    list_unlink(&oldest->by_use);
    table->bytes -= ENTRY_BYTES + oldest->name.size;
    g_hash_table_remove(table->entries, oldest);
}

static Entry *add_entry(MeterTable *table, Str name)
{
    table->bytes += ENTRY_BYTES + name.size;
    while (table->bytes > table->max_bytes && !list_is_empty(&table->by_use))
        forget_oldest(table);
    Entry *entry = g_malloc0(sizeof *entry + name.size);
    entry->name = (Str){memcpy(entry->text, name.data, name.size), name.size};
    g_hash_table_add(table->entries, entry);
    return entry;
}

Meter *meter_table_get(MeterTable *table, Str name)
{
    Entry *entry = g_hash_table_lookup(table->entries, &name) ?: add_entry(table, name);
    list_unlink(&entry->by_use);
    list_append(&table->by_use, &entry->by_use);
    return &entry->meter;
}

void meter_table_clear(MeterTable *table)
{
    g_hash_table_remove_all(table->entries);
    list_init(&table->by_use);
    table->bytes = 0;
}
