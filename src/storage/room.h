/* room.h - a log directory that is full: the reserve that it then lives on, and how it finds that it has room again.
 *
 * The reserve is a file without a name, so it leaves nothing behind however the process ends.
 *
 * Threads  Any, with any lock up to LOCK_DESCRIPTORS held, except where a function says otherwise.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "storage/disk.h"

typedef struct LogDirectory LogDirectory;

typedef struct {
    atomic_bool is_full;
    atomic_int reserve; /* its descriptor, or -1 */
    _Atomic int64_t reserve_bytes;
    _Atomic int64_t allowance; /* the bytes that essential appends may still take while it is full */
} Room;

/* A task for the upkeep thread, which takes the LogDirectory: sets the reserve aside, or finds that it is full. */
void room_take_reserve(void *directory);
void room_release_reserve(Room *room);

/* After a call has found no room. Does nothing if that is known already. */
void room_run_out(LogDirectory *directory, DiskError error, const char *action, const char *path);

/* While it is full: whether an append that groups or transactions depend on may go ahead. */
static inline bool room_grant(Room *room, size_t bytes)
{
    return atomic_fetch_sub(&room->allowance, (int64_t)bytes) >= (int64_t)bytes;
}
