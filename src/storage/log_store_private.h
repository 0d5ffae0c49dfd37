/* log_store_private.h - what the files that make up the store share. */
#pragma once

#include "storage/cleaner.h"
#include "storage/log_private.h"

struct LogStore {
    LogServices services;
    LogStoreOptions options; /* without `directories` */
    GPtrArray *directories;  /* fixed after the open */
    Cleaner *cleaner;        /* from the start to the stop */

    Mutex lock;
    GHashTable *topics; /* name -> GHashTable of partition -> Log */
    bool is_closed;
    LogDirectoryFailed *on_failure;
    void *failure_context;
};

static inline LogDirectory *log_store_directory(const LogStore *store, guint number)
{
    return store->directories->pdata[number];
}

/* With the store's lock held, or before the load. The store takes the reference. */
void log_store_add(LogStore *store, Log *log);
Log *log_store_lookup(LogStore *store, TopicPartition name);

size_t log_store_live_directories(const LogStore *store);
bool log_store_require_live_directory(const LogStore *store, GError **error);

/* The logs of all live directories, taking from each in turn so that work on them spreads over the disks. */
GPtrArray *log_store_live_logs(LogStore *store);

void log_store_stop_background(LogStore *store);
void log_store_report_failures(void *store);
