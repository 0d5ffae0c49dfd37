/* buffer.h - bytes that grow at the end, in pooled memory.
 *
 * Ownership  A zeroed Buffer is empty; buffer_release() makes it so again. Growing may move `data`.
 * Threads    One at a time.
 */
#pragma once

#include <glib.h>

#include "base/bytes.h"

typedef struct {
    uint8_t *data;
    size_t size;
    size_t capacity;
} Buffer;

void buffer_grow(Buffer *buffer, size_t capacity);
void buffer_release(Buffer *buffer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Buffer, buffer_release)

/* Makes room for `size` more bytes and returns where they go. The caller adds what it wrote to `buffer->size`. */
static inline uint8_t *buffer_reserve(Buffer *buffer, size_t size)
{
    if (G_UNLIKELY(buffer->capacity - buffer->size < size || !buffer->data))
        buffer_grow(buffer, MAX(buffer->size + size, buffer->capacity + buffer->capacity / 2));
    return buffer->data + buffer->size;
}

/* Adds `size` uninitialised bytes and returns them. */
static inline uint8_t *buffer_extend(Buffer *buffer, size_t size)
{
    uint8_t *added = buffer_reserve(buffer, size);
    buffer->size += size;
    return added;
}

static inline void buffer_append(Buffer *buffer, const void *data, size_t size)
{
    if (size)
        memcpy(buffer_extend(buffer, size), data, size);
}

static inline Bytes buffer_bytes(const Buffer *buffer)
{
    return (Bytes){buffer->data, buffer->size};
}
