/* loading.h - a shard's entries come from its log when this broker becomes the leader, and go when it stops being it.
 */
#pragma once

#include "shard/shards.h"

void shard_load(Shard *shard, Partition *partition);
void shard_unload(Shard *shard);

/* `batch` is exactly one entry whose header reads. */
typedef void BatchTaker(void *context, Bytes batch);

/* Reads to the end of the log, not to the high watermark: the last leader may have acknowledged more than it told us
 * of. What is damaged is logged and passed over. False if the disk failed, or the load is no longer wanted. */
bool load_batches(Load *load, BatchTaker *take, void *context);
