#include "tls/wire.h"

#include <errno.h>
#include <pthread.h>
#include <sys/socket.h>

#include "base/pool.h"

#define MAX_RECEIVE_BYTES (128 * KIB)

static BIO_METHOD *method;

static void release_input(Wire *wire)
{
    buffer_release(&wire->in);
    wire->taken = 0;
}

static void release_output(Wire *wire)
{
    buffer_release(&wire->out);
    wire->sent = 0;
}

static int read_buffered(BIO *bio, char *into, size_t room, size_t *size)
{
    Wire *wire = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    *size = MIN(room, wire_unread(wire));
    if (*size == 0) {
        BIO_set_retry_read(bio);
        return false;
    }
    memcpy(into, wire->in.data + wire->taken, *size);
    wire->taken += *size;
    if (wire_unread(wire) == 0)
        release_input(wire);
    return true;
}

static int write_buffered(BIO *bio, const char *data, size_t size, size_t *written)
{
    Wire *wire = BIO_get_data(bio);
    buffer_append(&wire->out, data, size);
    *written = size;
    return true;
}

static long control(BIO *bio G_GNUC_UNUSED, int command, long number G_GNUC_UNUSED, void *pointer G_GNUC_UNUSED)
{
    return command == BIO_CTRL_FLUSH;
}

static void make_method(void)
{
    method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "wire");
    BIO_meth_set_read_ex(method, read_buffered);
    BIO_meth_set_write_ex(method, write_buffered);
    BIO_meth_set_ctrl(method, control);
}

BIO *wire_new_bio(Wire *wire)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_method);
    BIO *bio = BIO_new(method);
    BIO_set_data(bio, wire);
    BIO_set_init(bio, true);
    return bio;
}

void wire_release(Wire *wire)
{
    release_input(wire);
    release_output(wire);
}

ssize_t wire_receive(Wire *wire, size_t wanted, int flags)
{
    buffer_grow(&wire->in, CLAMP(wanted, POOL_SMALLEST_BLOCK, MAX_RECEIVE_BYTES));
    ssize_t size = recv(wire->socket, wire->in.data, wire->in.capacity, flags);
    if (size <= 0) {
        int failure = errno;
        release_input(wire);
        errno = failure;
        return size;
    }
    wire->in.size = size;
    if (!wire->has_received)
        wire->first_byte = wire->in.data[0];
    wire->has_received = true;
    return size;
}

ssize_t wire_send(Wire *wire, int flags)
{
    ssize_t size = send(wire->socket, wire->out.data + wire->sent, wire_unsent(wire), MSG_NOSIGNAL | flags);
    if (size > 0 && (wire->sent += size) == wire->out.size)
        release_output(wire);
    return size;
}
