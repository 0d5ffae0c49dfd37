/* wire.h - the ciphertext between OpenSSL and a socket. Private to tls/.
 *
 * Left to itself, OpenSSL makes two system calls for each 16 KiB that it reads, and one for each that it writes. Here
 * it sees only buffers, which one call fills or empties. They come from the pool, and go back as soon as they are
 * empty.
 */
#pragma once

#include <openssl/bio.h>

#include "base/buffer.h"

typedef struct {
    int socket;
    Buffer in, out;
    size_t taken, sent;
    bool has_received;
    uint8_t first_byte;
} Wire;

/* Reads from `in` and writes to `out`. Borrows the wire. */
BIO *wire_new_bio(Wire *wire);
void wire_release(Wire *wire);

static inline size_t wire_unread(const Wire *wire)
{
    return wire->in.size - wire->taken;
}

static inline size_t wire_unsent(const Wire *wire)
{
    return wire->out.size - wire->sent;
}

/* One recv() of about `wanted` bytes, once all before has been read, and one send(). They return what those do. */
ssize_t wire_receive(Wire *wire, size_t wanted, int flags);
ssize_t wire_send(Wire *wire, int flags);
