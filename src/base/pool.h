/* pool.h - reusable blocks of memory. Touching fresh pages costs two to four times as much as copying into them.
 *
 * Threads  Any, with any lock held.
 */
#pragma once

#include "base/bytes.h"

#define POOL_SMALLEST_BLOCK (2 * KIB)

/* The size of the block that pool_take(size) returns: the next power of two, or `size` itself for huge ones. */
size_t pool_block_size(size_t size);

/* An uninitialised block of at least `size` bytes. Give it back exactly as it came. */
MutableBytes pool_take(size_t size);
void pool_give(MutableBytes block);

/* Frees the blocks that nobody has needed since the previous call. */
void pool_trim(void);
