#include "storage/newcomers.h"

#include "base/str.h"

typedef struct {
    int64_t id;
    int64_t noted_ms;
    int32_t lowest_sequence;
    int16_t epoch;
} Newcomer;

void newcomers_clear(Newcomers *newcomers)
{
    g_clear_pointer(&newcomers->by_id, g_hash_table_unref);
}

static Newcomer *find(const Newcomers *newcomers, int64_t id)
{
    return newcomers->by_id ? g_hash_table_lookup(newcomers->by_id, &id) : NULL;
}

void newcomers_note(Newcomers *newcomers, const BatchHeader *header, int64_t now_ms)
{
    const Newcomer *known = find(newcomers, header->producer_id);
    if (known && (header->producer_epoch < known->epoch || newcomers_is_early(newcomers, header)))
        return;
    if (!newcomers->by_id)
        newcomers->by_id = g_hash_table_new_full(int64_key_hash, g_int64_equal, g_free, NULL);
    Newcomer newcomer = {header->producer_id, now_ms, header->base_sequence, header->producer_epoch};
    g_hash_table_add(newcomers->by_id, g_memdup2(&newcomer, sizeof newcomer));
}

bool newcomers_is_early(const Newcomers *newcomers, const BatchHeader *header)
{
    const Newcomer *newcomer = find(newcomers, header->producer_id);
    return newcomer && newcomer->epoch == header->producer_epoch && header->base_sequence > newcomer->lowest_sequence;
}

void newcomers_forget(Newcomers *newcomers, int64_t producer_id)
{
    if (newcomers->by_id && g_hash_table_remove(newcomers->by_id, &producer_id) &&
        g_hash_table_size(newcomers->by_id) == 0)
        newcomers_clear(newcomers);
}

static gboolean has_expired(gpointer key, gpointer value G_GNUC_UNUSED, gpointer cutoff_ms)
{
    return ((const Newcomer *)key)->noted_ms <= *(int64_t *)cutoff_ms;
}

void newcomers_expire(Newcomers *newcomers, int64_t cutoff_ms)
{
    if (newcomers->by_id)
        g_hash_table_foreach_remove(newcomers->by_id, has_expired, &cutoff_ms);
}
