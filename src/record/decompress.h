/* decompress.h - decompression in a bounded number of slots, so that its memory does not grow with connections.
 *
 * Ownership  A slot makes its contexts and its buffer when first needed, and keeps them for the next user.
 * Threads    Any. A thread holds one slot at a time.
 */
#pragma once

#include "record/batch.h"

/* More than the largest request of a default broker could hold uncompressed. */
#define MAX_DECOMPRESSED_BYTES (128 * MIB)
#define USUAL_SLOT_BYTES (4 * MIB)

typedef struct Decompressor Decompressor;

typedef enum { DECOMPRESS_OK, DECOMPRESS_CORRUPT, DECOMPRESS_TOO_LARGE } DecompressStatus;

/* Waits until a slot is free. It holds USUAL_SLOT_BYTES. */
Decompressor *decompressor_acquire(void);
/* Waits for the one that holds MAX_DECOMPRESSED_BYTES. So bombs go off one at a time, and hold up no usual batch. */
Decompressor *decompressor_acquire_large(void);
void decompressor_release(Decompressor *decompressor);

/* `magic` is the format of the entry that holds `packed`. `plain` lasts until the slot is used again or released. */
DecompressStatus decompress(Decompressor *decompressor, Codec codec, int8_t magic, Bytes packed, Bytes *plain);
