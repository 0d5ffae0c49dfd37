#include "storage/index.h"

#include "base/buffer.h"

enum { BLOCK_ENTRIES = 512, VALUE_BYTES = 4 };

static IndexEntry entry_at(const Index *index, const uint8_t *entries, size_t number)
{
    const uint8_t *at = entries + number * index->entry_size;
    return (IndexEntry){
        .key = index->entry_size == TIME_INDEX_ENTRY_BYTES ? load_int64(at) : load_int32(at),
        .value = load_int32(at + index->entry_size - VALUE_BYTES),
    };
}

static void store_entry(const Index *index, uint8_t *at, IndexEntry entry)
{
    if (index->entry_size == TIME_INDEX_ENTRY_BYTES)
        store_int64(at, entry.key);
    else
        store_int32(at, (int32_t)entry.key);
    store_int32(at + index->entry_size - VALUE_BYTES, entry.value);
}

void index_init(Index *index, Disk *disk, char *path, IndexEntrySize entry_size)
{
    *index = (Index){.entry_size = entry_size, .last = NO_INDEX_ENTRY};
    cached_file_init(&index->file, disk, path);
}

void index_clear(Index *index)
{
    cached_file_clear(&index->file);
    g_clear_pointer(&index->unsaved, g_array_unref);
}

/* DISK_DAMAGED unless the entries rise. */
static DiskError read_block(Index *index, size_t first, size_t count, uint8_t *block)
{
    DISK_TRY(
        cached_file_read(&index->file, first * index->entry_size, (MutableBytes){block, count * index->entry_size}));
    IndexEntry previous = NO_INDEX_ENTRY;
    for (size_t i = 0; i < count; i++) {
        IndexEntry entry = entry_at(index, block, i);
        if (entry.key <= previous.key || entry.value < previous.value)
            return DISK_DAMAGED;
        previous = entry;
    }
    return 0;
}

static DiskError read_last_entry(Index *index)
{
    uint8_t block[2 * TIME_INDEX_ENTRY_BYTES];
    size_t count = MIN(index->saved_count, 2);
    index->last = NO_INDEX_ENTRY;
    if (count == 0)
        return 0;
    DISK_TRY(read_block(index, index->saved_count - count, count, block));
    index->last = entry_at(index, block, count - 1);
    return 0;
}

DiskError index_load(Index *index)
{
    struct stat status;
    DiskError error = disk_stat(index->file.disk, index->file.path, &status);
    if (error)
        return error == ENOENT ? DISK_DAMAGED : error;
    index->file_exists = true;
    index->saved_count = (size_t)status.st_size / index->entry_size;
    return (size_t)status.st_size % index->entry_size ? DISK_DAMAGED : read_last_entry(index);
}

size_t index_unsaved_count(const Index *index)
{
    return index->unsaved ? index->unsaved->len : 0;
}

size_t index_count(const Index *index)
{
    return index->saved_count + index_unsaved_count(index);
}

void index_add(Index *index, IndexEntry entry)
{
    if (entry.key <= index->last.key)
        return;
    if (!index->unsaved)
        index->unsaved = g_array_new(false, false, sizeof entry);
    g_array_append_val(index->unsaved, entry);
    index->last = entry;
}

DiskError index_save(Index *index)
{
    if (!index->file_exists)
        DISK_TRY(cached_file_create(&index->file));
    index->file_exists = true;
    if (!index->unsaved)
        return 0;

    g_auto(Buffer) encoded = {0};
    for (guint i = 0; i < index->unsaved->len; i++)
        store_entry(index, buffer_extend(&encoded, index->entry_size), g_array_index(index->unsaved, IndexEntry, i));
    DISK_TRY(cached_file_write(&index->file, index->saved_count * index->entry_size, buffer_bytes(&encoded)));
    index->saved_count += index->unsaved->len;
    g_clear_pointer(&index->unsaved, g_array_unref);
    return 0;
}

DiskError index_reset(Index *index)
{
    DiskError error = cached_file_resize(&index->file, 0);
    DISK_TRY(disk_unless_missing(error));
    index->file_exists = !error;
    index->saved_count = 0;
    index->last = NO_INDEX_ENTRY;
    g_clear_pointer(&index->unsaved, g_array_unref);
    return 0;
}

DiskError index_drop_from(Index *index, int64_t relative_offset)
{
    uint8_t block[BLOCK_ENTRIES * TIME_INDEX_ENTRY_BYTES];
    for (size_t kept_in_block = 0; kept_in_block == 0 && index->saved_count > 0;) {
        size_t count = MIN(index->saved_count, BLOCK_ENTRIES);
        DISK_TRY(read_block(index, index->saved_count - count, count, block));
        for (; kept_in_block < count; kept_in_block++) {
            IndexEntry entry = entry_at(index, block, kept_in_block);
            if ((index->entry_size == TIME_INDEX_ENTRY_BYTES ? entry.value : entry.key) >= relative_offset)
                break;
        }
        index->saved_count -= count - kept_in_block;
    }
    DISK_TRY(cached_file_resize(&index->file, index->saved_count * index->entry_size));
    return read_last_entry(index);
}

IndexSearch index_search_begin(Index *index, int64_t key)
{
    IndexSearch search = {.index = index, .key = key, .key_above = index->last.key, .found = index->last};
    if (key >= index->last.key)
        return search;
    for (size_t i = index_unsaved_count(index); i-- > 0;) {
        search.found = g_array_index(index->unsaved, IndexEntry, i);
        if (search.found.key <= key)
            return search;
        search.key_above = search.found.key;
    }
    search.found = NO_INDEX_ENTRY;
    search.count_to_read = index->saved_count;
    return search;
}

/* Keys mostly rise evenly, so a block read at the interpolated place mostly holds the answer. Every other step
 * halves the range instead, which bounds the reads when they do not. */
DiskError index_search_finish(IndexSearch *search)
{
    uint8_t block[BLOCK_ENTRIES * TIME_INDEX_ENTRY_BYTES];
    size_t low = 0, high = search->count_to_read;
    for (bool interpolates = true; low < high; interpolates = !interpolates) {
        double key_below = (double)search->found.key;
        double share = ((double)search->key - key_below) / MAX((double)search->key_above - key_below, 1.0);
        size_t middle = low + (size_t)((interpolates ? CLAMP(share, 0.0, 1.0) : 0.5) * (double)(high - low));
        size_t count = MIN(high - low, BLOCK_ENTRIES);
        size_t first = MIN(MAX(middle, low + count / 2) - count / 2, high - count);
        DISK_TRY(read_block(search->index, first, count, block));

        size_t below = 0;
        while (below < count && entry_at(search->index, block, below).key <= search->key)
            below++;
        if (below > 0) {
            search->found = entry_at(search->index, block, below - 1);
            low = first + below;
        }
        if (below < count) {
            search->key_above = entry_at(search->index, block, below).key;
            high = first + below;
        }
    }
    search->count_to_read = 0;
    return 0;
}
