/* log_store_open.c - locking the directories, finding the logs in them, and settling whose they are. */
#include <sys/resource.h>

#include "base/error.h"
#include "base/logging.h"
#include "storage/checkpoint.h"
#include "storage/log_move.h"
#include "storage/log_store_private.h"

static size_t share_of_descriptors(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    return MIN(limit.rlim_cur, INT32_MAX) * LOGS_PERCENT_OF_DESCRIPTORS / 100;
}

static LogStore *store_new(const LogStoreOptions *options)
{
    LogStore *store = g_new(LogStore, 1);
    *store = (LogStore){
        .services = {.upkeep = scheduler_new("log-upkeep"),
                     .producer_id_expiration_ms = options->producer_id_expiration_ms,
                     .keeps_topic_ids = options->keeps_topic_ids,
                     .report_failures = log_store_report_failures,
                     .store = store},
        .options = *options,
        .directories = g_ptr_array_new_with_free_func((GDestroyNotify)log_directory_free),
        .surplus = g_ptr_array_new_with_free_func((GDestroyNotify)log_unref),
        .moves = {.throttle = throttle_new(0),
                  .reserved_bytes = 128 * MIB,
                  .futures = g_hash_table_new_full(text_key_hash, g_str_equal, NULL, (GDestroyNotify)log_unref),
                  .choices = g_hash_table_new_full(text_key_hash, g_str_equal, g_free, NULL)},
        .lock = MUTEX_INIT(LOCK_LOG_STORE),
        .topics = g_hash_table_new_full(text_key_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref),
    };
    store->options.directories = NULL;
    list_init(&store->moves.queue);
    disk_init(&store->services.disk, options->max_open_files ?: share_of_descriptors(), options->fault);
    chores_init(&store->services.flusher, "log-flusher");
    chores_init(&store->services.remover, "log-remover");
    for (const char *const *path = options->directories; *path; path++)
        g_ptr_array_add(store->directories, log_directory_new(&store->services, *path));
    return store;
}

void log_store_free(LogStore *store)
{
    log_store_stop_background(store);
    g_clear_pointer(&store->watchdog, watchdog_free);
    chores_clear(&store->services.flusher);
    chores_clear(&store->services.remover);
    scheduler_free(store->services.upkeep);
    g_clear_pointer(&store->moves.scheduler, scheduler_free);
    g_hash_table_unref(store->moves.futures);
    g_hash_table_unref(store->moves.choices);
    g_ptr_array_unref(store->surplus);
    g_hash_table_unref(store->topics);
    g_ptr_array_unref(store->directories);
    g_free(store);
}

static bool parse_partition_name(const char *text, TopicPartition *name)
{
    const char *hyphen = strrchr(text, '-');
    int64_t partition;
    if (!hyphen || !checkpoint_parse_number(hyphen + 1, INT32_MAX, &partition) || (hyphen[1] == '0' && hyphen[2]))
        return false;
    *name = (TopicPartition){{text, (size_t)(hyphen - text)}, (int32_t)partition};
    return topic_name_is_legal(name->topic);
}

static bool is_superseded(const Log *log)
{
    g_autofree char *marker = log_file_path(log, SUPERSEDED_FILE);
    return disk_stat(log_disk(log), marker, &(struct stat){0}) == 0;
}

/* A partition is in two places if a move was cut short at its very end. */
static bool add_found_log(LogStore *store, LogDirectory *directory, TopicPartition name, GError **error)
{
    g_autoptr(Log) log = log_new(directory, name);
    Log *twin = log_store_lookup(store, name);
    bool is_older = twin && is_superseded(log);
    if (twin && is_older == is_superseded(twin))
        return fail(error, ERROR_STORAGE,
                    CAUSE("partition %s is in both %s and %s", log->label, twin->directory->path, directory->path),
                    REMEDY("Move the older copy out of log.dirs."));
    if (twin) {
        Log *older = is_older ? log : twin;
        log_directory_remove(older->directory, older);
        g_ptr_array_add(store->surplus, log_ref(older));
    }
    if (!is_older)
        log_store_add(store, g_steal_pointer(&log));
    return true;
}

/* Once every log is known: a partition may have one copy, in another directory than its own. */
static void add_found_future(LogStore *store, Log *future)
{
    Log *log = log_store_lookup(store, (TopicPartition){str_of(future->topic), future->partition});
    if ((log && log->directory == future->directory) || g_hash_table_contains(store->moves.futures, future->label))
        g_ptr_array_add(store->surplus, log_ref(future));
    else
        log_store_add_future(store, log_ref(future));
}

/* As log_unique_path() makes them. */
static bool is_unique_name(const char *entry, const char *suffix)
{
    if (!g_str_has_suffix(entry, suffix))
        return false;
    g_autofree char *stem = g_strndup(entry, strlen(entry) - strlen(suffix));
    return g_regex_match_simple("-[0-9]+\\.[0-9a-f]{32}$", stem, 0, 0);
}

static bool sort_subdirectory(LogStore *store, LogDirectory *directory, const char *entry, GPtrArray *futures,
                              GError **error)
{
    TopicPartition name;
    if (g_str_equal(entry, "__cluster_metadata-0") || g_str_equal(entry, "remote-log-index-cache"))
        return true;
    if (g_str_has_suffix(entry, "-stray") || is_unique_name(entry, STRAY_SUFFIX)) {
        LOG_LIMITED(LEVEL_WARN, "%s/%s is a stray that was set aside, and is not served. Remove it unless you need it.",
                    directory->path, entry);
        return true;
    }
    if (parse_partition_name(entry, &name))
        return add_found_log(store, directory, name, error);

    g_autofree char *stem = g_str_has_suffix(entry, FUTURE_SUFFIX) && strchr(entry, '.')
                                ? g_strndup(entry, (size_t)(strrchr(entry, '.') - entry))
                                : NULL;
    if (stem && parse_partition_name(stem, &name)) {
        g_ptr_array_add(futures, future_new(directory, name, entry));
    } else if (is_unique_name(entry, "-delete")) {
        g_ptr_array_add(directory->deleted_paths, g_build_filename(directory->path, entry, NULL));
    } else {
        LOG_LIMITED(LEVEL_WARN,
                    "Ignoring %s/%s, which is not named as a partition. Kafka will not start with it there.",
                    directory->path, entry);
    }
    return true;
}

static bool check_open_step(LogDirectory *directory, DiskError failure, const char *path, GError **error)
{
    if (disk_error_is_shortage(failure))
        return fail(error, ERROR_STORAGE, CAUSE("cannot open %s: %s", path, disk_error_text(failure)),
                    REMEDY("Raise the limit (ulimit -n)."));
    log_directory_check(directory, disk_fatal_if_full(failure), "open", path);
    return true;
}

static bool find_logs(LogStore *store, LogDirectory *directory, GPtrArray *futures, GError **error)
{
    Disk *disk = &store->services.disk;
    g_autoptr(GPtrArray) entries = NULL;
    if (!check_open_step(directory, disk_list(disk, directory->path, &entries), directory->path, error))
        return false;
    for (guint i = 0; !directory->is_offline && i < entries->len; i++) {
        g_autofree char *path = g_build_filename(directory->path, entries->pdata[i], NULL);
        struct stat status = {0};
        if (!check_open_step(directory, disk_unless_missing(disk_stat(disk, path, &status)), path, error))
            return false;
        if (S_ISDIR(status.st_mode) && !sort_subdirectory(store, directory, entries->pdata[i], futures, error))
            return false;
    }
    return true;
}

static bool open_directory(LogStore *store, LogDirectory *directory, GPtrArray *futures, GError **error)
{
    DiskError failure = log_directory_lock(directory);
    if (failure == EAGAIN)
        return fail(error, ERROR_STORAGE,
                    CAUSE("log directory \"%s\" is locked: another broker is using it, or log.dirs names it twice",
                          directory->path),
                    REMEDY("Stop that broker, or give this one log.dirs of its own."));
    if (!check_open_step(directory, failure, directory->path, error) ||
        !(directory->is_offline || log_directory_read_identity(directory, error)))
        return false;
    directory->may_lack_logs = log_directory_identity(directory).broker_id < 0;
    return directory->is_offline || find_logs(store, directory, futures, error);
}

LogStore *log_store_open(const LogStoreOptions *options, GError **error)
{
    LogStore *store = store_new(options);
    g_autoptr(GPtrArray) futures = g_ptr_array_new_with_free_func((GDestroyNotify)log_unref);
    bool is_open = true;
    for (guint i = 0; is_open && i < store->directories->len; i++)
        is_open = open_directory(store, log_store_directory(store, i), futures, error);
    for (guint i = 0; i < futures->len; i++)
        add_found_future(store, futures->pdata[i]);
    if (is_open && log_store_require_live_directory(store, error) &&
        log_store_check_identity(store, log_store_identity(store), error))
        return store;
    log_store_free(store);
    return NULL;
}

LogStoreIdentity log_store_identity(const LogStore *store)
{
    LogStoreIdentity identity = {.broker_id = -1};
    for (guint i = 0; i < store->directories->len; i++) {
        LogStoreIdentity stored = log_directory_identity(log_store_directory(store, i));
        if (identity.broker_id < 0)
            identity.broker_id = stored.broker_id;
        if (!identity.cluster_id)
            identity.cluster_id = stored.cluster_id;
    }
    return identity;
}

bool log_store_check_identity(const LogStore *store, LogStoreIdentity identity, GError **error)
{
    for (guint i = 0; i < store->directories->len; i++)
        if (!log_directory_check_identity(log_store_directory(store, i), identity, error))
            return false;
    return true;
}

bool log_store_write_identity(LogStore *store, LogStoreIdentity identity, GError **error)
{
    if (!log_store_check_identity(store, identity, error))
        return false;
    for (guint i = 0; i < store->directories->len; i++)
        if (!log_directory_write_identity(log_store_directory(store, i), identity, error))
            return false;
    return log_store_require_live_directory(store, error);
}
