#include "replica/fetchers.h"

#include "replica/fetcher.h"
#include "replica/partition.h"

struct Fetchers {
    const ReplicasOptions *options;
    int32_t per_leader;
    GHashTable *running; /* leader id and number, as one int64 -> Fetcher */
};

Fetchers *fetchers_new(const ReplicasOptions *options)
{
    Fetchers *fetchers = g_new(Fetchers, 1);
    *fetchers = (Fetchers){options, options->config->num_replica_fetchers,
                           g_hash_table_new_full(int64_key_hash, g_int64_equal, g_free, (GDestroyNotify)fetcher_free)};
    return fetchers;
}

void fetchers_free(Fetchers *fetchers)
{
    g_hash_table_unref(fetchers->running);
    g_free(fetchers);
}

bool fetchers_resize(Fetchers *fetchers, int32_t per_leader)
{
    if (fetchers->per_leader == per_leader)
        return false;
    fetchers->per_leader = per_leader;
    g_hash_table_remove_all(fetchers->running);
    return true;
}

void fetchers_note(Fetchers *fetchers, int32_t leader_id, Partition *partition)
{
    TopicPartition name = partition_name(partition);
    guint number = topic_partition_key_hash(&name) % (guint)MAX(fetchers->per_leader, 1);
    int64_t key = (int64_t)number << 32 | leader_id;
    Fetcher *fetcher = g_hash_table_lookup(fetchers->running, &key);
    if (!fetcher) {
        fetcher = fetcher_new(fetchers->options, leader_id);
        g_hash_table_insert(fetchers->running, g_memdup2(&key, sizeof key), fetcher);
    }
    fetcher_note(fetcher, partition);
}

void fetchers_commit(Fetchers *fetchers)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, fetchers->running);
    for (void *fetcher; g_hash_table_iter_next(&each, NULL, &fetcher);)
        fetcher_commit(fetcher);
}
