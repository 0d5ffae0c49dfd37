/* secured.h - the one function that bin/build-zookeeper-client adds to libzookeeper_mt. Private to zk/.
 *
 * The library as it comes does TLS or SASL but never both, checks no host name, trusts the machine's authorities beside
 * those it is given, and reads its key from a file. With this function the caller does the handshake instead.
 *
 * Threads  The callbacks run on the handle's I/O thread.
 */
#pragma once

#include <openssl/ssl.h>
#include <zookeeper/zookeeper.h>

typedef enum { HANDSHAKE_GOES_ON, HANDSHAKE_DONE, HANDSHAKE_FAILED } HandshakeStatus;

/* Must outlive the handle. */
typedef struct {
    /* NULL without TLS. Called until it is done or has failed, whenever the socket is ready. `*tls` is NULL at first,
     * and the library frees what is put there. */
    HandshakeStatus (*shake_hands)(void *context, int socket, SSL **tls);

    const char *mechanism; /* of SASL, or NULL */
    const char *service;
    const char *user, *password; /* for DIGEST-MD5 */
    /* Before each login. Returns the server's name, or NULL to give the connection up. It may set `*credential` to a
     * gss_cred_id_t. Both stay valid until the next call. */
    const char *(*prepare_login)(void *context, int socket, void **credential);
    /* The library then tries again, as after a lost connection. `cause` is NULL if it was the server that refused. */
    void (*on_failed_login)(void *context, const char *cause);

    void *context;
    void *kept; /* the library's; for free() once the handle is closed */
} SecuredOptions;

/* As zookeeper_init(). The handle's context is `options`. */
typedef zhandle_t *SecuredInit(const char *servers, watcher_fn watcher, int timeout_ms, SecuredOptions *options);

/* The number changes with anything in this file, so that an outdated library is told from a good one. */
#define SECURED_INIT_SYMBOL "zookeeper_init_secured_1"
