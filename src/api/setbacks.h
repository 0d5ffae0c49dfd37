/* setbacks.h - the idempotent batches that one connection was told to send again.
 *
 * Those that were in flight behind such a batch get the same answer. Judged by themselves they would be out of order,
 * and for that librdkafka takes a new epoch, under which it writes its unanswered batches of every partition twice. Or,
 * from a producer that the log does not know yet, they would overtake the first.
 *
 * Threads  The connection's.
 */
#pragma once

#include "protocol/errors.h"
#include "protocol/topic.h"

/* Zeroed, it is empty. */
typedef struct {
    GHashTable *by_partition;
} Setbacks;

void setbacks_clear(Setbacks *setbacks);

/* Takes any error, and any bytes that were sent as a batch. */
void setbacks_note(Setbacks *setbacks, TopicPartition name, Bytes batch, KafkaError error);
/* The error of the batch that this one is behind, or KAFKA_NONE. */
KafkaError setbacks_judge(Setbacks *setbacks, TopicPartition name, Bytes batch);
