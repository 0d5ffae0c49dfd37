/* disk.h - the one layer through which storage touches files.
 *
 * Here and throughout this folder, a function that returns DiskError gives 0 or an errno.
 *
 * Threads  Any, with any lock before LOCK_DESCRIPTORS held. Only a truncation holds one across a sync.
 */
#pragma once

#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/bytes.h"
#include "base/list.h"
#include "base/lock.h"
#include "base/scheduler.h"
#include "storage/disk_call.h"
#include "storage/gauge.h"

typedef int DiskError;

enum {
    DISK_DAMAGED = EILSEQ,                /* the bytes were read, but make no sense */
    DISK_STALE = ESTALE,                  /* the file was cut or dropped meanwhile */
    DISK_AWAITS_ROOM = EINPROGRESS,       /* not tried, since the directory is known to be full */
    DISK_FULL_TOO_LATE = ENOTRECOVERABLE, /* the room ran out in a step that can be neither undone nor repeated */
};

#define DISK_TRY(call)             \
    do {                           \
        DiskError tried_ = (call); \
        if (tried_)                \
            return tried_;         \
    } while (0)

/* The process is short of something, and the disk is not to blame. */
static inline bool disk_error_is_shortage(DiskError error)
{
    return error == EMFILE || error == ENFILE || error == ENOMEM;
}

static inline bool disk_error_is_full(DiskError error)
{
    return error == ENOSPC || error == EDQUOT;
}

/* For a write that can be left for later, or left out. */
static inline DiskError disk_unless_full(DiskError error)
{
    return disk_error_is_full(error) ? 0 : error;
}

/* For a step after which the directory cannot simply wait for room. */
static inline DiskError disk_fatal_if_full(DiskError error)
{
    return disk_error_is_full(error) ? DISK_FULL_TOO_LATE : error;
}

static inline DiskError disk_unless_missing(DiskError error)
{
    return error == ENOENT ? 0 : error;
}

const char *disk_error_text(DiskError error);

/* The calls under way in one directory. */
typedef struct DiskCalls {
    const char *path;
    size_t path_size;
    struct DiskCalls *next;
    Gauge brief;
    Gauge lengthy; /* those with no bound: syncs, freeing a file's blocks, and sends, which wait for the client too */
} DiskCalls;

typedef struct {
    DiskFault *fault;
    DiskCalls *counted;
    atomic_bool observer_sleeps; /* the next call lowers it, and wakes the observer */
    Task *wake_observer;
    void *observer;
    size_t max_open_files;
    Mutex lock;
    ListLink open_files; /* CachedFile, next to be considered for closing first */
    size_t open_count;
} Disk;

void disk_init(Disk *disk, size_t max_open_files, DiskFault *fault);

/* Before any call: counts those on `path` and under it in `calls`. Borrows both. */
void disk_count_calls(Disk *disk, const char *path, DiskCalls *calls);
atomic_uint *disk_enter(Disk *disk, DiskCall call, const char *path);

/* Counts a call as under way until the end of the enclosing block. */
#define DISK_CALL_SCOPE(disk, call, path) \
    __attribute__((cleanup(gauge_leave), unused)) atomic_uint *G_PASTE(cohort_, __LINE__) = disk_enter(disk, call, path)

/* The smallest sync there is, of an open file in the directory, counted as a brief call. It needs no room. */
void disk_probe(Disk *disk, const char *directory, int descriptor);
/* Takes up room in the directory's file system until the descriptor is closed. */
DiskError disk_reserve(Disk *disk, const char *directory, int64_t bytes, int *descriptor);

/* By path. These keep no descriptor. */
DiskError disk_open(Disk *disk, const char *path, int flags, int *descriptor);
DiskError disk_stat(Disk *disk, const char *path, struct stat *status);
DiskError disk_space(Disk *disk, const char *path, int64_t *total_bytes, int64_t *usable_bytes);
DiskError disk_rename(Disk *disk, const char *from, const char *to);
DiskError disk_resize(Disk *disk, const char *path, size_t size);
DiskError disk_make_directory(Disk *disk, const char *path);
DiskError disk_remove(Disk *disk, const char *path);           /* a missing file is no error */
DiskError disk_remove_directory(Disk *disk, const char *path); /* with the files in it */
DiskError disk_list(Disk *disk, const char *path, GPtrArray **names);
DiskError disk_read_file(Disk *disk, const char *path, GString **contents);
DiskError disk_write_file(Disk *disk, const char *path, Bytes contents);  /* on a full disk, leaves no file */
DiskError disk_append_file(Disk *disk, const char *path, Bytes contents); /* on a full disk, adds nothing */
DiskError disk_sync(Disk *disk, const char *path);                        /* a file or a directory */
DiskError disk_sync_file_system(Disk *disk, const char *path);

/* Writes "<path>.tmp", syncs it and renames it. The caller syncs the directory. */
DiskError disk_replace_file(Disk *disk, const char *path, Bytes contents);

static inline Bytes bytes_of_string(const GString *string)
{
    return (Bytes){(const uint8_t *)string->str, string->len};
}

/* A file whose descriptor is opened on first use, and closed again when others need one more. Using an open one takes
 * no lock. Past the limit, more are opened only while all are in use. */
typedef struct {
    Disk *disk;
    char *path;
    ListLink link;
    int descriptor;
    atomic_uint users; /* with a flag while it is closed */
    atomic_bool was_used;
    atomic_bool is_unsynced;
    bool is_retired; /* under the disk's lock */
} CachedFile;

/* Takes `path`. */
void cached_file_init(CachedFile *file, Disk *disk, char *path);
void cached_file_clear(CachedFile *file);

/* Opens a new, empty file, whether or not there was one. */
DiskError cached_file_create(CachedFile *file);

/* Keeps `file->descriptor` open until the release. */
DiskError cached_file_hold(CachedFile *file);
void cached_file_release(CachedFile *file);

/* Call before the path stops naming this file. A descriptor that is held stays usable; after that, DISK_STALE. */
void cached_file_retire(CachedFile *file);

/* DISK_DAMAGED if the file ends too soon. */
DiskError cached_file_read(CachedFile *file, size_t position, MutableBytes into);
DiskError cached_file_write(CachedFile *file, size_t position, Bytes bytes);
DiskError cached_file_resize(CachedFile *file, size_t size);
DiskError cached_file_set_modified(CachedFile *file, int64_t time_ms);
DiskError cached_file_sync(CachedFile *file); /* if it was changed */

DiskError disk_sync_descriptor(Disk *disk, const char *path, int descriptor, int (*sync_call)(int));

/* For disk.c and cached_file.c. */
DiskError disk_injected_fault(Disk *disk, DiskCall call, const char *path);
DiskError disk_read_at(Disk *disk, const char *path, int descriptor, size_t position, MutableBytes into);
DiskError disk_write_at(Disk *disk, const char *path, int descriptor, size_t position, Bytes bytes);
bool disk_close_idle_files(Disk *disk);

static inline int64_t disk_modified_ms(const struct stat *status)
{
    return (int64_t)status->st_mtim.tv_sec * 1000 + status->st_mtim.tv_nsec / 1000000;
}
