/* disk_call.h - the kinds of file I/O that storage does, so that a test can fail any of them. */
#pragma once

typedef enum {
    DISK_OPEN,
    DISK_READ,
    DISK_WRITE,
    DISK_SYNC,
    DISK_SYNC_FILE_SYSTEM,
    DISK_RESIZE,
    DISK_RENAME,
    DISK_REMOVE,
    DISK_MAKE_DIRECTORY,
    DISK_STAT,
    DISK_SEND, /* from a file to a socket; a test fails it as DISK_READ */
} DiskCall;

/* An answer to a sync, for tests that simulate a loss of power and need not wait for the real disk. */
enum { DISK_PRETEND_SYNCED = -1 };

/* Asked before each call, on any thread. Returns the errno to fail it with, or 0 to let it go ahead. */
typedef int DiskFault(DiskCall call, const char *path);
