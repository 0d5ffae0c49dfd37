/* doubt.h - whether a replica that may have lost records may lead, and when that stops being a question. Pure.
 *
 * The ISR vouches for what a replica had before it went down. If that may be gone, leading would make the others
 * truncate it too. So the replica refuses, until it has earned its place again or has been compared with them.
 */
#pragma once

#include "protocol/partition_state.h"
#include "protocol/standing.h"

typedef struct {
    Standing standing;
    bool is_excused; /* it has been outside the ISR since, and so gets back only by catching up */
    bool is_heard;   /* the controller compares replicas, and takes a doubtful one out of the ISR */
} Doubt;

typedef struct {
    int32_t broker_id;
    const PartitionState *state;
    const ReplicaList *replicas;
    bool hears_testimony, is_chosen;
    bool allows_unclean_election;
} DoubtOrder;

typedef struct {
    bool refuses; /* to lead */
    bool testifies;
} DoubtReply;

/* For each LeaderAndIsr that is not out of date, a repeated one too. */
DoubtReply doubt_take_order(Doubt *doubt, const DoubtOrder *order);

/* For each answer to a fetch, once its records are stored. */
void doubt_note_fetch(Doubt *doubt, int64_t end_offset, int64_t leaders_high_watermark);
