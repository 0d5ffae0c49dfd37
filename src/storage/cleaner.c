#include "storage/cleaner.h"

#include "base/thread.h"
#include "storage/log_clean.h"
#include "storage/log_store_private.h"

/* A backoff of 0 must not spin. */
enum { MIN_BACKOFF_MS = 10 };

struct Cleaner {
    LogStore *store;
    CleanerOptions options;
    Throttle throttle;
    pthread_t *threads;
};

static Log *dirtiest_log(LogStore *store)
{
    g_autoptr(GPtrArray) logs = log_store_live_logs(store);
    Log *dirtiest = NULL;
    double greatest_need = -1;
    for (guint i = 0; i < logs->len; i++) {
        double need = log_need_of_cleaning(logs->pdata[i]);
        if (need >= 0 && need > greatest_need) {
            dirtiest = logs->pdata[i];
            greatest_need = need;
        }
    }
    store->cleaner_counts.dirtiest_percent = (int64_t)(100 * MAX(greatest_need, 0));
    return dirtiest ? log_ref(dirtiest) : NULL;
}

static void *clean_logs(void *argument)
{
    Cleaner *cleaner = argument;
    CleanerOptions options = cleaner->options;
    options.backoff_ms = MAX(options.backoff_ms, MIN_BACKOFF_MS);
    for (int64_t pause_ms = 0; throttle_sleep(&cleaner->throttle, pause_ms);) {
        g_autoptr(Log) log = dirtiest_log(cleaner->store);
        if (log)
            log_clean(log, &options, &cleaner->throttle);
        pause_ms = log ? 0 : options.backoff_ms;
    }
    return NULL;
}

static void start_threads(Cleaner *cleaner, LogStore *store, const CleanerOptions *options)
{
    *cleaner =
        (Cleaner){store, *options, throttle_new(options->max_bytes_per_second), g_new(pthread_t, options->threads)};
    for (int i = 0; i < options->threads; i++)
        cleaner->threads[i] = thread_start("log-cleaner", clean_logs, cleaner);
}

static void stop_threads(Cleaner *cleaner)
{
    throttle_stop(&cleaner->throttle);
    for (int i = 0; i < cleaner->options.threads; i++)
        pthread_join(cleaner->threads[i], NULL);
    g_free(cleaner->threads);
}

Cleaner *cleaner_start(LogStore *store, const CleanerOptions *options)
{
    Cleaner *cleaner = g_new(Cleaner, 1);
    start_threads(cleaner, store, options);
    return cleaner;
}

void cleaner_retune(Cleaner *cleaner, const CleanerOptions *options)
{
    const CleanerOptions *old = &cleaner->options;
    if (old->threads == options->threads && old->map_bytes == options->map_bytes &&
        old->map_load_factor == options->map_load_factor &&
        old->max_bytes_per_second == options->max_bytes_per_second && old->backoff_ms == options->backoff_ms)
        return;
    stop_threads(cleaner);
    start_threads(cleaner, cleaner->store, options);
}

void cleaner_stop(Cleaner *cleaner)
{
    stop_threads(cleaner);
    g_free(cleaner);
}
