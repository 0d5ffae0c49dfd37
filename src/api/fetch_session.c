#include "api/fetch_session.h"

static guint hash_key(gconstpointer pointer)
{
    const FetchKey *key = pointer;
    return topic_partition_key_hash(&key->name) ^ uuid_key_hash(&key->topic_id);
}

static gboolean equal_keys(gconstpointer a, gconstpointer b)
{
    const FetchKey *one = a;
    const FetchKey *other = b;
    return uuid_equal(one->topic_id, other->topic_id) && topic_partition_key_equal(&one->name, &other->name);
}

void fetch_entry_attach(FetchEntry *entry, Partition *partition)
{
    if (entry->partition == partition)
        return;
    if (entry->partition) {
        partition_unwatch(entry->partition, &entry->watch);
        partition_unref(entry->partition);
    }
    entry->partition = partition ? partition_ref(partition) : NULL;
}

static void free_entry(void *pointer)
{
    FetchEntry *entry = pointer;
    fetch_entry_attach(entry, NULL);
    if (!entry->is_in_arena)
        g_free(entry);
}

FetchSession *fetch_session_new(void)
{
    FetchSession *session = g_new0(FetchSession, 1);
    session->entries = g_hash_table_new_full(hash_key, equal_keys, NULL, free_entry);
    list_init(&session->active);
    watch_set_init(&session->watches);
    return session;
}

void fetch_session_free(FetchSession *session)
{
    g_hash_table_unref(session->entries);
    arena_release(&session->arena);
    g_free(session);
}

static void activate(FetchSession *session, FetchEntry *entry)
{
    if (list_is_linked(&entry->in_active))
        return;
    list_append(&session->active, &entry->in_active);
    session->active_count++;
}

void fetch_session_activate_all(FetchSession *session)
{
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, session->entries);
    for (void *entry; g_hash_table_iter_next(&entries, NULL, &entry);)
        activate(session, entry);
}

void fetch_session_park(FetchSession *session, FetchEntry *entry)
{
    session->active_count -= list_is_linked(&entry->in_active);
    list_unlink(&entry->in_active);
}

void fetch_session_move_last(FetchSession *session, FetchEntry *entry)
{
    fetch_session_park(session, entry);
    activate(session, entry);
}

static size_t entry_size(const FetchKey *key)
{
    return sizeof(FetchEntry) + key->name.topic.size;
}

static FetchEntry *add_entry(FetchSession *session, const FetchKey *key, bool is_in_arena)
{
    /* The topic's name follows the entry. */
    FetchEntry *entry = is_in_arena ? arena_alloc_raw(&session->arena, entry_size(key)) : g_malloc(entry_size(key));
    *entry = (FetchEntry){.key = *key,
                          .told_high_watermark = -1,
                          .told_log_start = -1,
                          .watch.set = &session->watches,
                          .is_in_arena = is_in_arena};
    if (key->name.topic.data)
        entry->key.name.topic.data = memcpy(entry + 1, key->name.topic.data, key->name.topic.size);
    g_hash_table_insert(session->entries, &entry->key, entry);
    session->memory += entry_size(key);
    return entry;
}

static void forget(FetchSession *session, const FetchKey *key)
{
    FetchEntry *entry = g_hash_table_lookup(session->entries, key);
    if (!entry)
        return;
    fetch_session_park(session, entry);
    session->memory -= entry->is_in_arena ? 0 : entry_size(key);
    g_hash_table_remove(session->entries, key);
}

void fetch_session_apply(FetchSession *session, const FetchRequest *request)
{
    FOR_EACH (topic, request->topics) {
        FOR_EACH (asked, topic->partitions) {
            FetchKey key = {topic->topic_id, {topic->topic, asked->partition}};
            FetchEntry *entry =
                g_hash_table_lookup(session->entries, &key) ?: add_entry(session, &key, fetch_is_full(request));
            entry->asked = *asked;
            entry->asked.current_leader_epoch = MAX(asked->current_leader_epoch, NO_EPOCH);
            activate(session, entry);
        }
    }
    if (fetch_is_full(request))
        return;
    FOR_EACH (topic, request->forgotten_topics_data)
        FOR_EACH (index, topic->partitions)
            forget(session, &(FetchKey){topic->topic_id, {topic->topic, *index}});
}

static void activate_fired(Watch *watch)
{
    FetchEntry *entry = CONTAINER_OF(watch, FetchEntry, watch);
    entry->has_fired = true;
    activate(CONTAINER_OF(watch->set, FetchSession, watches), entry);
}

void fetch_session_begin_pass(FetchSession *session, size_t min_bytes)
{
    watch_set_begin_pass(&session->watches, min_bytes, activate_fired);
}
