/* marker.h - the control record that ends a transaction in one partition. */
#pragma once

#include "base/buffer.h"
#include "record/iterator.h"

typedef struct {
    bool commits;
    int32_t coordinator_epoch;
} Marker;

/* False for a control record of any other kind. */
bool marker_read(const Record *record, Marker *marker);
/* The same for a whole control batch, which compaction may have left empty. */
bool marker_read_batch(Bytes batch, Marker *marker);

/* Appends the batch to `output`. */
void marker_write_batch(Marker marker, int64_t producer_id, int16_t producer_epoch, int64_t timestamp, Buffer *output);
