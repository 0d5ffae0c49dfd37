/* convert.h - rewrites stored batches in an older format, for consumers that cannot read the newer ones.
 *
 * Threads  Any.
 */
#pragma once

#include "base/arena.h"
#include "protocol/errors.h"

/* Converts the whole batches of `stored` to `magic`, into the arena. Batches that are already old enough are copied,
 * control batches are dropped, and uncompressed output starts at `first_offset`. Stops before the batch that would
 * take the output past `max_bytes`, though never before the first that yields anything. */
G_GNUC_WARN_UNUSED_RESULT
KafkaError records_convert_down(Bytes stored, int8_t magic, int64_t first_offset, size_t max_bytes, Arena *arena,
                                MutableBytes *converted);
