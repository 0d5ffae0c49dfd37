/* isr_sender.h - carries leaders' ISR proposals to ZooKeeper, in batches, and tells each partition the outcome.
 *
 * Threads  It has one of its own. isr_sender_submit() only queues, and is called with a partition's lock held.
 */
#pragma once

#include "replica/census.h"

typedef struct IsrSender IsrSender;

typedef struct {
    Partition *partition;
    Uuid topic_id; /* or zero */
    ReplicaList previous;
    PartitionState state;

    /* Set by the transport. */
    KafkaError answer;
    int32_t new_partition_epoch;
} IsrProposal;

/* Borrows the options. NULL when the process is out of descriptors. */
IsrSender *isr_sender_new(const ReplicasOptions *options, GError **error);
void isr_sender_submit(IsrSender *sender, const IsrProposal *proposal);
IsrCounts isr_sender_counts(IsrSender *sender);
void isr_sender_stop(IsrSender *sender);
void isr_sender_free(IsrSender *sender);
