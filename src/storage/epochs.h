/* epochs.h - where each leader epoch of a log begins. Epochs and offsets both rise strictly.
 *
 * Locking  The log's lock.
 */
#pragma once

#include "storage/disk.h"
#include "storage/log.h"

#define EPOCH_FILE "leader-epoch-checkpoint"

typedef struct {
    int32_t epoch;
    int64_t start_offset;
} EpochStart;

/* Zeroed, it is empty. */
typedef struct {
    EpochStart *starts;
    size_t count;
} Epochs;

void epochs_clear(Epochs *epochs);

/* Replaces any entries that the new one does not follow. */
void epochs_begin(Epochs *epochs, int32_t epoch, int64_t start_offset);
void epochs_drop_from(Epochs *epochs, int64_t end_offset);
void epochs_drop_before(Epochs *epochs, int64_t start_offset);

int32_t epochs_latest(const Epochs *epochs);
EpochEnd epochs_end_of(const Epochs *epochs, int32_t epoch, int64_t log_end);

DiskError epochs_read(Epochs *epochs, Disk *disk, const char *path);

/* An epoch that begins at `log_end` is left out, as every loader would drop it: so an election dirties no file. */
GString *epochs_format(const Epochs *epochs, int64_t log_end);
