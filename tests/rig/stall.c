/* stall.c - preloaded into a broker by disks.py. While the link $STALL_WRITES exists, every write to a file under its
 * target hangs, and likewise every sync with $STALL_SYNCS. A call that hangs creates the file $STALL_SEEN. */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_stalled(const char *link, int descriptor)
{
    char stalled[PATH_MAX], name[32], path[PATH_MAX];
    ssize_t size = link ? readlink(link, stalled, sizeof stalled) : -1;
    if (size <= 0)
        return false;
    snprintf(name, sizeof name, "/proc/self/fd/%d", descriptor);
    return readlink(name, path, sizeof path) >= size && memcmp(path, stalled, (size_t)size) == 0;
}

static void hang(const char *variable, int descriptor)
{
    for (const char *seen = getenv("STALL_SEEN"); seen && is_stalled(getenv(variable), descriptor); usleep(20000))
        close(open(seen, O_WRONLY | O_CREAT, 0666));
}

#define REAL(function) ((typeof(&(function)))dlsym(RTLD_NEXT, #function))

ssize_t write(int fd, const void *buf, size_t n)
{
    hang("STALL_WRITES", fd);
    return REAL(write)(fd, buf, n);
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    hang("STALL_WRITES", fd);
    return REAL(pwrite)(fd, buf, n, offset);
}

int fsync(int fd)
{
    hang("STALL_SYNCS", fd);
    return REAL(fsync)(fd);
}

int fdatasync(int fildes)
{
    hang("STALL_SYNCS", fildes);
    return REAL(fdatasync)(fildes);
}
