/* link.h - the load driver's connections, plain or with TLS. A link lasts until the process ends. */
#pragma once

#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>

#include "wire.h"

enum { PATIENCE_S = 60, TLS_READ_AHEAD_BYTES = 256 << 10 };

typedef struct {
    int port;
    SSL_CTX *tls; /* or NULL */
} Target;

typedef struct {
    int socket;
    SSL *tls; /* or NULL */
} Link;

/* It believes any certificate, since the broker is the benchmark's own. */
static inline SSL_CTX *link_new_tls_context(void)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE);
    SSL_CTX_set_read_ahead(context, true);
    SSL_CTX_set_default_read_buffer_len(context, TLS_READ_AHEAD_BYTES);
    return context;
}

static inline Link link_dial(Target target)
{
    struct sockaddr_in address = {AF_INET, htons(target.port), {htonl(INADDR_LOOPBACK)}};
    Link link = {socket(AF_INET, SOCK_STREAM, 0), target.tls ? SSL_new(target.tls) : NULL};
    if (link.socket < 0 || connect(link.socket, (struct sockaddr *)&address, sizeof address) != 0)
        err(1, "connect");
    setsockopt(link.socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(link.socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){PATIENCE_S}, sizeof(struct timeval));
    if (link.tls && (!SSL_set_fd(link.tls, link.socket) || SSL_connect(link.tls) != 1))
        errx(1, "the TLS handshake failed");
    return link;
}

static inline void link_stop_waiting(Link link)
{
    fcntl(link.socket, F_SETFL, O_NONBLOCK);
}

/* What the socket's own call would have returned, after OpenSSL's has stopped at `done` bytes. */
static inline ssize_t link_outcome(Link link, size_t done)
{
    errno = SSL_want_nothing(link.tls) ? EPROTO : EAGAIN;
    return done > 0 ? (ssize_t)done : -1;
}

/* Both go on to the end, unless the link would have to wait and has been told not to. */

static inline ssize_t link_send(Link link, Bytes bytes)
{
    if (!link.tls)
        return send(link.socket, bytes.data, bytes.size, 0);
    size_t done = 0;
    for (size_t size; done < bytes.size && SSL_write_ex(link.tls, bytes.data + done, bytes.size - done, &size);)
        done += size;
    return link_outcome(link, done);
}

static inline ssize_t link_receive(Link link, MutableBytes into)
{
    if (!link.tls)
        return recv(link.socket, into.data, into.size, MSG_WAITALL);
    size_t done = 0;
    for (size_t size; done < into.size && SSL_read_ex(link.tls, into.data + done, into.size - done, &size);)
        done += size;
    return link_outcome(link, done);
}
