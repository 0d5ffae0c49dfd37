#include "storage/set_aside.h"

#include <inttypes.h>

#include "base/logging.h"
#include "storage/log_private.h"

#define SET_ASIDE_SUFFIX ".set-aside" LOG_SUFFIX
#define PIECE_BYTES MIB

enum { MAX_TOPIC_CHARACTERS = 180 }; /* so that the whole name fits */

typedef struct {
    Log *log;
    LogDirectory *directory;
    const char *path;
    int64_t max_bytes;
    int64_t next_offset;
    bool has_written, has_counted;
} Copy;

static DiskError count_bytes(LogDirectory *directory)
{
    Disk *disk = &directory->services->disk;
    g_autoptr(GPtrArray) names = NULL;
    DISK_TRY(disk_list(disk, directory->path, &names));
    directory->set_aside_bytes = 0;
    for (guint i = 0; i < names->len; i++) {
        if (!g_str_has_suffix(names->pdata[i], SET_ASIDE_SUFFIX))
            continue;
        g_autofree char *path = g_build_filename(directory->path, names->pdata[i], NULL);
        struct stat status = {0};
        DISK_TRY(disk_unless_missing(disk_stat(disk, path, &status)));
        directory->set_aside_bytes += status.st_size;
    }
    return 0;
}

/* The files are counted before the first copy, and again when they seem too many: some may have been removed. */
static DiskError find_room(Copy *copy, size_t wanted, size_t *room)
{
    const int64_t *used = &copy->directory->set_aside_bytes;
    if (!copy->has_counted && (*used == 0 || copy->max_bytes - *used < (int64_t)wanted)) {
        DISK_TRY(count_bytes(copy->directory));
        copy->has_counted = true;
    }
    *room = (size_t)CLAMP(copy->max_bytes - *used, 0, (int64_t)wanted);
    return 0;
}

/* EDQUOT if not one more batch fits. */
static DiskError copy_piece(Copy *copy)
{
    g_auto(Arena) arena = {0};
    LogRead read;
    LogReadRequest request = {copy->next_offset, PIECE_BYTES, .wants_whole_batch = true};
    if (log_read(copy->log, &request, &arena, &read) != KAFKA_NONE || !read.slice)
        return DISK_DAMAGED;
    size_t room;
    DISK_TRY(find_room(copy, read.slice->size, &room));
    uint8_t *bytes = ARENA_NEW_ARRAY(&arena, uint8_t, room);
    if (!read.slice->read(read.slice, 0, (MutableBytes){bytes, room}))
        return errno;

    size_t size = 0;
    int64_t next_offset = copy->next_offset;
    for (BatchHeader header;
         size < room && batch_read_header((Bytes){bytes + size, room - size}, &header) == BATCH_OK &&
         header.size <= room - size;
         size += header.size)
        next_offset = header.last_offset + 1;
    if (next_offset <= copy->next_offset)
        return room < read.slice->size ? EDQUOT : DISK_DAMAGED;

    copy->directory->set_aside_bytes += (int64_t)size;
    DISK_TRY(disk_append_file(log_disk(copy->log), copy->path, (Bytes){bytes, size}));
    copy->next_offset = next_offset;
    copy->has_written = true;
    return 0;
}

void log_set_aside(Log *log, int64_t offset, int64_t max_bytes)
{
    LogOffsets offsets = log_offsets(log);
    int64_t first = MAX(offset, offsets.start);
    LogDirectory *directory = log->directory;
    g_autofree char *suffix = g_strdup_printf(".%.*s-%d.%" PRId64 SET_ASIDE_SUFFIX, MAX_TOPIC_CHARACTERS, log->topic,
                                              log->partition, g_get_real_time());
    g_autofree char *path = offset_file_path(directory->path, first, suffix);

    TURN_SCOPE(&directory->set_aside_turn);
    Copy copy = {log, directory, path, max_bytes, first};
    DiskError error = 0;
    while (!error && copy.next_offset < offsets.end)
        error = copy_piece(&copy);
    if (copy.has_written) {
        error = disk_sync(log_disk(log), path) ?: disk_sync(log_disk(log), directory->path) ?: error;
        LOG_WARN("Set aside offsets %" PRId64 " to %" PRId64 " of %s in %s. Read it with kafka-dump-log.sh "
                 "--print-data-log --files, and then remove it.",
                 first, copy.next_offset - 1, log->label, path);
    }
    if (error)
        LOG_ERROR("Cannot set aside all of %s up to offset %" PRId64 ", and the rest is lost: %s.", log->label,
                  offsets.end - 1,
                  error == EDQUOT ? "odradek.set.aside.max.bytes is reached. Raise it, or remove the older "
                                    "*" SET_ASIDE_SUFFIX " files"
                                  : disk_error_text(error));
}
