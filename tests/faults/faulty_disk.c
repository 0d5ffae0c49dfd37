/* faulty_disk.c - linked into faulty/odradekd, which is the broker on disks that machine.py can spoil.
 *
 * While the link $FAULTY_DISK exists, with the text "ERRNO PATH", calls under that path fail.
 * Each file that is written bears, in an attribute, how many of its bytes a loss of power would leave. */
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "storage/log_store.h"

#define SYNCED_SIZE "user.synced"

/* The linker's names for what it redirects. */
LogStore *open_plain_store(const LogStoreOptions *options, GError **error) __asm__("__real_log_store_open");
LogStore *open_faulty_store(const LogStoreOptions *options, GError **error) __asm__("__wrap_log_store_open");
int sync_every_file(int descriptor) __asm__("__wrap_syncfs");

static void set_synced_size(const char *path, int64_t size)
{
    if (setxattr(path, SYNCED_SIZE, &size, sizeof size, 0) < 0 && errno == ENOTSUP)
        g_error("the file system of %s has no extended attributes", path);
}

/* A file that is new to us is taken to be on the disk, and so is a truncation. */
static void before_write(const char *path, int64_t size)
{
    int64_t synced;
    if (getxattr(path, SYNCED_SIZE, &synced, sizeof synced) < 0 || synced > size)
        set_synced_size(path, size);
}

static int ordered_failure(DiskCall call, const char *path)
{
    char order[PATH_MAX] = "", *spoiled;
    const char *link = getenv("FAULTY_DISK");
    if (!link || readlink(link, order, sizeof order - 1) < 0)
        return 0;
    int error = (int)strtol(order, &spoiled, 10);
    bool needs_room = call == DISK_WRITE || call == DISK_MAKE_DIRECTORY;
    return g_str_has_prefix(path, spoiled + 1) && (error != ENOSPC || needs_room) ? error : 0;
}

static int before_call(DiskCall call, const char *path)
{
    int error = ordered_failure(call, path);
    struct stat status;
    if (error || (call != DISK_WRITE && call != DISK_SYNC) || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return error;
    if (call == DISK_WRITE) {
        before_write(path, status.st_size);
        return 0;
    }
    set_synced_size(path, status.st_size);
    return DISK_PRETEND_SYNCED;
}

LogStore *open_faulty_store(const LogStoreOptions *options, GError **error)
{
    LogStoreOptions faulty = *options;
    faulty.fault = before_call;
    return open_plain_store(&faulty, error);
}

static int note_synced(const char *path, const struct stat *status, int kind, struct FTW *place G_GNUC_UNUSED)
{
    if (kind == FTW_F)
        set_synced_size(path, status->st_size);
    return 0;
}

/* Each log directory stands for a file system of its own. */
int sync_every_file(int descriptor)
{
    enum { MAX_OPEN_FOLDERS = 4 };
    g_autofree char *directory = g_strdup_printf("/proc/self/fd/%d/", descriptor);
    while (nftw(directory, note_synced, MAX_OPEN_FOLDERS, FTW_PHYS) < 0 && errno == ENOENT)
        continue; /* a folder went away under the walk */
    return 0;
}
