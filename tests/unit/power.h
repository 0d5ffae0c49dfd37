/* power.h - what a loss of power would leave of the test's directory.
 *
 * A file surely keeps only what it held at its last sync, and a directory the names that it had at its own. Later
 * changes of names in one directory reach the disk in order; nothing else is ordered.
 *
 * Threads  Any.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "storage/disk_call.h"

/* What stays of the changes that were not synced. The seed decides for each directory and file, where there is a
 * choice. */
typedef struct {
    enum { NO_NAMES, SOME_NAMES, ALL_NAMES } names;
    enum { NO_BYTES, HALF_THE_BYTES, ZEROS, ALL_BYTES, ANY_DAMAGE } bytes;
    guint32 seed;
} Loss;

/* Takes all that is there now as durable, and follows the calls from here on. */
void power_watch(void);
void power_forget(void);
/* Before each call that goes ahead. */
void power_note_call(DiskCall call, const char *path);
/* Grows whenever an image may have changed. */
unsigned power_count_changes(void);

/* The files as they would be after the loss. Equal images have equal bytes. */
GBytes *power_image(Loss loss);
/* Replaces all that is in the test's directory. */
void power_restore(GBytes *image);
/* Both, while no store is open. The watch goes on. */
void power_cut(Loss loss);
