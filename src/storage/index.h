/* index.h - a segment's offset index or time index: a file of entries with rising keys, and the newest ones in memory.
 *
 * Locking  The log's lock, except for index_search_finish().
 */
#pragma once

#include "storage/disk.h"

/* An offset index maps a relative offset to a position, and a time index a timestamp to a relative offset. */
typedef enum { OFFSET_INDEX_ENTRY_BYTES = 8, TIME_INDEX_ENTRY_BYTES = 12 } IndexEntrySize;

typedef struct {
    int64_t key;
    int32_t value;
} IndexEntry;

/* Stands before the first entry: no timestamp, and the start of the segment. */
#define NO_INDEX_ENTRY ((IndexEntry){-1, 0})

typedef struct {
    CachedFile file;
    IndexEntrySize entry_size;
    bool file_exists;
    size_t saved_count;
    GArray *unsaved; /* IndexEntry; NULL while there are none */
    IndexEntry last;
} Index;

/* Takes `path`. The index is empty, and has no file, until index_load() or index_save(). */
void index_init(Index *index, Disk *disk, char *path, IndexEntrySize entry_size);
void index_clear(Index *index);

/* Reads the count and the last entry. DISK_DAMAGED if the file is missing, ragged, or padded with zeros. */
DiskError index_load(Index *index);

size_t index_count(const Index *index);
size_t index_unsaved_count(const Index *index);

/* Ignores an entry whose key does not rise. */
void index_add(Index *index, IndexEntry entry);
DiskError index_save(Index *index);

/* Empties the index and its file. */
DiskError index_reset(Index *index);

/* Drops the entries at or past a relative offset from an index that is saved. */
DiskError index_drop_from(Index *index, int64_t relative_offset);

/* A search for the last entry whose key is at most `key`. It begins under the log's lock, and reads outside it. */
typedef struct {
    Index *index;
    int64_t key;
    size_t count_to_read; /* 0 when `found` is settled */
    int64_t key_above;
    IndexEntry found;
} IndexSearch;

IndexSearch index_search_begin(Index *index, int64_t key);
DiskError index_search_finish(IndexSearch *search);
