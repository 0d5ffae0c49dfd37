/* output_file.h - where log lines go: a descriptor, or a file that is rotated by size.
 *
 * The descriptor keeps its number when the file is replaced, so writers take no lock.
 * Threads  Open it before any other thread writes. The rest is for any, with any lock held.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/str.h"

typedef struct {
    int64_t max_bytes; /* 0: never */
    int kept_count;    /* "<path>.1" is the newest of these */
} Rotation;

typedef struct {
    atomic_int descriptor;
    char *path; /* NULL for a descriptor that was given */
    Rotation rotation;
    _Atomic int64_t size;
    atomic_bool is_being_replaced;
} OutputFile;

/* Appends to the file from now on, for as long as the process lives. */
bool output_file_open(OutputFile *file, const char *path, Rotation rotation, GError **error);

/* One write keeps the lines of different threads whole. If it fails, there is nowhere to say so. */
void output_file_write(OutputFile *file, Str line);

/* For when another program has renamed the file. */
void output_file_reopen(OutputFile *file);
