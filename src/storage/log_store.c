/* log_store.c - the table of logs, and the work that goes on behind it while the broker runs. */
#include "storage/log_store.h"

#include "base/error.h"
#include "storage/log_store_private.h"

static GHashTable *partitions_of(LogStore *store, Str topic)
{
    char name[MAX_TOPIC_NAME_LENGTH + 1];
    if (!topic_name_is_legal(topic))
        return NULL;
    memcpy(name, topic.data, topic.size);
    name[topic.size] = '\0';
    return g_hash_table_lookup(store->topics, name);
}

Log *log_store_lookup(LogStore *store, TopicPartition name)
{
    GHashTable *partitions = partitions_of(store, name.topic);
    return partitions ? g_hash_table_lookup(partitions, GINT_TO_POINTER(name.partition)) : NULL;
}

void log_store_add(LogStore *store, Log *log)
{
    GHashTable *partitions = g_hash_table_lookup(store->topics, log->topic);
    if (!partitions) {
        partitions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)log_unref);
        g_hash_table_insert(store->topics, g_strdup(log->topic), partitions);
    }
    g_hash_table_insert(partitions, GINT_TO_POINTER(log->partition), log);
    log_directory_add(log->directory, log);
}

Log *log_store_find(LogStore *store, TopicPartition name)
{
    LOCK_SCOPE(&store->lock);
    Log *log = log_store_lookup(store, name);
    return log ? log_ref(log) : NULL;
}

static bool is_emptier(LogDirectory *directory, LogDirectory *other)
{
    bool is_hindered = directory->room.is_full || directory->is_stalled;
    bool other_is_hindered = other->room.is_full || other->is_stalled;
    return is_hindered != other_is_hindered ? other_is_hindered
                                            : log_directory_count(directory) < log_directory_count(other);
}

static LogDirectory *emptiest_live_directory(const LogStore *store)
{
    LogDirectory *emptiest = NULL;
    for (guint i = 0; i < store->directories->len; i++) {
        LogDirectory *directory = log_store_directory(store, i);
        if (!directory->is_offline && (!emptiest || is_emptier(directory, emptiest)))
            emptiest = directory;
    }
    return emptiest;
}

static Log *create_in(LogDirectory *directory, TopicPartition name, Uuid topic_id, const LogConfig *config)
{
    g_autoptr(Log) log = log_new(directory, name);
    log->config = *config;
    DiskError error = log_create(log, topic_id);
    log_directory_check(directory, error, "create", log->path);
    /* If it were refused, the controller would count the replica as lost until the next start. */
    if (disk_error_is_full(error))
        log_create_without_files(log, topic_id);
    else if (error)
        return NULL;
    return g_steal_pointer(&log);
}

KafkaError log_store_create(LogStore *store, TopicPartition name, Uuid topic_id, const LogConfig *config, Log **log)
{
    /* Past these the directory's name could be too long, and that must not pass for a failed disk. */
    if (!topic_name_is_legal(name.topic) || name.partition < 0 ||
        (size_t)g_snprintf(NULL, 0, "-%d", name.partition) + name.topic.size > MAX_FILE_NAME_BYTES)
        return KAFKA_INVALID_TOPIC_EXCEPTION;

    LOCK_SCOPE(&store->lock);
    Log *found = log_store_lookup(store, name);
    LogDirectory *chosen = found || store->is_closed ? NULL : log_store_forget_moves(store, name);
    while (!found) {
        LogDirectory *directory = chosen && !chosen->is_offline ? chosen : emptiest_live_directory(store);
        if (!directory || store->is_closed)
            return KAFKA_STORAGE_ERROR;
        if ((found = create_in(directory, name, topic_id, config))) {
            log_store_add(store, found);
            log_directory_note_changes(directory);
        } else if (!directory->is_offline) {
            return KAFKA_STORAGE_ERROR;
        }
    }
    if (!log_is_usable(found))
        return KAFKA_STORAGE_ERROR;
    *log = log_ref(found);
    return KAFKA_NONE;
}

/* `log` may be NULL. */
static void forget_log(LogStore *store, TopicPartition name, Log *log)
{
    log_store_forget_moves(store, name);
    if (!log)
        return;
    log_directory_remove(log->directory, log);
    log_directory_note_truncation(log->directory);

    GHashTable *partitions = partitions_of(store, name.topic);
    if (g_hash_table_size(partitions) > 1) {
        g_hash_table_remove(partitions, GINT_TO_POINTER(name.partition));
    } else {
        g_autofree char *topic = str_dup(name.topic);
        g_hash_table_remove(store->topics, topic);
    }
}

KafkaError log_store_delete(LogStore *store, TopicPartition name)
{
    LOCK_SCOPE(&store->lock);
    Log *log = log_store_lookup(store, name);
    KafkaError error = log ? log_delete(log) : KAFKA_NONE;
    if (!error)
        forget_log(store, name, log);
    return error;
}

KafkaError log_store_shelve(LogStore *store, TopicPartition name, char **path)
{
    LOCK_SCOPE(&store->lock);
    Log *log = log_store_lookup(store, name);
    KafkaError error = log ? log_shelve(log, path) : KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
    if (!error)
        forget_log(store, name, log);
    return error;
}

char **log_store_topics(LogStore *store)
{
    LOCK_SCOPE(&store->lock);
    g_autoptr(GHashTable) topics = g_hash_table_new(text_key_hash, g_str_equal);
    GHashTableIter each;
    g_hash_table_iter_init(&each, store->topics);
    for (void *topic; g_hash_table_iter_next(&each, &topic, NULL);)
        g_hash_table_add(topics, topic);
    g_hash_table_iter_init(&each, store->moves.futures);
    for (void *future; g_hash_table_iter_next(&each, NULL, &future);)
        g_hash_table_add(topics, ((Log *)future)->topic);
    g_autofree gpointer *names = g_hash_table_get_keys_as_array(topics, NULL);
    return g_strdupv((char **)names);
}

static void set_config(gpointer partition G_GNUC_UNUSED, gpointer log, gpointer config)
{
    log_set_config(log, config);
}

void log_store_set_topic_config(LogStore *store, Str topic, const LogConfig *config)
{
    LOCK_SCOPE(&store->lock);
    GHashTable *partitions = partitions_of(store, topic);
    if (partitions)
        g_hash_table_foreach(partitions, set_config, (LogConfig *)config);
}

static size_t log_store_live_directories(const LogStore *store)
{
    size_t count = 0;
    for (guint i = 0; i < store->directories->len; i++)
        count += !log_store_directory(store, i)->is_offline;
    return count;
}

bool log_store_has_offline_directory(const LogStore *store)
{
    return log_store_live_directories(store) < store->directories->len;
}

bool log_store_require_live_directory(const LogStore *store, GError **error)
{
    return log_store_live_directories(store) > 0 ||
           fail(error, ERROR_STORAGE, CAUSE("none of the directories in log.dirs can be used"),
                REMEDY("The lines above give the cause for each."));
}

GPtrArray *log_store_live_logs(LogStore *store)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    guint largest = 0;
    for (guint i = 0; i < store->directories->len; i++) {
        if (log_store_directory(store, i)->is_offline)
            continue;
        GPtrArray *group = log_directory_logs(log_store_directory(store, i));
        largest = MAX(largest, group->len);
        g_ptr_array_add(groups, group);
    }
    GPtrArray *logs = g_ptr_array_new_with_free_func((GDestroyNotify)log_unref);
    for (guint place = 0; place < largest; place++) {
        for (guint i = 0; i < groups->len; i++) {
            GPtrArray *group = groups->pdata[i];
            if (place < group->len)
                g_ptr_array_add(logs, log_ref(group->pdata[place]));
        }
    }
    return logs;
}

void log_store_checkpoint_truncations(LogStore *store)
{
    for (guint i = 0; i < store->directories->len; i++)
        log_directory_checkpoint_truncations(log_store_directory(store, i));
}

static void checkpoint(LogStore *store, CheckpointKind kind)
{
    for (guint i = 0; i < store->directories->len; i++)
        log_directory_checkpoint(log_store_directory(store, i), kind);
}

static void checkpoint_recovery_points(void *store)
{
    checkpoint(store, RECOVERY_POINTS);
}

void log_store_checkpoint_starts(LogStore *store)
{
    checkpoint(store, START_OFFSETS);
}

static void checkpoint_start_offsets(void *store)
{
    log_store_checkpoint_starts(store);
}

static void checkpoint_high_watermarks(void *store)
{
    log_store_checkpoint_truncations(store); /* any that found no descriptor the first time */
    checkpoint(store, HIGH_WATERMARKS);
}

static void for_each_live_log(LogStore *store, void (*visit)(Log *))
{
    g_autoptr(GPtrArray) logs = log_store_live_logs(store);
    for (guint i = 0; i < logs->len; i++)
        visit(logs->pdata[i]);
}

static void apply_retention(void *store)
{
    for_each_live_log(store, log_apply_retention);
}

static void expire_producers(void *store)
{
    for_each_live_log(store, log_expire_producers);
}

void log_store_report_failures(void *context)
{
    LogStore *store = context;
    mutex_lock(&store->lock);
    LogDirectoryFailed *on_failure = store->on_failure;
    mutex_unlock(&store->lock);

    for (guint i = 0; on_failure && i < store->directories->len; i++) {
        LogDirectory *directory = log_store_directory(store, i);
        if (!directory->is_offline || directory->failure_was_reported)
            continue;
        directory->failure_was_reported = true;
        g_autoptr(GPtrArray) logs = log_directory_logs(directory);
        for (guint j = 0; j < logs->len; j++)
            log_abandon(logs->pdata[j]);
        on_failure(store->failure_context, directory->path, log_store_live_directories(store));
    }
}

void log_store_start(LogStore *store, LogDirectoryFailed *on_failure, void *context)
{
    LOCK_SCOPE(&store->lock);
    store->on_failure = on_failure;
    store->failure_context = context;

    const LogStoreOptions *options = &store->options;
    const struct {
        int64_t interval_ms;
        Task *task;
    } tasks[] = {
        {options->recovery_point_checkpoint_interval_ms, checkpoint_recovery_points},
        {options->start_offset_checkpoint_interval_ms, checkpoint_start_offsets},
        {options->high_watermark_checkpoint_interval_ms, checkpoint_high_watermarks},
        {options->producer_id_expiration_check_interval_ms, expire_producers},
    };
    Scheduler *upkeep = store->services.upkeep;
    store->services.has_started = true;
    if (options->stall_timeout_ms > 0)
        store->watchdog = watchdog_start(store);
    scheduler_after(upkeep, 0, log_store_report_failures, store);
    for (guint i = 0; i < store->directories->len; i++)
        scheduler_after(upkeep, 0, room_take_reserve, log_store_directory(store, i));
    scheduler_every(upkeep, options->retention_first_check_ms, options->retention_check_interval_ms, apply_retention,
                    store);
    for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++)
        scheduler_every(upkeep, tasks[i].interval_ms, tasks[i].interval_ms, tasks[i].task, store);
    log_store_start_moves(store);
    store->cleaner = cleaner_start(store, &options->cleaner);
}

void log_store_stop_background(LogStore *store)
{
    mutex_lock(&store->lock);
    store->is_closed = true;
    mutex_unlock(&store->lock);
    if (store->watchdog)
        watchdog_stop(store->watchdog);
    g_clear_pointer(&store->cleaner, cleaner_stop);
    throttle_stop(&store->moves.throttle);
    if (store->moves.scheduler)
        scheduler_stop(store->moves.scheduler);
    scheduler_stop(store->services.upkeep);
    scheduler_stop(store->services.flusher.scheduler);
    scheduler_stop(store->services.remover.scheduler);
}
