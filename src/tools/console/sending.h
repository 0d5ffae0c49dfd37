/* sending.h - what the commands that produce have in common. */
#pragma once

#include "base/bytes.h"
#include "tools/console/client.h"

enum {
    FULL_QUEUE_PAUSE_MS = 2,
    DEFAULT_MAX_BLOCK_MS = 60000,
    /* An idempotent librdkafka sends a partition one batch at a time, so small ones are slow. */
    LARGEST_BATCH_BYTES = 512 * KIB,
};

/* Adds the Java producer's defaults, where librdkafka's differ. */
void sending_add_defaults(Properties *settings);

/* Waits until the topic has partitions. Asking creates it, if the brokers allow that. */
bool sending_await_topic(Client *client, rd_kafka_topic_t *topic, int64_t max_block_ms, GError **error);

void sending_await_acknowledgements(Client *client);
