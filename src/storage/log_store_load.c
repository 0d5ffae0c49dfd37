/* log_store_load.c - loading and closing all the logs, on as many threads as help. */
#include <inttypes.h>

#include "base/error.h"
#include "base/logging.h"
#include "base/thread.h"
#include "storage/log_move.h"
#include "storage/log_store_private.h"

enum { PROGRESS_INTERVAL_MS = 5000, MAX_THREADS = 256 };

typedef struct Sweep Sweep;

/* One job, done to every live log. */
struct Sweep {
    LogStore *store;
    void (*job)(Sweep *sweep, Log *log);
    void (*report_progress)(Sweep *sweep, guint done);
    const atomic_bool *cancelled;
    atomic_int shortage; /* an errno */

    GPtrArray *logs;
    atomic_uint next, done;
    Mutex lock;
    Condition worker_ended;
    guint working;
};

static void *work(void *argument)
{
    Sweep *sweep = argument;
    for (guint i; (i = sweep->next++) < sweep->logs->len; sweep->done++)
        sweep->job(sweep, sweep->logs->pdata[i]);
    LOCK_SCOPE(&sweep->lock);
    sweep->working--;
    condition_signal(&sweep->worker_ended);
    return NULL;
}

static bool wait_for_workers(Sweep *sweep, int64_t deadline_ms)
{
    LOCK_SCOPE(&sweep->lock);
    while (sweep->working > 0 && condition_wait(&sweep->worker_ended, &sweep->lock, deadline_ms))
        continue;
    return sweep->working == 0;
}

static void run_sweep(Sweep *sweep)
{
    const LogStore *store = sweep->store;
    size_t asked_for = (size_t)MAX(store->options.recovery_threads_per_directory, 1) * store->directories->len;
    guint count = (guint)MIN(MIN(MAX(asked_for, g_get_num_processors()), MAX_THREADS), sweep->logs->len);
    sweep->lock = MUTEX_INIT(LOCK_LEAF);
    sweep->worker_ended = CONDITION_INIT;
    sweep->working = count;

    pthread_t threads[MAX_THREADS];
    for (guint i = 0; i < count; i++)
        threads[i] = thread_start("log-sweep", work, sweep);
    while (!wait_for_workers(sweep, deadline_after(PROGRESS_INTERVAL_MS)))
        sweep->report_progress(sweep, sweep->done);
    for (guint i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void load_one(Sweep *sweep, Log *log)
{
    if (*sweep->cancelled || sweep->shortage || log_is_offline(log))
        return;
    DiskError error = log_load(log, sweep->cancelled);
    if (disk_error_is_shortage(error))
        sweep->shortage = error;
    else if (error != ECANCELED)
        log_directory_check(log->directory, disk_fatal_if_full(error), "load", log->path);
}

static void report_loading(Sweep *sweep, guint done)
{
    LOG_INFO("Loaded %u of %u logs", done, sweep->logs->len);
    for (guint i = 0; i < sweep->store->directories->len; i++)
        log_directory_checkpoint(log_store_directory(sweep->store, i), RECOVERY_POINTS);
}

static bool fail_for_shortage(GError **error, DiskError shortage)
{
    return fail(error, ERROR_STORAGE, CAUSE("cannot load the logs: %s", disk_error_text(shortage)),
                REMEDY("Raise the limit (ulimit -n), or lower num.recovery.threads.per.data.dir."));
}

static bool begin_load(LogDirectory *directory, GError **error)
{
    if (directory->is_offline)
        return true;
    if (!log_directory_begin_load(directory))
        return directory->is_offline || fail_for_shortage(error, EMFILE);
    if (!directory->was_clean && log_directory_count(directory) > 0)
        LOG_INFO("Recovering %zu logs in %s, which was not closed cleanly", log_directory_count(directory),
                 directory->path);
    return true;
}

static void configure_futures(LogStore *store, LogConfigLookup *config_of, void *context)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, store->moves.futures);
    for (void *future; g_hash_table_iter_next(&each, NULL, &future);) {
        LogConfig original = config_of(context, ((Log *)future)->topic);
        LogConfig config = future_config(&original);
        log_set_config(future, &config);
    }
}

static bool delete_surplus(LogStore *store, GError **error)
{
    for (guint i = 0; i < store->surplus->len; i++) {
        Log *log = store->surplus->pdata[i];
        LOG_INFO("Deleting %s, which a move between directories has left.", log->path);
        if (log_delete(log) != KAFKA_NONE && !log_is_offline(log))
            return fail_for_shortage(error, ENOMEM);
    }
    g_ptr_array_set_size(store->surplus, 0);
    return true;
}

bool log_store_load(LogStore *store, LogConfigLookup *config_of, void *context, const atomic_bool *cancelled,
                    GError **error)
{
    int64_t started_ms = monotonic_ms();
    g_auto(GStrv) topics = log_store_topics(store);
    for (char **topic = topics; *topic; topic++) {
        LogConfig config = config_of(context, *topic);
        log_store_set_topic_config(store, str_of(*topic), &config);
    }
    configure_futures(store, config_of, context);
    if (!delete_surplus(store, error))
        return false;
    for (guint i = 0; i < store->directories->len; i++)
        if (!begin_load(log_store_directory(store, i), error))
            return false;

    g_autoptr(GPtrArray) logs = log_store_live_logs(store);
    Sweep sweep = {store, load_one, report_loading, cancelled, .logs = logs};
    run_sweep(&sweep);
    if (sweep.shortage)
        return fail_for_shortage(error, sweep.shortage);
    if (*cancelled)
        return fail(error, ERROR_CANCELLED, CAUSE("the broker was stopped while it loaded its logs"), NO_REMEDY);

    log_store_resume_moves(store);
    /* The checkpoints may claim more than recovery found, and must not when appends begin. */
    log_store_checkpoint_truncations(store);
    for (guint i = 0; i < store->directories->len; i++)
        if (log_directory_checkpoint_all(log_store_directory(store, i)))
            log_directory_note_boot(log_store_directory(store, i));
    LOG_INFO("Loaded %u logs in %" PRId64 " ms", logs->len, monotonic_ms() - started_ms);
    return log_store_require_live_directory(store, error);
}

static void close_one(Sweep *sweep G_GNUC_UNUSED, Log *log)
{
    if (log->is_loaded && !log_close_begin(log))
        log->directory->close_has_failed = true;
}

static void report_closing(Sweep *sweep, guint done)
{
    LOG_INFO("Closed %u of %u logs", done, sweep->logs->len);
}

/* One sync of the file system costs far less than several for each of thousands of logs. */
static bool sync_everything(LogDirectory *directory)
{
    return log_directory_check(directory, disk_sync_file_system(&directory->services->disk, directory->path), "sync",
                               directory->path);
}

static void *close_directory(void *argument)
{
    LogDirectory *directory = argument;
    if (directory->is_offline || !directory->load_has_begun || directory->close_has_failed ||
        !sync_everything(directory))
        return NULL;
    g_autoptr(GPtrArray) logs = log_directory_logs(directory);
    bool is_clean = true;
    for (guint i = 0; i < logs->len; i++) {
        Log *log = logs->pdata[i];
        if (!log->is_loaded)
            is_clean &= directory->was_clean && log->segments->len == 0; /* and the load never touched it */
        else if (!log_close_finish(log))
            return NULL;
    }
    if (sync_everything(directory) && log_directory_checkpoint_all(directory) && is_clean)
        log_directory_mark_clean(directory);
    return NULL;
}

void log_store_close(LogStore *store)
{
    log_store_stop_background(store);
    for (guint i = 0; i < store->directories->len; i++)
        room_release_reserve(&log_store_directory(store, i)->room);
    g_autoptr(GPtrArray) logs = log_store_live_logs(store);
    run_sweep(&(Sweep){store, close_one, report_closing, .logs = logs});

    g_autofree pthread_t *threads = g_new(pthread_t, store->directories->len);
    for (guint i = 0; i < store->directories->len; i++)
        threads[i] = thread_start("log-close", close_directory, log_store_directory(store, i));
    for (guint i = 0; i < store->directories->len; i++)
        pthread_join(threads[i], NULL);
}
