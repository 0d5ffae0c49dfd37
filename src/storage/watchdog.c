#include "storage/watchdog.h"

#include <inttypes.h>

#include "base/logging.h"
#include "storage/log_store_private.h"

enum { ROUNDS_TO_STALL = 10, CALM_ROUNDS_TO_RECOVER = 5 };

typedef struct {
    LogDirectory *directory;
    Scheduler *prober; /* from the first probe */
    atomic_bool is_probing;
    int calm_rounds;
} Ward;

struct Watchdog {
    const LogStoreOptions *options;
    Disk *disk;
    Scheduler *scheduler;
    int64_t round_ms;
    bool saw_stall;
    guint ward_count;
    Ward wards[];
};

static void probe(void *context)
{
    Ward *ward = context;
    disk_probe(&ward->directory->services->disk, ward->directory->path, ward->directory->lock_descriptor);
    ward->is_probing = false;
}

static void send_probe(Ward *ward)
{
    if (atomic_exchange(&ward->is_probing, true))
        return;
    if (!ward->prober)
        ward->prober = scheduler_new("disk-probe");
    scheduler_after(ward->prober, 0, probe, ward);
}

static void examine(const Watchdog *watchdog, Ward *ward)
{
    LogDirectory *directory = ward->directory;
    int rounds_stuck = gauge_observe(&directory->calls.brief);
    bool has_lengthy_call = gauge_observe(&directory->calls.lengthy) > 0;
    ward->calm_rounds = rounds_stuck > 0 ? 0 : MIN(ward->calm_rounds + 1, CALM_ROUNDS_TO_RECOVER);

    if (directory->is_offline) {
        directory->is_stalled = false;
        return;
    }
    if (!directory->is_stalled && rounds_stuck >= ROUNDS_TO_STALL) {
        LOG_ERROR("Log directory %s has stalled: a call to its disk has not returned for %" PRId64
                  " ms (odradek.disk.stall.timeout.ms). Check the disk; no restart is needed if it answers again.",
                  directory->path, watchdog->options->stall_timeout_ms);
        directory->is_stalled = true;
    } else if (directory->is_stalled && ward->calm_rounds == CALM_ROUNDS_TO_RECOVER) {
        LOG_INFO("Log directory %s answers again.", directory->path);
        directory->is_stalled = false;
    }
    /* A lengthy call may take any time on a sound disk. What counts is whether a tiny sync gets through. */
    if (has_lengthy_call || directory->is_stalled)
        send_probe(ward);
}

static bool all_are_idle(const Watchdog *watchdog)
{
    for (guint i = 0; i < watchdog->ward_count; i++) {
        const DiskCalls *calls = &watchdog->wards[i].directory->calls;
        if (!gauge_is_idle(&calls->brief) || !gauge_is_idle(&calls->lengthy))
            return false;
    }
    return true;
}

static void make_round(void *context);

static void schedule_round(void *context)
{
    Watchdog *watchdog = context;
    scheduler_after(watchdog->scheduler, watchdog->round_ms, make_round, watchdog);
}

static void make_round(void *context)
{
    Watchdog *watchdog = context;
    bool has_stall = false;
    for (guint i = 0; i < watchdog->ward_count; i++) {
        examine(watchdog, &watchdog->wards[i]);
        has_stall |= watchdog->wards[i].directory->is_stalled;
    }
    if (has_stall || watchdog->saw_stall)
        watchdog->options->on_stall(watchdog->options->context, has_stall);
    watchdog->saw_stall = has_stall;

    /* Raised before the look, so that a call which the look misses sees the flag. Whoever lowers it schedules. */
    watchdog->disk->observer_sleeps = true;
    if ((has_stall || !all_are_idle(watchdog)) && atomic_exchange(&watchdog->disk->observer_sleeps, false))
        schedule_round(watchdog);
}

Watchdog *watchdog_start(LogStore *store)
{
    guint count = store->directories->len;
    Watchdog *watchdog = g_malloc0(sizeof(Watchdog) + count * sizeof(Ward));
    *watchdog = (Watchdog){.options = &store->options,
                           .disk = &store->services.disk,
                           .scheduler = scheduler_new("disk-watchdog"),
                           .round_ms = store->options.stall_timeout_ms / ROUNDS_TO_STALL + 1,
                           .ward_count = count};
    for (guint i = 0; i < count; i++)
        watchdog->wards[i].directory = log_store_directory(store, i);
    watchdog->disk->wake_observer = schedule_round;
    watchdog->disk->observer = watchdog;
    schedule_round(watchdog);
    return watchdog;
}

void watchdog_stop(Watchdog *watchdog)
{
    scheduler_stop(watchdog->scheduler);
}

void watchdog_free(Watchdog *watchdog)
{
    watchdog_stop(watchdog);
    for (guint i = 0; i < watchdog->ward_count; i++)
        g_clear_pointer(&watchdog->wards[i].prober, scheduler_free);
    watchdog->disk->observer_sleeps = false;
    scheduler_free(watchdog->scheduler);
    g_free(watchdog);
}
