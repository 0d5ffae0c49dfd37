#include "base/buffer.h"

#include "base/pool.h"

void buffer_grow(Buffer *buffer, size_t capacity)
{
    MutableBytes block = pool_take(capacity);
    size_t size = buffer->size;
    if (size)
        memcpy(block.data, buffer->data, size);
    buffer_release(buffer);
    *buffer = (Buffer){block.data, size, block.size};
}

void buffer_release(Buffer *buffer)
{
    pool_give((MutableBytes){buffer->data, buffer->capacity});
    *buffer = (Buffer){0};
}
