#include "storage/disk.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/sort.h"

/* Far above any checkpoint, index or snapshot, and below what could exhaust memory. */
#define MAX_WHOLE_FILE_BYTES (1024 * MIB)

#define BEGIN_CALL(disk, call, path)   \
    DISK_CALL_SCOPE(disk, call, path); \
    DISK_TRY(disk_injected_fault(disk, call, path))

typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)

static DiskError outcome(int result)
{
    return result < 0 ? errno : 0;
}

const char *disk_error_text(DiskError error)
{
    if (error == DISK_FULL_TOO_LATE)
        return "No space left on device, at a step that cannot wait for any";
    return error == DISK_DAMAGED ? "A file is damaged" : g_strerror(error);
}

void disk_init(Disk *disk, size_t max_open_files, DiskFault *fault)
{
    *disk = (Disk){.fault = fault, .max_open_files = max_open_files, .lock = MUTEX_INIT(LOCK_DESCRIPTORS)};
    list_init(&disk->open_files);
}

void disk_count_calls(Disk *disk, const char *path, DiskCalls *calls)
{
    *calls = (DiskCalls){path, strlen(path), disk->counted};
    disk->counted = calls;
}

static bool is_within(const char *path, const DiskCalls *calls)
{
    return strncmp(path, calls->path, calls->path_size) == 0 &&
           (path[calls->path_size] == '/' || path[calls->path_size] == '\0');
}

atomic_uint *disk_enter(Disk *disk, DiskCall call, const char *path)
{
    DiskCalls *calls = disk->counted;
    if (!calls)
        return NULL;
    while (calls->next && !is_within(path, calls))
        calls = calls->next;
    bool is_lengthy = call == DISK_SYNC || call == DISK_SYNC_FILE_SYSTEM || call == DISK_RESIZE ||
                      call == DISK_REMOVE || call == DISK_SEND;
    atomic_uint *cohort = gauge_enter(is_lengthy ? &calls->lengthy : &calls->brief);
    if (G_UNLIKELY(disk->observer_sleeps) && atomic_exchange(&disk->observer_sleeps, false))
        disk->wake_observer(disk->observer);
    return cohort;
}

DiskError disk_injected_fault(Disk *disk, DiskCall call, const char *path)
{
    return G_UNLIKELY(disk->fault) ? disk->fault(call, path) : 0;
}

DiskError disk_open(Disk *disk, const char *path, int flags, int *descriptor)
{
    DISK_CALL_SCOPE(disk, DISK_OPEN, path);
    DiskError error;
    do {
        error = disk_injected_fault(disk, DISK_OPEN, path);
        if (!error)
            error = outcome(*descriptor = open(path, flags | O_CLOEXEC, 0666));
    } while (disk_error_is_shortage(error) && disk_close_idle_files(disk));
    return error;
}

DiskError disk_read_at(Disk *disk, const char *path, int descriptor, size_t position, MutableBytes into)
{
    BEGIN_CALL(disk, DISK_READ, path);
    for (size_t done = 0; done < into.size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(pread(descriptor, into.data + done, into.size - done, (off_t)(position + done)));
        if (count <= 0)
            return count ? errno : DISK_DAMAGED;
        done += (size_t)count;
    }
    return 0;
}

DiskError disk_write_at(Disk *disk, const char *path, int descriptor, size_t position, Bytes bytes)
{
    BEGIN_CALL(disk, DISK_WRITE, path);
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(pwrite(descriptor, bytes.data + done, bytes.size - done, (off_t)(position + done)));
        if (count < 0)
            return errno;
        done += (size_t)count;
    }
    return 0;
}

DiskError disk_stat(Disk *disk, const char *path, struct stat *status)
{
    BEGIN_CALL(disk, DISK_STAT, path);
    return outcome(stat(path, status));
}

static int64_t bytes_of_blocks(uint64_t count, uint64_t block_size)
{
    int64_t bytes;
    return __builtin_mul_overflow(count, block_size, &bytes) ? INT64_MAX : bytes;
}

DiskError disk_space(Disk *disk, const char *path, int64_t *total_bytes, int64_t *usable_bytes)
{
    struct statvfs status;
    BEGIN_CALL(disk, DISK_STAT, path);
    DISK_TRY(outcome(statvfs(path, &status)));
    *total_bytes = bytes_of_blocks(status.f_blocks, status.f_frsize);
    *usable_bytes = bytes_of_blocks(status.f_bavail, status.f_frsize);
    return 0;
}

DiskError disk_rename(Disk *disk, const char *from, const char *to)
{
    BEGIN_CALL(disk, DISK_RENAME, from);
    return outcome(rename(from, to));
}

DiskError disk_resize(Disk *disk, const char *path, size_t size)
{
    BEGIN_CALL(disk, DISK_RESIZE, path);
    return outcome(truncate(path, (off_t)size));
}

DiskError disk_make_directory(Disk *disk, const char *path)
{
    BEGIN_CALL(disk, DISK_MAKE_DIRECTORY, path);
    return outcome(mkdir(path, 0777));
}

DiskError disk_remove(Disk *disk, const char *path)
{
    BEGIN_CALL(disk, DISK_REMOVE, path);
    return disk_unless_missing(outcome(remove(path)));
}

DiskError disk_remove_directory(Disk *disk, const char *path)
{
    g_autoptr(GPtrArray) names = NULL;
    DISK_TRY(disk_list(disk, path, &names));
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *file = g_build_filename(path, names->pdata[i], NULL);
        DISK_TRY(disk_remove(disk, file));
    }
    return disk_remove(disk, path);
}

DiskError disk_list(Disk *disk, const char *path, GPtrArray **names)
{
    int descriptor;
    DISK_TRY(disk_open(disk, path, O_RDONLY | O_DIRECTORY, &descriptor));
    DIR *directory = fdopendir(descriptor);
    if (!directory) {
        close(descriptor);
        return ENOMEM;
    }
    *names = g_ptr_array_new_with_free_func(g_free);
    for (struct dirent *entry; errno = 0, (entry = readdir(directory));)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            g_ptr_array_add(*names, g_strdup(entry->d_name));
    DiskError error = errno;
    closedir(directory);
    g_ptr_array_sort(*names, compare_texts);
    return error;
}

DiskError disk_read_file(Disk *disk, const char *path, GString **contents)
{
    g_auto(Descriptor) descriptor = -1;
    struct stat status;
    DISK_TRY(disk_open(disk, path, O_RDONLY, &descriptor));
    DISK_TRY(outcome(fstat(descriptor, &status)));
    size_t size = (size_t)status.st_size;
    if (size > MAX_WHOLE_FILE_BYTES)
        return DISK_DAMAGED;
    g_autoptr(GString) read = g_string_set_size(g_string_sized_new(size), size);
    DISK_TRY(disk_read_at(disk, path, descriptor, 0, (MutableBytes){(uint8_t *)read->str, size}));
    *contents = g_steal_pointer(&read);
    return 0;
}

DiskError disk_write_file(Disk *disk, const char *path, Bytes contents)
{
    g_auto(Descriptor) descriptor = -1;
    DISK_TRY(disk_open(disk, path, O_WRONLY | O_CREAT | O_TRUNC, &descriptor));
    DiskError error = disk_write_at(disk, path, descriptor, 0, contents);
    return disk_error_is_full(error) ? disk_fatal_if_full(disk_remove(disk, path)) ?: error : error;
}

DiskError disk_append_file(Disk *disk, const char *path, Bytes contents)
{
    g_auto(Descriptor) descriptor = -1;
    struct stat status;
    DISK_TRY(disk_open(disk, path, O_WRONLY | O_CREAT, &descriptor));
    DISK_TRY(outcome(fstat(descriptor, &status)));
    size_t size = (size_t)status.st_size;
    DiskError error = disk_write_at(disk, path, descriptor, size, contents);
    return disk_error_is_full(error) ? disk_fatal_if_full(disk_resize(disk, path, size)) ?: error : error;
}

DiskError disk_sync_descriptor(Disk *disk, const char *path, int descriptor, int (*sync_call)(int))
{
    DiskCall call = sync_call == syncfs ? DISK_SYNC_FILE_SYSTEM : DISK_SYNC;
    DISK_CALL_SCOPE(disk, call, path);
    DiskError fault = disk_injected_fault(disk, call, path);
    /* The kernel has dropped what it could not write, and a second sync would succeed. */
    return disk_fatal_if_full(fault == DISK_PRETEND_SYNCED ? 0 : fault ?: outcome(sync_call(descriptor)));
}

void disk_probe(Disk *disk, const char *directory, int descriptor)
{
    DISK_CALL_SCOPE(disk, DISK_WRITE, directory);
    if (disk_injected_fault(disk, DISK_SYNC, directory) == 0 && futimens(descriptor, NULL) == 0)
        fsync(descriptor);
}

DiskError disk_reserve(Disk *disk, const char *directory, int64_t bytes, int *descriptor)
{
    g_auto(Descriptor) nameless = -1;
    DISK_TRY(disk_open(disk, directory, O_WRONLY | O_TMPFILE, &nameless));
    BEGIN_CALL(disk, DISK_WRITE, directory);
    DISK_TRY(outcome(TEMP_FAILURE_RETRY(fallocate(nameless, 0, 0, bytes))));
    *descriptor = nameless;
    nameless = -1;
    return 0;
}

static DiskError open_and_sync(Disk *disk, const char *path, int (*sync_call)(int))
{
    g_auto(Descriptor) descriptor = -1;
    DISK_TRY(disk_open(disk, path, O_RDONLY, &descriptor));
    return disk_sync_descriptor(disk, path, descriptor, sync_call);
}

DiskError disk_sync(Disk *disk, const char *path)
{
    return open_and_sync(disk, path, fsync);
}

DiskError disk_sync_file_system(Disk *disk, const char *path)
{
    return open_and_sync(disk, path, syncfs);
}

DiskError disk_replace_file(Disk *disk, const char *path, Bytes contents)
{
    g_autofree char *draft = g_strconcat(path, ".tmp", NULL);
    DISK_TRY(disk_write_file(disk, draft, contents));
    DISK_TRY(disk_sync(disk, draft));
    return disk_rename(disk, draft, path);
}
