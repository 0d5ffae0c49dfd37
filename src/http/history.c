#include "http/history.h"

#include "api/request_counts.h"
#include "base/lock.h"
#include "base/scheduler.h"
#include "replica/census.h"

enum { SAMPLE_INTERVAL_MS = 5000, KEPT_SAMPLES = 720, AGING_INTERVAL_MS = 60000 };

typedef struct {
    int64_t time_ms;
    uint64_t bytes_in, bytes_out;
} Sample;

struct History {
    const Services *services;
    Scheduler *scheduler;

    Mutex lock;
    size_t count;
    Sample ring[KEPT_SAMPLES];
};

static Sample sample_now(const History *history)
{
    TrafficCounts total = traffic_total(replicas_traffic(history->services->replicas));
    return (Sample){monotonic_ms(), total.counts[TRAFFIC_BYTES_IN], total.counts[TRAFFIC_BYTES_OUT]};
}

static void take_sample(void *context)
{
    History *history = context;
    Sample sample = sample_now(history);
    LOCK_SCOPE(&history->lock);
    history->ring[history->count++ % KEPT_SAMPLES] = sample;
}

static void age_histograms(void *context)
{
    const Services *services = ((const History *)context)->services;
    for (int kind = 0; kind < REQUEST_KINDS; kind++)
        histogram_age(&services->request_counts->kinds[kind].durations);
    histogram_age(zk_session_counts(services->zookeeper).durations);
}

History *history_start(const Services *services)
{
    History *history = g_new0(History, 1);
    history->services = services;
    history->lock = MUTEX_INIT(LOCK_LEAF);
    take_sample(history);
    history->scheduler = scheduler_new("http-history");
    scheduler_every(history->scheduler, SAMPLE_INTERVAL_MS, SAMPLE_INTERVAL_MS, take_sample, history);
    scheduler_every(history->scheduler, AGING_INTERVAL_MS, AGING_INTERVAL_MS, age_histograms, history);
    return history;
}

void history_free(History *history)
{
    scheduler_free(history->scheduler);
    g_free(history);
}

static Throughput between(Sample from, Sample to, Sample now)
{
    double seconds = (double)MAX(to.time_ms - from.time_ms, 1) / 1000;
    return (Throughput){(double)(now.time_ms - to.time_ms) / 1000, (double)(to.bytes_in - from.bytes_in) / seconds,
                        (double)(to.bytes_out - from.bytes_out) / seconds};
}

ThroughputSeries history_read(History *history, Arena *arena)
{
    ARRAY_OF(Sample) samples;
    ARENA_ARRAY_RESERVE(arena, &samples, KEPT_SAMPLES);
    mutex_lock(&history->lock);
    for (size_t i = history->count - MIN(history->count, KEPT_SAMPLES); i < history->count; i++)
        ARRAY_PUSH(&samples, history->ring[i % KEPT_SAMPLES]);
    mutex_unlock(&history->lock);

    /* Now takes the place of the latest sample, since a rate over a moment would be mostly chance. */
    Sample now = sample_now(history);
    samples.count = MAX(samples.count, 2);
    samples.items[samples.count - 1] = now;
    ThroughputSeries series;
    ARENA_ARRAY_RESERVE(arena, &series, samples.count);
    for (size_t i = 1; i < samples.count; i++)
        ARRAY_PUSH(&series, between(samples.items[i - 1], samples.items[i], now));
    return series;
}
