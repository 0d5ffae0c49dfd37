/* marker_writer.h - ends transactions in the partitions that this broker leads.
 *
 * Ownership  Everything lives in the arena.
 * Threads    Any, with no lock held.
 */
#pragma once

#include "group/coordinator.h"
#include "replica/replicas.h"

typedef struct {
    Replicas *replicas;
    MetadataCache *metadata;
    Coordinator *groups; /* hears of the markers in __consumer_offsets */
} MarkerTarget;

typedef struct MarkerWrite MarkerWrite;

/* Appends the markers, and shapes `out` like `in`. Signals `wakeup` when the last of them is replicated or has failed.
 */
MarkerWrite *markers_append(const MarkerTarget *target, const WriteTxnMarkersRequest *in, Arena *arena, Wakeup *wakeup,
                            WriteTxnMarkersResponse *out);
bool markers_are_settled(const MarkerWrite *write);
/* Must follow, once. Completes `out`, with KAFKA_REQUEST_TIMED_OUT for a marker that is still not replicated. */
void markers_conclude(MarkerWrite *write);
