/* log_store_report.c - what is in each directory, and how much room it has. */
#include "storage/health.h"
#include "storage/log_store_private.h"

static LogReport report_log(LogStore *store, Log *log, Arena *arena)
{
    LogReport report = {{arena_text(arena, log->topic), log->partition}, .is_future = log->is_future};
    g_autoptr(Log) original = log->is_future ? log_store_find(store, report.name) : NULL;
    int64_t goal = original && !log_is_offline(original) ? log_offsets(original).end : -1;

    LogHealth health = {0};
    log_health(log, &health);
    report.bytes = health.bytes;
    if (log->is_future)
        report.offset_lag = goal < 0 ? -1 : MAX(goal - health.offsets.end, 0);
    return report;
}

static DirectoryReport report_directory(LogStore *store, LogDirectory *directory, Arena *arena)
{
    DirectoryReport report = {directory->path, .total_bytes = -1, .usable_bytes = -1};
    Disk *disk = &store->services.disk;
    report.is_offline =
        directory->is_offline ||
        !log_directory_check(directory, disk_space(disk, directory->path, &report.total_bytes, &report.usable_bytes),
                             "measure", directory->path);
    if (report.is_offline)
        return report;

    g_autoptr(GPtrArray) logs = log_directory_logs(directory);
    ARENA_ARRAY_RESERVE(arena, &report.logs, logs->len);
    for (guint i = 0; i < logs->len; i++)
        ARRAY_PUSH(&report.logs, report_log(store, logs->pdata[i], arena));
    return report;
}

DirectoryReports log_store_report(LogStore *store, Arena *arena)
{
    DirectoryReports reports;
    ARENA_ARRAY_RESERVE(arena, &reports, store->directories->len);
    for (guint i = 0; i < store->directories->len; i++)
        ARRAY_PUSH(&reports, report_directory(store, log_store_directory(store, i), arena));
    return reports;
}

TopicPartitionArray log_store_names(LogStore *store, Arena *arena)
{
    g_autoptr(GPtrArray) logs = log_store_live_logs(store);
    TopicPartitionArray names;
    ARENA_ARRAY_RESERVE(arena, &names, logs->len);
    for (guint i = 0; i < logs->len; i++) {
        const Log *log = logs->pdata[i];
        if (!log->is_future)
            ARRAY_PUSH(&names, (TopicPartition){arena_text(arena, log->topic), log->partition});
    }
    return names;
}
