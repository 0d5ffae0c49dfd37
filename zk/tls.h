/* tls.h - the TLS handshake with a ZooKeeper server. Private to zk/.
 *
 * As in Java, the stores are read for each connection, so a renewed certificate needs no restart.
 */
#pragma once

#include "zk/library/secured.h"
#include "zk/security.h"

typedef struct {
    const char *host;    /* as the connect string has it */
    const char *address; /* numeric */
    const char *label;   /* for messages */
    ZkTroubleCallback *report;
    void *context;
} ZkPeer;

/* Whether the stores can be read, and the names of protocols and ciphers are known. */
bool zk_tls_check(const ZkTls *settings, GError **error);

/* These two report why they fail. `peer` outlives the result, which is NULL after a failure. */
SSL *zk_tls_begin(const ZkTls *settings, int socket, const ZkPeer *peer);
HandshakeStatus zk_tls_shake_hands(const ZkTls *settings, SSL *tls, const ZkPeer *peer);
