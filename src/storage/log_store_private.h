/* log_store_private.h - what the files that make up the store share. */
#pragma once

#include "storage/cleaner.h"
#include "storage/log_private.h"
#include "storage/throttle.h"
#include "storage/watchdog.h"

typedef struct {
    Scheduler *scheduler; /* from the start, if there is more than one directory */
    Throttle throttle;
    int64_t reserved_bytes; /* of a destination's free space, for the logs and checkpoints that are there already */
    size_t idle_steps;      /* in a row, on the scheduler's thread */

    /* Under the store's lock. */
    GHashTable *futures; /* label -> the copy, with a reference */
    ListLink queue;      /* the copies that have an original to follow */
    GHashTable *choices; /* label -> LogDirectory, for logs that are not here yet */
    bool is_scheduled;
} Moves;

typedef struct {
    _Atomic int64_t cleanings, bytes, last_duration_ms, dirtiest_percent;
} CleanerCounts;

struct LogStore {
    LogServices services;
    LogStoreOptions options; /* without `directories` */
    GPtrArray *directories;  /* fixed after the open */
    Cleaner *cleaner;        /* from the start to the stop */
    Watchdog *watchdog;      /* from the start, if there is a timeout */
    GPtrArray *surplus;      /* logs that the open found, and that the load deletes */
    Moves moves;
    CleanerCounts cleaner_counts;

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

bool log_store_require_live_directory(const LogStore *store, GError **error);

/* The logs of all live directories, taking from each in turn so that work on them spreads over the disks. */
GPtrArray *log_store_live_logs(LogStore *store);

void log_store_stop_background(LogStore *store);
void log_store_report_failures(void *store);

/* log_store_moves.c */
/* With the store's lock held, or before the load. The store takes the reference. */
void log_store_add_future(LogStore *store, Log *future);
/* With the lock held, as a log is created or deleted. Returns the directory that was chosen for it, or NULL. */
LogDirectory *log_store_forget_moves(LogStore *store, TopicPartition name);
void log_store_resume_moves(LogStore *store); /* at the end of the load */
void log_store_start_moves(LogStore *store);  /* with the lock held */
/* Gives the next move one step. False if there is none, or it has to wait. */
bool log_store_advance_moves(LogStore *store);
