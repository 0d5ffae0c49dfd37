/* log_create.c - the files of a new log, and its topic id. On a full disk they wait until there is room. */
#include "base/logging.h"
#include "storage/log_identity.h"
#include "storage/log_private.h"

static DiskError write_topic_id(Log *log, Uuid topic_id)
{
    /* By way of a rename, since Kafka fails the whole directory over an empty file. */
    g_autofree char *path = log_file_path(log, TOPIC_ID_FILE);
    g_autofree char *draft = log_file_path(log, TOPIC_ID_FILE ".tmp");
    g_autoptr(GString) text = g_string_new("version: 0\ntopic_id: ");
    UuidText id = uuid_format(topic_id);
    g_string_append(text, id.text);
    DISK_TRY(disk_write_file(log_disk(log), draft, bytes_of_string(text)));
    DISK_TRY(disk_rename(log_disk(log), draft, path));
    log->unsynced.topic_id = true;
    log->unsynced.own_folder = true;
    return 0;
}

static bool would_store(const Log *log, Uuid topic_id)
{
    return !uuid_is_zero(topic_id) && log->directory->services->keeps_topic_ids;
}

static DiskError log_write_topic_id(Log *log, Uuid topic_id)
{
    if (!would_store(log, topic_id))
        return 0;
    DISK_TRY(write_topic_id(log, topic_id));
    log->topic_id = topic_id;
    return 0;
}

/* Whatever has the name was not there at the start, or is no directory. Either way it is nobody's log. */
DiskError log_clear_the_way(const Log *log, const char *path)
{
    g_autofree char *aside = log_unique_path(log, log->directory, STRAY_SUFFIX);
    DISK_TRY(disk_rename(log_disk(log), path, aside));
    LOG_LIMITED(LEVEL_WARN, "%s was in the way of a new replica, and is now %s. Remove it unless you need it.", path,
                aside);
    return 0;
}

static DiskError make_directory(Log *log)
{
    DiskError error = disk_make_directory(log_disk(log), log->path);
    if (error != EEXIST)
        return error;
    return log_clear_the_way(log, log->path) ?: disk_make_directory(log_disk(log), log->path);
}

DiskError log_create(Log *log, Uuid topic_id)
{
    DISK_TRY(make_directory(log));
    log->unsynced.parent_folder = true;
    DiskError error = log_write_topic_id(log, topic_id) ?: log_add_segment(log, 0);
    if (error) {
        /* Without a descriptor, since that may be what is short. */
        g_autofree char *path = log_file_path(log, TOPIC_ID_FILE);
        disk_remove(log_disk(log), path);
        disk_remove(log_disk(log), log->path);
        return error;
    }
    log->is_loaded = true;
    return 0;
}

void log_create_without_files(Log *log, Uuid topic_id)
{
    Segment *empty = segment_new(log_disk(log), log->path, 0);
    empty->is_inspected = true;
    g_ptr_array_add(log->segments, empty);
    if (would_store(log, topic_id))
        log->topic_id = topic_id;
    log->owed = OWES_ALL_FILES;
    log->is_loaded = true;
}

DiskError log_write_owed_files(Log *log)
{
    if (log->owed == OWES_TOPIC_ID) {
        DISK_TRY(write_topic_id(log, log->topic_id));
    } else if (log->owed == OWES_ALL_FILES) {
        DISK_TRY(log_create(log, log->topic_id));
        g_ptr_array_remove_index(log->segments, 0);
    }
    log->owed = OWES_NOTHING;
    return 0;
}

static KafkaError adopt_topic_id(Log *log, Uuid topic_id)
{
    if (!would_store(log, topic_id))
        return KAFKA_NONE;
    DiskError error = log->owed == OWES_ALL_FILES ? 0 : write_topic_id(log, topic_id);
    KafkaError refusal = log_check(log, error, "write the topic id of");
    /* The controller would count the replica as lost until the next start. */
    if (disk_error_is_full(error))
        log->owed = OWES_TOPIC_ID;
    else if (refusal)
        return refusal;
    log->topic_id = topic_id;
    return KAFKA_NONE;
}

KafkaError log_set_topic_id(Log *log, Uuid topic_id)
{
    LOCK_SCOPE(&log->lock);
    if (!log_is_usable(log))
        return KAFKA_STORAGE_ERROR;
    if (uuid_is_zero(log->topic_id))
        return adopt_topic_id(log, topic_id);
    return uuid_is_zero(topic_id) || uuid_equal(log->topic_id, topic_id) ? KAFKA_NONE : KAFKA_INCONSISTENT_TOPIC_ID;
}

void log_make_up_for_full_disk(Log *log)
{
    LOCK_SCOPE(&log->lock);
    if (!log_is_usable(log) || log_check(log, log_write_owed_files(log), "create"))
        return;
    log_schedule_flush(log);
    if (log->recovery_point < log_active_segment(log)->base_offset)
        log_sync_sealed_segments_soon(log);
}
