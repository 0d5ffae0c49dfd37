/* log_fixture.h - a store with one log, on a disk that can fail any call.
 *
 * With ODRADEK_TEST_LOG set, the store logs as it does in a broker, and a property test names each seed.
 */
#pragma once

#include "record/builder.h"
#include "storage/log_store.h"
#include "tests/unit/unit.h"

#define ORDERS ((TopicPartition){STR("orders"), 0})

enum { TOMBSTONE = -1 };

/* A record. Its key and value are stored as decimal text, the value padded to VALUE_BYTES. */
typedef struct {
    int64_t offset, timestamp;
    int32_t key, value;
    int32_t leader_epoch;
    int64_t batch_base, batch_last;
} Item;

enum { VALUE_BYTES = 40 };

#define ITEM_AT(items, number) (&g_array_index(items, Item, number))

typedef struct {
    LogStoreOptions options;
    LogConfig config;
    bool has_no_background; /* flushes and removals wait for chores_run_all() */
    LogStore *store;
    Log *log; /* ORDERS */
} Fixture;

/* Empties the test's directory and mends the disk. The log has small segments, and keeps everything. */
Fixture fixture_new(void);
/* Returns its path. The log is created in the first. */
const char *fixture_add_directory(Fixture *fixture);
/* Opens the store, and leaves `log` unset. */
bool fixture_try_load(Fixture *fixture);
/* False if the store could not be loaded, or the log not created. */
bool fixture_try_open(Fixture *fixture);
void fixture_open(Fixture *fixture);
void fixture_close(Fixture *fixture);
/* Stops as SIGKILL does. */
void fixture_kill(Fixture *fixture);
/* The same, and mends the disk. */
void fixture_crash(Fixture *fixture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, fixture_crash)

/* Runs one cleaning on this thread, if one is due. */
bool fixture_clean(Fixture *fixture);
void fixture_clean_fully(Fixture *fixture);
/* Starts a new segment, unless the active one is empty. */
void seal_active_segment(Log *log);

/* Under the log directory. Valid until the next call. */
const char *data_path(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The paths of the log's files with this ending, in order. */
GPtrArray *log_files(const char *suffix);
guint count_log_files(const char *suffix);
char *read_text(const char *path);
void write_text(const char *path, const char *text);
void flip_byte(const char *path, off_t position);

/* After `calls_before` more calls of the kinds in the mask `1 << DiskCall`, fails `times` of them. */
typedef struct {
    unsigned kinds;
    int calls_before, times;
    int error;
    const char *path_part; /* only paths that hold this, or NULL */
} DiskFailure;

#define ANY_DISK_CALL (~0u)
enum { FOR_GOOD = INT32_MAX };

void disk_fail(DiskFailure failure);
/* Calls `interfere`, once, in the first sync of a path that holds `path_part`. No lock is held during a flush. */
void disk_interfere(const char *path_part, void (*interfere)(Fixture *), Fixture *fixture);
bool disk_has_failed(void);
int disk_call_count(DiskCall call);

void add_item(BatchBuilder *builder, const Item *item);
/* As a leader that is alone. Frees the builder's memory. */
KafkaError append_built(Log *log, BatchBuilder *builder, int32_t leader_epoch, LogAppend *appended);
/* As a follower, with the offsets that the records have. The high watermark moves to the end. */
KafkaError replicate_built(Log *log, BatchBuilder *builder);
typedef enum { ABORT, COMMIT } MarkerType;
BatchBuilder from_producer(int64_t id, int32_t sequence, bool is_transactional);
BatchBuilder marker_of(int64_t producer_id, MarkerType type, int64_t offset, int64_t timestamp);
/* As a follower. */
void write_marker(Log *log, int64_t producer_id, MarkerType type);
/* `count` batches of one record each, whose key and value are its offset. */
void append_numbered(Log *log, int count, int64_t timestamp);

/* Adds to `items` what one read gives, from `offset` on, and returns where to go on: -1 after an error. */
int64_t read_once(Log *log, int64_t offset, size_t max_bytes, GArray *items);
GArray *read_items(Log *log);
void assert_same_items(const GArray *found, const GArray *expected);

#define WAIT_UNTIL(condition)                                                           \
    for (gint64 deadline = g_get_monotonic_time() + 60 * G_USEC_PER_SEC; !(condition);) \
    ck_assert_msg(g_get_monotonic_time() < deadline, "never saw: %s", #condition), g_usleep(500)
