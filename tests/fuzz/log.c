/* log.c - a log directory of any files: segments, indexes, snapshots and checkpoints.
 *
 * Whatever they hold, a log that opens must serve what it is given next, and still have that after a restart.
 */
#include <inttypes.h>
#include <sys/stat.h>

#include "fuzz.h"
#include "record/builder.h"
#include "storage/log_clean.h"
#include "storage/log_store.h"
#include "storage/offset_range.h"
#include "storage/producers.h"
#include "storage/segment.h"
#include "storage/snapshot_format.h"
#include "tools/rescue/scan.h"

#define ORDERS ((TopicPartition){STR("orders"), 0})

enum { HOUR_MS = 3600 * 1000, MOST_FILES = 16 };

static const char *const files[] = {
    /* A bare suffix follows an offset. */
    ".log",
    ".index",
    ".timeindex",
    ".txnindex",
    ".snapshot",
    ".log.swap",
    ".index.swap",
    ".log.cleaned",
    "orders-0/leader-epoch-checkpoint",
    "orders-0/partition.metadata",
    "recovery-point-offset-checkpoint",
    "log-start-offset-checkpoint",
    "replication-offset-checkpoint",
    "cleaner-offset-checkpoint",
    "odradek-standing-checkpoint",
    "meta.properties",
    "./.kafka_cleanshutdown",
    "./.lock",
    (SEAM_SUFFIX),
};

static const LogConfig config = {
    .segment_bytes = 1024,
    .segment_ms = INT64_MAX,
    .segment_index_bytes = 1024,
    .index_interval_bytes = 100,
    .flush_messages = INT64_MAX,
    .flush_ms = INT64_MAX,
    .retention_bytes = -1,
    .retention_ms = -1,
    .compacts = true,
    .delete_retention_ms = HOUR_MS,
    .max_compaction_lag_ms = INT64_MAX,
    .record_rules.magic = 2,
};

static const CleanerOptions cleaner = {.map_bytes = 4 * KIB, .map_load_factor = 0.9};

static int64_t offset_named_by(uint8_t byte)
{
    static const int64_t edges[] = {INT32_MAX, MAX_LOG_END, MAX_LOG_END + 2, INT64_MAX};
    return byte < 0xf0 ? byte : edges[byte >> 2 & 3] - (byte & 3);
}

static void seal_snapshot(MutableBytes snapshot)
{
    g_auto(Buffer) empty = {0};
    snapshot_begin(&empty);
    if (snapshot.size >= empty.size)
        snapshot_finish(&(Buffer){snapshot.data, snapshot.size});
}

/* A byte for its name, whose top bit spares its checksums, another for any offset in that, and its content. */
static const char *take_file(Arena *arena, Bytes *input)
{
    uint8_t choice = take_byte(input);
    const char *name = files[(choice & 0x7f) % G_N_ELEMENTS(files)];
    if (!strchr(name, '/') && *name == '.')
        name = arena_printf(arena, "orders-0/%020" PRId64 "%s", offset_named_by(take_byte(input)), name).data;
    MutableBytes content = take_part(arena, input);
    if (choice < 0x80 && strstr(name, LOG_SUFFIX))
        seal_batches(content);
    if (choice < 0x80 && strstr(name, SNAPSHOT_SUFFIX))
        seal_snapshot(content);
    scratch_file(arena, name, bytes_of(content));
    return name;
}

/* Whether they are all segments and seams. */
static bool take_files(Arena *arena, Bytes input)
{
    INVARIANT(mkdir(scratch_path(arena, "orders-0"), 0700) == 0);
    bool are_segments = true;
    for (int i = 0; i < MOST_FILES && input.size > 0; i++) {
        const char *name = take_file(arena, &input);
        are_segments &= g_str_has_suffix(name, LOG_SUFFIX) || g_str_has_suffix(name, SEAM_SUFFIX);
    }
    return are_segments;
}

static int skip_syncs(DiskCall call, const char *path G_GNUC_UNUSED)
{
    return call == DISK_SYNC ? DISK_PRETEND_SYNCED : 0;
}

static LogConfig config_of(void *context G_GNUC_UNUSED, const char *topic G_GNUC_UNUSED)
{
    return config;
}

typedef struct {
    LogStore *store;
    Log *log; /* NULL if it did not open */
} Opened;

static Opened open_log(Arena *arena)
{
    LogStoreOptions options = {.directories = (const char *[]){scratch_path(arena, "."), NULL},
                               .keeps_topic_ids = true,
                               .producer_id_expiration_ms = INT32_MAX,
                               .fault = skip_syncs};
    atomic_bool cancelled = false;
    Opened opened = {0};
    if (SUCCEEDS(opened.store = log_store_open(&options, error)) &&
        SUCCEEDS(log_store_load(opened.store, config_of, NULL, &cancelled, error)))
        opened.log = log_store_find(opened.store, ORDERS);
    return opened;
}

static void crash(Opened *opened)
{
    g_clear_pointer(&opened->log, log_unref);
    g_clear_pointer(&opened->store, log_store_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Opened, crash)

/* Null if the read fails or finds nothing. */
static Bytes read_from(Arena *arena, Log *log, LogReadRequest request)
{
    g_auto(Arena) reading = {0};
    LogRead read;
    if (log_read(log, &request, &reading, &read) != KAFKA_NONE || !read.slice)
        return (Bytes){0};
    MutableBytes bytes = {arena_alloc_raw(arena, read.slice->size), read.slice->size};
    return read.slice->read(read.slice, 0, bytes) ? bytes_of(bytes) : (Bytes){0};
}

static void look_around(Arena *arena, Log *log)
{
    LogOffsets offsets = log_offsets(log);
    INVARIANT(0 <= offsets.start && offsets.start <= offsets.high_watermark && offsets.high_watermark <= offsets.end);
    int64_t stable_offset = 0;
    if (log_stable_offset(log, &stable_offset) == KAFKA_NONE)
        INVARIANT(stable_offset <= offsets.high_watermark);

    const int64_t places[] = {offsets.start, offsets.start + (offsets.end - offsets.start) / 2, offsets.end - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        Bytes found = read_from(arena, log, (LogReadRequest){places[i], 300, true, i == 0, .stable_only = i == 1});
        BatchHeader header;
        if (found.data)
            INVARIANT(batch_read_header(found, &header) == BATCH_OK && header.last_offset >= places[i]);
    }
    TimestampedOffset newest;
    if (log_find_max_timestamp(log, &newest) == KAFKA_NONE)
        log_find_by_time(log, MAX(newest.timestamp, 0), &newest);
    log_end_of_epoch(log, log_epoch_of_start(log));
    log_list_producers(log, arena, &(ActiveProducerArray){0});
}

/* The batch as it was stored, or null if the log refuses it. */
static Bytes append_one(Arena *arena, Log *log, bool is_idempotent, LogAppend *appended)
{
    g_auto(BatchBuilder) builder = batch_builder_new(2, CODEC_NONE);
    if (is_idempotent) {
        builder.header.producer_id = 1;
        builder.header.producer_epoch = 0;
        builder.header.base_sequence = 0;
    }
    batch_builder_add(&builder, &(Record){.key = {(const uint8_t *)"last", 4}, .value = {(const uint8_t *)"", 0}});
    g_auto(Buffer) batch = {0};
    batch_builder_finish(&builder, &batch);
    ValidRecords records = {{batch.data, batch.size}, 1, -1, INT32_MAX};
    if (log_append_as_leader(log, &records, MAX(log_latest_epoch(log), 0), true, arena, appended) != KAFKA_NONE ||
        appended->is_duplicate)
        return (Bytes){0};
    return arena_bytes(arena, buffer_bytes(&batch));
}

static void expect_last_batch(Arena *arena, Log *log, int64_t offset, Bytes batch)
{
    INVARIANT(log_offsets(log).end == offset + 1);
    INVARIANT(same_bytes(read_from(arena, log, (LogReadRequest){offset, MIB}), batch));
}

static void directory(Arena *arena, Bytes input)
{
    enum { CLEANS = 1, TRUNCATES = 2, STOPS_CLEANLY = 4, IS_IDEMPOTENT = 8 };
    uint8_t flags = take_byte(&input);
    MutableBytes from_leader = take_part(arena, &input);
    seal_batches(from_leader);
    take_files(arena, input);

    g_auto(Opened) opened = open_log(arena);
    Log *log = opened.log;
    if (!log)
        return;
    look_around(arena, log);
    if (flags & TRUNCATES) {
        log_truncate(log, log_offsets(log).high_watermark);
        log_store_checkpoint_truncations(opened.store);
    }
    if (log_append_as_follower(log, bytes_of(from_leader), &(LogAppend){0}) == KAFKA_NONE)
        log_set_high_watermark(log, INT64_MAX);
    if (flags & CLEANS) {
        Throttle throttle = throttle_new(0);
        log_clean(log, &cleaner, &throttle);
    }
    look_around(arena, log);

    LogAppend appended;
    Bytes batch = append_one(arena, log, flags & IS_IDEMPOTENT, &appended);
    if (!batch.data)
        return;
    expect_last_batch(arena, log, appended.first_offset, batch);
    /* After a crash, recovery reads more than a clean start did, and may rightly cut the log at older damage. */
    if (flags & STOPS_CLEANLY)
        log_store_close(opened.store);
    crash(&opened);
    opened = open_log(arena);
    INVARIANT(opened.log);
    if (flags & STOPS_CLEANLY)
        expect_last_batch(arena, opened.log, appended.first_offset, batch);
}

/* The takeover and the rescue look at a directory without opening it. The rescue must foresee where recovery cuts. */
static void surveyed_directory(Arena *arena, Bytes input)
{
    static const char identity[] = "version=0\nbroker.id=1\n";
    scratch_file(arena, "meta.properties", (Bytes){(const uint8_t *)identity, strlen(identity)});
    bool has_only_segments = take_files(arena, input);
    Scan scan;
    if (!SUCCEEDS(scan_directories(arena, scratch_config(arena), &scan, error)) || !has_only_segments)
        return;
    g_auto(Opened) opened = open_log(arena);
    INVARIANT(!opened.log || log_offsets(opened.log).end == scan.replicas.items[0].end_offset);
}

static Bytes rewrite_snapshot(Arena *arena, Bytes snapshot)
{
    Producers producers = {0};
    g_auto(Buffer) written = {0};
    if (producers_decode(&producers, snapshot))
        producers_encode(&producers, &written);
    producers_list(&producers, arena);
    producers_clear(&producers);
    return arena_bytes(arena, buffer_bytes(&written));
}

static void snapshot(Arena *arena, Bytes input)
{
    MutableBytes bytes = take_part(arena, &input);
    seal_snapshot(bytes);
    Bytes written = rewrite_snapshot(arena, bytes_of(bytes));
    INVARIANT(rewrite_snapshot(arena, written).size == written.size);
}

Parser *const log_parsers[] = {directory, snapshot, surveyed_directory, NULL};
