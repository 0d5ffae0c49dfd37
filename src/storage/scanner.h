/* scanner.h - walks the batches of a segment file, through a window that is refilled by reads of a chosen size.
 *
 *     g_auto(Scanner) scanner = scanner_start(file, 0, size, SCAN_HEADERS);
 *     while (scanner_next(&scanner))
 *         use(&scanner.header);
 *     return scanner.error;
 */
#pragma once

#include "base/buffer.h"
#include "record/batch.h"
#include "storage/disk.h"

typedef enum {
    SCAN_HEADERS = 4096 + 2 * BATCH_HEADER_BYTES, /* the usual way from an index entry to a batch */
    SCAN_EVERYTHING = 256 * 1024,                 /* stays in the processor's cache for the checksum */
} ScanReadSize;

typedef struct {
    BatchHeader header;
    size_t position; /* of that batch; once the walk is over, of the first byte that is not in a whole batch */
    DiskError error; /* DISK_DAMAGED where there is no whole batch */

    CachedFile *file;
    size_t limit;
    ScanReadSize read_size;
    Buffer window;
    size_t window_position;
} Scanner;

Scanner scanner_start(CachedFile *file, size_t position, size_t limit, ScanReadSize read_size);
void scanner_clear(Scanner *scanner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scanner, scanner_clear)

/* False at the limit, and on an error. */
bool scanner_next(Scanner *scanner);

/* Forgets the current batch, or the error, and lets scanner_next() try one byte further on. False at the limit. */
bool scanner_slip(Scanner *scanner);

/* The whole of the current batch, valid until the next call. */
DiskError scanner_read_batch(Scanner *scanner, Bytes *batch);
