/* log_store_report.c - what is in each directory, and how much room it has. */
#include "storage/health.h"
#include "storage/log_store_private.h"

static int64_t lag_of_copy(LogStore *store, TopicPartition name, int64_t end_offset)
{
    g_autoptr(Log) original = log_store_find(store, name);
    LogHealth goal;
    bool is_known = original && !log_is_offline(original) && log_health(original, &goal);
    return is_known ? MAX(goal.offsets.end - end_offset, 0) : -1;
}

static DirectoryReport report_directory(LogStore *store, LogDirectory *directory, Arena *arena)
{
    const DirectoryReport offline = {directory->path, .is_offline = true, .total_bytes = -1, .usable_bytes = -1};
    const DirectoryReport stalled = {directory->path, .is_stalled = true, .total_bytes = -1, .usable_bytes = -1};
    if (directory->is_offline)
        return offline;
    if (directory->is_stalled)
        return stalled;
    DirectoryReport report = {directory->path};
    DiskError error = disk_space(&store->services.disk, directory->path, &report.total_bytes, &report.usable_bytes);
    if (!log_directory_check(directory, error, "measure", directory->path))
        return offline;

    g_autoptr(GPtrArray) logs = log_directory_logs(directory);
    ARENA_ARRAY_RESERVE(arena, &report.logs, logs->len);
    for (guint i = 0; i < logs->len; i++) {
        Log *log = logs->pdata[i];
        LogHealth health;
        if (!log_health(log, &health))
            return stalled;
        TopicPartition name = {arena_text(arena, log->topic), log->partition};
        int64_t lag = log->is_future ? lag_of_copy(store, name, health.offsets.end) : 0;
        ARRAY_PUSH(&report.logs, (LogReport){name, health.bytes, log->is_future, lag});
    }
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
