#include "storage/standing.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/logging.h"
#include "storage/log_store_private.h"

/* Names the page cache that holds a directory's unflushed data: this boot's, for this very lock file. NULL if the
 * system does not tell. */
static char *describe_page_cache(const LogDirectory *directory)
{
    g_autofree char *boot_id = NULL;
    struct stat lock;
    if (!g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot_id, NULL, NULL) ||
        fstat(directory->lock_descriptor, &lock) < 0)
        return NULL;
    return g_strdup_printf("%s %ju %ju\n", g_strchomp(boot_id), (uintmax_t)lock.st_dev, (uintmax_t)lock.st_ino);
}

/* The note needs no sync, and its failure no report: without it, the next start assumes the worst. */
void log_directory_note_boot(LogDirectory *directory)
{
    g_autofree char *note = describe_page_cache(directory);
    if (note)
        (void)!pwrite(directory->lock_descriptor, note, strlen(note), 0);
}

void log_directory_find_standing(LogDirectory *directory)
{
    char found[128] = "";
    g_autofree char *note = describe_page_cache(directory);
    bool has_note = pread(directory->lock_descriptor, found, sizeof found - 1, 0) > 0;
    if (!directory->was_clean) {
        directory->standing = note && g_str_has_prefix(found, note) ? STANDING_KILLED : STANDING_UNSURE;
        return;
    }
    directory->standing = STANDING_INTACT;
    directory->was_stopped_by_kafka = note && !has_note; /* which removes the lock file */
    log_directory_note_boot(directory);
}

void log_find_standing(Log *log)
{
    if (log->is_future)
        return;
    /* Kafka does not keep that checkpoint up to date, and has led or followed with the log since. */
    int64_t stored = log->directory->was_stopped_by_kafka ? 0 : MIN(log->checkpointed[STANDINGS], STANDING_MISSING);
    log->standing = MAX(log->directory->standing, stored == STANDING_SHORT ? STANDING_UNSURE : (Standing)stored);
    if (log->offsets.end >= log->checkpointed[HIGH_WATERMARKS])
        return;
    log->standing = MAX(log->standing, STANDING_SHORT);
    LOG_LIMITED(LEVEL_WARN,
                "%s has lost committed records: it ends at offset %" PRId64 ", and had reached %" PRId64 ".",
                log->label, log->offsets.end, log->checkpointed[HIGH_WATERMARKS]);
}

int64_t log_committed_offset(const Log *log)
{
    return MAX(log->offsets.high_watermark, log->standing == STANDING_SHORT ? log->checkpointed[HIGH_WATERMARKS] : 0);
}

Standing log_standing(Log *log)
{
    LOCK_SCOPE(&log->lock);
    return log->standing;
}

static void checkpoint_now(void *context)
{
    LogDirectory *directory = context;
    directory->is_checkpoint_due = false;
    log_directory_checkpoint_all(directory);
}

static void checkpoint_soon(LogDirectory *directory)
{
    if (!atomic_exchange(&directory->is_checkpoint_due, true))
        scheduler_after(directory->services->upkeep, 0, checkpoint_now, directory);
}

void log_set_standing(Log *log, Standing standing)
{
    LOCK_SCOPE(&log->lock);
    Standing before = log->standing;
    log->standing = standing;
    if (standing > before) {
        log_directory_note_truncation(log->directory);
    } else if (standing < before && before > STANDING_KILLED) {
        log_directory_note_change(log->directory, HIGH_WATERMARKS);
        log_directory_note_change(log->directory, STANDINGS);
        checkpoint_soon(log->directory);
    }
}

Testimony log_testify(Log *log, Arena *arena)
{
    LOCK_SCOPE(&log->lock);
    Testimony testimony = {.standing = (int8_t)log->standing,
                           .end_offset = log->offsets.end,
                           .committed_offset = log_committed_offset(log),
                           .min_insync_replicas = log->config.min_insync_replicas};
    ARENA_ARRAY_RESERVE(arena, &testimony.epochs, log->epochs.count);
    for (size_t i = 0; i < log->epochs.count && log->epochs.starts[i].start_offset < log->offsets.end; i++)
        ARRAY_PUSH(&testimony.epochs,
                   (TestifiedEpoch){log->epochs.starts[i].epoch, log->epochs.starts[i].start_offset});
    return testimony;
}

static void flush_now(void *log)
{
    log_flush(log);
}

void log_secure_soon(Log *log)
{
    LOCK_SCOPE(&log->lock);
    if (log->directory->has_changed[HIGH_WATERMARKS])
        checkpoint_soon(log->directory);
    if (log->recovery_point < log->offsets.end)
        chores_add(&log->directory->services->flusher, 0, flush_now, log_ref(log), (GDestroyNotify)log_unref);
}

bool log_store_may_lack_logs(const LogStore *store)
{
    for (guint i = 0; i < store->directories->len; i++)
        if (log_store_directory(store, i)->may_lack_logs)
            return true;
    return false;
}
