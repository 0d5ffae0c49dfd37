/* compress.h - compression in the framings that every Kafka client reads.
 *
 * Threads  Any.
 */
#pragma once

#include "base/buffer.h"
#include "record/batch.h"

enum { DEFAULT_LEVEL = 0 };

/* Appends `plain` to `output`, packed for an entry of format `magic`. `level` is within Kafka's range for the codec. */
void compress_into(Buffer *output, Codec codec, int level, int8_t magic, Bytes plain);
