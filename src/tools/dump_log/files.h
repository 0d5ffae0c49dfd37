/* files.h - how kafka-dump-log reads. It only reads, and maps nothing, so a running broker may change the files. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "record/batch.h"

/* An index or a snapshot, into the arena. */
bool read_whole_file(const char *path, Arena *arena, Bytes *contents, GError **error);

/* Zeroed, it is closed. */
typedef struct {
    const char *path; /* borrowed */
    size_t size;      /* when it was opened; lower it to read less */

    /* The latest batch, until the next read. */
    BatchHeader header;
    Bytes batch;

    FILE *stream;
    Buffer buffer;
} LogFile;

bool log_file_open(LogFile *file, const char *path, GError **error);
void log_file_close(LogFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LogFile, log_file_close)

/* BATCH_INCOMPLETE if the file ends before the batch does. BATCH_CORRUPT, also for a failed read, sets `error`. */
BatchStatus log_file_read(LogFile *file, size_t position, GError **error);
