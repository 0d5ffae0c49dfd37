#include "migration/partition_survey.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "migration/survey.h"
#include "record/iterator.h"

enum {
    TAIL_BYTES = 16 * 1024,
    OFFSETS_TAIL_BYTES = 256 * 1024, /* a group is stored far less often than its offsets */
    MAX_RECORD_BYTES = 4 << 20,      /* once decompressed, so that a small tail cannot hold up the start */
    INDEX_ENTRY_BYTES = 8,
    MAGIC_POSITION = 16,
    NEWEST_MAGIC = 2,
    LAST_PLAUSIBLE_MAGIC = 7, /* a higher one is more likely damage, which recovery deals with */
    GROUP_KEY_VERSION = 2,
};

Str file_excerpt(Arena *arena, const char *directory, const char *name, size_t position, size_t most)
{
    int descriptor = open(arena_printf(arena, "%s/%s", directory, name).data, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return (Str){0};
    char *data = arena_alloc_raw(arena, most + 1);
    ssize_t size = pread(descriptor, data, most, (off_t)position);
    close(descriptor);
    if (size < 0)
        return (Str){0};
    data[size] = '\0';
    return (Str){data, (size_t)size};
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

StrArray directory_names(Arena *arena, const char *path)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, compare_names);
    StrArray names;
    ARENA_ARRAY_RESERVE(arena, &names, (size_t)MAX(count, 0));
    for (int i = 0; i < count; i++) {
        if (!g_str_equal(entries[i]->d_name, ".") && !g_str_equal(entries[i]->d_name, ".."))
            ARRAY_PUSH(&names, arena_text(arena, entries[i]->d_name));
        free(entries[i]);
    }
    free((void *)entries);
    return names;
}

static size_t file_size(Arena *arena, const char *directory, const char *name)
{
    struct stat status;
    return stat(arena_printf(arena, "%s/%s", directory, name).data, &status) == 0 ? (size_t)status.st_size : 0;
}

/* Of an entry of the index that is `distance` entries before its end. 0 in an index that is short, or still padded. */
static size_t indexed_position(Arena *arena, const char *path, const char *segment, size_t distance)
{
    const char *name = arena_printf(arena, "%.*s.index", (int)strcspn(segment, "."), segment).data;
    size_t entries = file_size(arena, path, name) / INDEX_ENTRY_BYTES;
    if (entries <= distance)
        return 0;
    Str entry = file_excerpt(arena, path, name, (entries - distance) * INDEX_ENTRY_BYTES, INDEX_ENTRY_BYTES);
    return entry.size == INDEX_ENTRY_BYTES ? (uint32_t)load_int32((const uint8_t *)entry.data + sizeof(int32_t)) : 0;
}

static unsigned traces_in_offsets(Bytes batch, size_t *record_bytes)
{
    unsigned traces = 0;
    g_auto(RecordIterator) records = record_iterator_open(batch);
    for (Record record; record_iterator_next(&records, &record);) {
        *record_bytes += record.key.size + record.value.size + record.headers.size + 1;
        if (record.key.size < sizeof(int16_t) || record.value.size < sizeof(int16_t) ||
            load_int16(record.value.data) != 3)
            continue;
        uint16_t key_version = (uint16_t)load_int16(record.key.data);
        if (key_version <= GROUP_KEY_VERSION)
            traces |= key_version == GROUP_KEY_VERSION ? TRACE_GROUP_WITH_INSTANCE_IDS : TRACE_OFFSET_WITH_EPOCH;
    }
    return traces;
}

/* Every format begins with an offset, a size and its number. */
static bool is_in_later_format(Bytes rest, const char *segment, size_t bytes_in_file)
{
    if (rest.size <= MAGIC_POSITION)
        return false;
    uint64_t relative_offset = (uint64_t)load_int64(rest.data) - g_ascii_strtoull(segment, NULL, 10);
    size_t size = (uint32_t)load_int32(rest.data + sizeof(int64_t));
    uint8_t magic = rest.data[MAGIC_POSITION];
    return magic > NEWEST_MAGIC && magic <= LAST_PLAUSIBLE_MAGIC && relative_offset <= INT32_MAX &&
           size > MAGIC_POSITION && size + BATCH_PREFIX_BYTES <= bytes_in_file;
}

static bool survey_segment(Arena *arena, const char *path, const char *segment, size_t size, bool holds_offsets,
                           unsigned *traces, GError **error)
{
    /* An index has an entry every 4 KiB or so. */
    size_t window = holds_offsets ? OFFSETS_TAIL_BYTES : TAIL_BYTES;
    size_t position = indexed_position(arena, path, segment, window / 8192);
    Str tail = file_excerpt(arena, path, segment, position, window);
    Bytes rest = {(const uint8_t *)tail.data, tail.size};
    size_t record_bytes = 0;
    for (BatchHeader header; batch_read_header(rest, &header) == BATCH_OK;) {
        /* Nothing is concluded from a batch that may be damaged, unless it is only too long for the window. */
        bool is_whole = header.size <= rest.size;
        Bytes batch = {rest.data, header.size};
        if (is_whole ? !batch_checksum_matches(batch) : position + header.size > size)
            return true;
        *traces |= (header.magic == NEWEST_MAGIC ? TRACE_FORMAT_2 : 0) | (header.codec == CODEC_ZSTD ? TRACE_ZSTD : 0);
        if (!is_whole)
            return true;
        if (holds_offsets && !header.is_control && record_bytes < MAX_RECORD_BYTES)
            *traces |= traces_in_offsets(batch, &record_bytes);
        rest = (Bytes){rest.data + header.size, rest.size - header.size};
        position += header.size;
    }
    return !is_in_later_format(rest, segment, size - position) ||
           survey_refuse_format(CAUSE("%s/%s holds records in format %d", path, segment, rest.data[MAGIC_POSITION]),
                                error);
}

bool partition_survey(const char *path, bool holds_offsets, unsigned *traces, GError **error)
{
    g_auto(Arena) arena = {0};
    Str metadata = file_excerpt(&arena, path, "partition.metadata", 0, sizeof "version: 99");
    if (metadata.data && g_str_has_prefix(metadata.data, "version: ")) {
        int64_t version = g_ascii_strtoll(metadata.data + strlen("version: "), NULL, 10);
        if (version > 0)
            return survey_refuse_format(CAUSE("%s/partition.metadata has version %d", path, (int)version), error);
        *traces |= TRACE_TOPIC_IDS;
    }

    StrArray names = directory_names(&arena, path);
    for (size_t i = names.count; i-- > 0;) {
        const char *name = names.items[i].data;
        size_t size = g_str_has_suffix(name, ".log") ? file_size(&arena, path, name) : 0;
        if (size > 0)
            return survey_segment(&arena, path, name, size, holds_offsets, traces, error);
    }
    return true;
}
