#include "tests/unit/log_fixture.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/logging.h"
#include "storage/log_clean.h"
#include "storage/log_store_private.h"
#include "tests/unit/power.h"

enum { HOUR_MS = 3600 * 1000 };

static struct {
    Mutex lock;
    DiskFailure failure;
    bool has_failed;
    int calls[DISK_STAT + 1];
    struct Interference {
        const char *path_part;
        void (*run)(Fixture *);
        Fixture *fixture;
    } interference;
} disk = {.lock = {PTHREAD_MUTEX_INITIALIZER, LOCK_POOL}};

static int answer_disk_call(DiskCall exact_call, const char *path)
{
    DiskCall call = exact_call == DISK_SYNC_FILE_SYSTEM ? DISK_SYNC : exact_call;
    LOCK_SCOPE(&disk.lock);
    DiskFailure *failure = &disk.failure;
    disk.calls[call]++;
    if (failure->kinds & 1u << call && strstr(path, failure->path_part ?: "") && failure->calls_before-- <= 0 &&
        failure->times-- > 0) {
        disk.has_failed = true;
        return failure->error;
    }
    power_note_call(exact_call, path);
    if (call != DISK_SYNC)
        return 0;
    struct Interference interference = disk.interference;
    if (interference.run && strstr(path, interference.path_part)) {
        disk.interference.run = NULL;
        mutex_unlock(&disk.lock);
        interference.run(interference.fixture);
        mutex_lock(&disk.lock);
    }
    return DISK_PRETEND_SYNCED;
}

void disk_interfere(const char *path_part, void (*interfere)(Fixture *), Fixture *fixture)
{
    LOCK_SCOPE(&disk.lock);
    disk.interference = (struct Interference){path_part, interfere, fixture};
}

void disk_fail(DiskFailure failure)
{
    LOCK_SCOPE(&disk.lock);
    disk.failure = failure;
    disk.has_failed = false;
}

bool disk_has_failed(void)
{
    LOCK_SCOPE(&disk.lock);
    return disk.has_failed;
}

int disk_call_count(DiskCall call)
{
    LOCK_SCOPE(&disk.lock);
    return disk.calls[call];
}

const char *data_path(const char *format, ...)
{
    static char path[PATH_MAX];
    int length = g_snprintf(path, sizeof path, "%s/data/", unit_directory());
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(path + length, sizeof path - (size_t)length, format, arguments);
    va_end(arguments);
    return path;
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *log_files(const char *suffix)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) directory = g_dir_open(data_path("orders-0"), 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        if (g_str_has_suffix(name, suffix))
            g_ptr_array_add(paths, g_strdup(data_path("orders-0/%s", name)));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

guint count_log_files(const char *suffix)
{
    g_autoptr(GPtrArray) paths = log_files(suffix);
    return paths->len;
}

char *read_text(const char *path)
{
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

void write_text(const char *path, const char *text)
{
    ck_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, NULL));
}

void flip_byte(const char *path, off_t position)
{
    int file = open(path, O_RDWR);
    uint8_t byte;
    ck_assert_int_eq(pread(file, &byte, 1, position), 1);
    byte ^= 0x5a;
    ck_assert_int_eq(pwrite(file, &byte, 1, position), 1);
    close(file);
}

Fixture fixture_new(void)
{
    static char directory[PATH_MAX];
    static const char *const directories[] = {directory, NULL};
    unit_remove_directory();
    g_strlcpy(directory, data_path("."), sizeof directory);
    logging_configure(STDERR_FILENO, g_getenv("ODRADEK_TEST_LOG") ? LEVEL_DEBUG : LEVEL_OFF);
    power_forget();
    disk_fail((DiskFailure){0});
    return (Fixture){
        .options = {.directories = directories,
                    .keeps_topic_ids = true,
                    .retention_first_check_ms = HOUR_MS,
                    .retention_check_interval_ms = HOUR_MS,
                    .recovery_point_checkpoint_interval_ms = HOUR_MS,
                    .start_offset_checkpoint_interval_ms = HOUR_MS,
                    .high_watermark_checkpoint_interval_ms = HOUR_MS,
                    .producer_id_expiration_ms = HOUR_MS,
                    .producer_id_expiration_check_interval_ms = HOUR_MS,
                    .cleaner = {.map_bytes = MIB, .map_load_factor = 0.9},
                    .fault = answer_disk_call},
        .config = {.segment_bytes = 1024,
                   .segment_ms = INT64_MAX,
                   .segment_index_bytes = 1024 * 1024,
                   .index_interval_bytes = 200,
                   .flush_messages = INT64_MAX,
                   .flush_ms = INT64_MAX,
                   .retention_bytes = -1,
                   .retention_ms = -1,
                   .deletes = true,
                   .delete_retention_ms = HOUR_MS,
                   .max_compaction_lag_ms = INT64_MAX,
                   .record_rules.magic = 2},
    };
}

static LogConfig config_of(void *fixture, const char *topic G_GNUC_UNUSED)
{
    return ((Fixture *)fixture)->config;
}

const char *fixture_add_directory(Fixture *fixture)
{
    static char second[PATH_MAX];
    static const char *directories[] = {NULL, second, NULL};
    g_snprintf(second, sizeof second, "%s/other", unit_directory());
    directories[0] = fixture->options.directories[0];
    fixture->options.directories = directories;
    return second;
}

bool fixture_try_load(Fixture *fixture)
{
    if (!(fixture->store = log_store_open(&fixture->options, NULL)))
        return false;
    if (fixture->has_no_background) {
        LogServices *services = &fixture->store->services;
        scheduler_stop(services->upkeep);
        scheduler_stop(services->flusher.scheduler);
        scheduler_stop(services->remover.scheduler);
    }
    atomic_bool cancelled = false;
    return log_store_load(fixture->store, config_of, fixture, &cancelled, NULL);
}

bool fixture_try_open(Fixture *fixture)
{
    return fixture_try_load(fixture) &&
           log_store_create(fixture->store, ORDERS, (Uuid){{7}}, &fixture->config, &fixture->log) == KAFKA_NONE;
}

void fixture_open(Fixture *fixture)
{
    ck_assert(fixture_try_open(fixture));
}

void fixture_kill(Fixture *fixture)
{
    g_clear_pointer(&fixture->log, log_unref);
    g_clear_pointer(&fixture->store, log_store_free);
}

void fixture_crash(Fixture *fixture)
{
    fixture_kill(fixture);
    disk_fail((DiskFailure){0});
}

void fixture_close(Fixture *fixture)
{
    log_store_close(fixture->store);
    fixture_crash(fixture);
}

bool fixture_clean(Fixture *fixture)
{
    Throttle throttle = throttle_new(fixture->options.cleaner.max_bytes_per_second);
    return log_clean(fixture->log, &fixture->options.cleaner, &throttle);
}

void fixture_clean_fully(Fixture *fixture)
{
    while (fixture_clean(fixture))
        continue;
}

void seal_active_segment(Log *log)
{
    LOCK_SCOPE(&log->lock);
    if (log_active_segment(log)->size > 0)
        ck_assert_int_eq(log_roll(log, log->offsets.end), 0);
}

void add_item(BatchBuilder *builder, const Item *item)
{
    char key[16], value[VALUE_BYTES + 1];
    Record record = {.offset = item->offset, .timestamp = item->timestamp};
    record.key = (Bytes){(uint8_t *)key, (size_t)g_snprintf(key, sizeof key, "%d", item->key)};
    if (item->value != TOMBSTONE)
        record.value =
            (Bytes){(uint8_t *)value, (size_t)g_snprintf(value, sizeof value, "%0*d", VALUE_BYTES, item->value)};
    batch_builder_add(builder, &record);
}

KafkaError append_built(Log *log, BatchBuilder *builder, int32_t leader_epoch, LogAppend *appended)
{
    g_auto(Arena) arena = {0};
    g_auto(Buffer) batch = {0};
    batch_builder_finish(builder, &batch);
    batch_builder_clear(builder);
    ValidRecords records = {{batch.data, batch.size}, builder->count, -1, INT32_MAX};
    return log_append_as_leader(log, &records, leader_epoch, true, &arena, appended);
}

KafkaError replicate_built(Log *log, BatchBuilder *builder)
{
    g_auto(Buffer) batch = {0};
    batch_builder_finish(builder, &batch);
    batch_builder_clear(builder);
    KafkaError error = log_append_as_follower(log, buffer_bytes(&batch), &(LogAppend){0});
    log_set_high_watermark(log, INT64_MAX);
    return error;
}

BatchBuilder from_producer(int64_t id, int32_t sequence, bool is_transactional)
{
    BatchBuilder builder = batch_builder_new(2, CODEC_GZIP);
    builder.header.producer_id = id;
    builder.header.producer_epoch = 0;
    builder.header.base_sequence = sequence;
    builder.header.is_transactional = is_transactional;
    return builder;
}

BatchBuilder marker_of(int64_t producer_id, MarkerType type, int64_t offset, int64_t timestamp)
{
    BatchBuilder builder = from_producer(producer_id, -1, true);
    builder.header.codec = CODEC_NONE;
    builder.header.is_control = true;
    const uint8_t key[] = {0, 0, 0, type}, value[6] = {0};
    batch_builder_add(&builder, &(Record){offset, timestamp, {key, sizeof key}, {value, sizeof value}});
    return builder;
}

void write_marker(Log *log, int64_t producer_id, MarkerType type)
{
    BatchBuilder builder = marker_of(producer_id, type, log_offsets(log).end, wall_ms());
    ck_assert_int_eq(replicate_built(log, &builder), KAFKA_NONE);
}

void append_numbered(Log *log, int count, int64_t timestamp)
{
    for (int i = 0; i < count; i++) {
        int32_t offset = (int32_t)log_offsets(log).end;
        BatchBuilder builder = batch_builder_new(2, CODEC_NONE);
        add_item(&builder, &(Item){.timestamp = timestamp, .key = offset, .value = offset});
        ck_assert_int_eq(append_built(log, &builder, 0, &(LogAppend){0}), KAFKA_NONE);
    }
}

static int32_t number_in(Bytes text)
{
    int32_t number = 0;
    for (size_t i = 0; i < text.size; i++)
        number = number * 10 + text.data[i] - '0';
    return text.data ? number : TOMBSTONE;
}

static void add_records(Bytes batch, int64_t from, GArray *items)
{
    g_auto(RecordIterator) records = record_iterator_open(batch);
    const BatchHeader *header = &records.header;
    for (Record record; !header->is_control && record_iterator_next(&records, &record);) {
        Item item = {record.offset,        record.timestamp,    number_in(record.key), number_in(record.value),
                     header->leader_epoch, header->base_offset, header->last_offset};
        if (record.offset >= from)
            g_array_append_val(items, item);
    }
    if (records.status != RECORDS_OK || !batch_checksum_matches(batch))
        ck_abort_msg("the batch at offset %" PRId64 " is damaged", header->base_offset);
}

int64_t read_once(Log *log, int64_t offset, size_t max_bytes, GArray *items)
{
    g_auto(Arena) arena = {0};
    LogRead read;
    if (log_read(log, &(LogReadRequest){offset, max_bytes, .wants_whole_batch = true}, &arena, &read) != KAFKA_NONE)
        return -1;
    if (!read.slice)
        return read.offsets.end;
    MutableBytes bytes = {arena_alloc_raw(&arena, read.slice->size), read.slice->size};
    if (!read.slice->read(read.slice, 0, bytes))
        return -1;
    int64_t next = -1;
    BatchHeader header;
    for (Bytes rest = bytes_of(bytes); batch_read_header(rest, &header) == BATCH_OK && header.size <= rest.size;
         rest = (Bytes){rest.data + header.size, rest.size - header.size}) {
        if (header.last_offset < offset)
            ck_abort_msg("a read from %" PRId64 " began too early", offset);
        add_records((Bytes){rest.data, header.size}, offset, items);
        next = header.last_offset + 1;
    }
    return next;
}

GArray *read_items(Log *log)
{
    GArray *items = g_array_new(false, false, sizeof(Item));
    LogOffsets offsets = log_offsets(log);
    for (int64_t offset = offsets.start; offset < offsets.end;)
        if ((offset = read_once(log, offset, MIB, items)) < 0)
            ck_abort_msg("a read failed after %u records", items->len);
    return items;
}

void assert_same_items(const GArray *found, const GArray *expected)
{
    for (guint i = 0; i < MIN(found->len, expected->len); i++) {
        const Item *a = ITEM_AT(found, i), *b = ITEM_AT(expected, i);
        if (a->offset != b->offset || a->timestamp != b->timestamp || a->key != b->key || a->value != b->value ||
            a->leader_epoch != b->leader_epoch)
            ck_abort_msg("found %d=%d at offset %" PRId64 ", but expected %d=%d at %" PRId64, a->key, a->value,
                         a->offset, b->key, b->value, b->offset);
    }
    ck_assert_uint_eq(found->len, expected->len);
}
