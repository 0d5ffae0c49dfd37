/* cached_file.c - the descriptor cache. It closes by the clock algorithm, so that a use only sets a flag. */
#include "storage/disk.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/descriptors.h"

#define CLOSED (1u << 31)

/* How many descriptors the cache gives back when the process has none left. */
enum { FILES_CLOSED_IN_A_SHORTAGE = 64 };

void cached_file_init(CachedFile *file, Disk *disk, char *path)
{
    *file = (CachedFile){.disk = disk, .path = path, .descriptor = -1, .users = CLOSED};
}

/* Returns the descriptor, for the caller to close, or -1 if the file is in use or closed already. */
static int take_if_idle(CachedFile *file)
{
    unsigned idle = 0;
    if (!atomic_compare_exchange_strong(&file->users, &idle, CLOSED))
        return -1;
    list_unlink(&file->link);
    file->disk->open_count--;
    return file->descriptor;
}

static bool close_one(Disk *disk)
{
    for (size_t steps = 2 * disk->open_count; steps > 0; steps--) {
        CachedFile *file = CONTAINER_OF(disk->open_files.next, CachedFile, link);
        int descriptor = atomic_exchange(&file->was_used, false) ? -1 : take_if_idle(file);
        if (descriptor >= 0) {
            close(descriptor);
            return true;
        }
        list_unlink(&file->link);
        list_append(&disk->open_files, &file->link);
    }
    return false;
}

bool disk_close_idle_files(Disk *disk)
{
    LOCK_SCOPE(&disk->lock);
    int closed = 0;
    while (closed < FILES_CLOSED_IN_A_SHORTAGE && close_one(disk))
        closed++;
    return closed > 0;
}

void cached_file_retire(CachedFile *file)
{
    mutex_lock(&file->disk->lock);
    file->is_retired = true;
    int descriptor = take_if_idle(file);
    mutex_unlock(&file->disk->lock);
    if (descriptor >= 0)
        close(descriptor); /* slow, for the last descriptor of a large file that was removed */
}

void cached_file_clear(CachedFile *file)
{
    cached_file_retire(file);
    g_free(file->path);
}

/* The last descriptors are for peers and ZooKeeper, so among those the cache trades one file for another. */
static void leave_reserve(Disk *disk, int *descriptor)
{
    if (descriptor_is_within(*descriptor, DESCRIPTORS_FOR_CLIENTS) || !close_one(disk))
        return;
    int lower = fcntl(*descriptor, F_DUPFD_CLOEXEC, 0);
    if (lower >= 0) {
        close(MAX(lower, *descriptor));
        *descriptor = MIN(lower, *descriptor);
    }
}

/* Settles an open that ran outside the lock. Meanwhile another thread may have opened the file, or retired it. */
static DiskError adopt(CachedFile *file, int *descriptor, DiskError open_error)
{
    Disk *disk = file->disk;
    LOCK_SCOPE(&disk->lock);
    if (!(atomic_load(&file->users) & CLOSED))
        return 0;
    if (file->is_retired || open_error)
        return file->is_retired ? DISK_STALE : open_error;
    while (disk->open_count >= disk->max_open_files && close_one(disk))
        continue;
    leave_reserve(disk, descriptor);
    file->descriptor = *descriptor;
    *descriptor = -1;
    list_append(&disk->open_files, &file->link);
    disk->open_count++;
    atomic_fetch_and(&file->users, ~CLOSED);
    return 0;
}

static DiskError hold(CachedFile *file, int open_flags)
{
    atomic_store_explicit(&file->was_used, true, memory_order_relaxed);
    if (G_LIKELY(!(atomic_fetch_add(&file->users, 1) & CLOSED)))
        return 0;
    int descriptor = -1;
    DiskError error = disk_open(file->disk, file->path, O_RDWR | open_flags, &descriptor);
    error = adopt(file, &descriptor, error);
    if (descriptor >= 0)
        close(descriptor);
    if (error)
        cached_file_release(file);
    return error;
}

DiskError cached_file_hold(CachedFile *file)
{
    return hold(file, 0);
}

void cached_file_release(CachedFile *file)
{
    atomic_fetch_sub(&file->users, 1);
}

static DiskError release_changed(CachedFile *file, DiskError error)
{
    atomic_store_explicit(&file->is_unsynced, true, memory_order_release);
    cached_file_release(file);
    return error;
}

DiskError cached_file_create(CachedFile *file)
{
    DISK_TRY(hold(file, O_CREAT | O_TRUNC));
    return release_changed(file, 0);
}

DiskError cached_file_read(CachedFile *file, size_t position, MutableBytes into)
{
    DISK_TRY(cached_file_hold(file));
    DiskError error = disk_read_at(file->disk, file->path, file->descriptor, position, into);
    cached_file_release(file);
    return error;
}

DiskError cached_file_write(CachedFile *file, size_t position, Bytes bytes)
{
    DISK_TRY(cached_file_hold(file));
    return release_changed(file, disk_write_at(file->disk, file->path, file->descriptor, position, bytes));
}

DiskError cached_file_resize(CachedFile *file, size_t size)
{
    DISK_TRY(cached_file_hold(file));
    DISK_CALL_SCOPE(file->disk, DISK_RESIZE, file->path);
    DiskError error = disk_injected_fault(file->disk, DISK_RESIZE, file->path);
    if (!error && ftruncate(file->descriptor, (off_t)size) < 0)
        error = errno;
    return release_changed(file, error);
}

DiskError cached_file_set_modified(CachedFile *file, int64_t time_ms)
{
    DISK_TRY(cached_file_hold(file));
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {time_ms / 1000, time_ms % 1000 * 1000000}};
    DISK_CALL_SCOPE(file->disk, DISK_WRITE, file->path);
    DiskError error = disk_injected_fault(file->disk, DISK_WRITE, file->path);
    if (!error && futimens(file->descriptor, times) < 0)
        error = errno;
    return release_changed(file, error);
}

DiskError cached_file_sync(CachedFile *file)
{
    if (!atomic_load(&file->is_unsynced))
        return 0;
    DISK_TRY(cached_file_hold(file));
    atomic_store(&file->is_unsynced, false);
    DiskError error = disk_sync_descriptor(file->disk, file->path, file->descriptor, fdatasync);
    cached_file_release(file);
    return error;
}
