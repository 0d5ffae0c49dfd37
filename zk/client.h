/* client.h - one handle of libzookeeper_mt, in our own types. Private to zk/.
 *
 * Threads  Callbacks run on a thread of the library's, with no lock held. Nothing may be sent during the close.
 */
#pragma once

#include "zk/address.h"
#include "zk/reads.h"
#include "zk/security.h"
#include "zk/writes.h"

typedef struct ZkClient ZkClient;

typedef enum { ZK_CLIENT_CONNECTED, ZK_CLIENT_DISCONNECTED, ZK_CLIENT_EXPIRED } ZkClientState;
typedef void ZkStateCallback(void *context, ZkClientState state, int64_t session_id);

typedef struct {
    const ZkSecurity *security; /* must outlive the client */
    int32_t session_timeout_ms;
    ZkStateCallback *on_state;
    ZkTroubleCallback *on_trouble;
    void *context;
} ZkClientOptions;

/* Starts connecting, and goes on by itself until the session expires. NULL if it cannot start. */
ZkClient *zk_client_open(const ZkServers *servers, const ZkClientOptions *options, GError **error);
void zk_client_set_servers(ZkClient *client, const ZkServers *servers);
/* Ends the session. Requests that are still open are answered as lost. */
void zk_client_close(ZkClient *client);

typedef enum {
    ZK_REQUEST_GET,
    ZK_REQUEST_EXISTS,
    ZK_REQUEST_LIST,
    ZK_REQUEST_SYNC,
    ZK_REQUEST_RESET_ACL,
    ZK_REQUEST_MULTI,
} ZkRequestKind;

/* Must outlive the client. The path that it is told includes the chroot. */
typedef struct {
    ZkCallback *callback;
    void *context;
} ZkWatchTarget;

typedef struct {
    ZkRequestKind kind;
    const char *chroot;
    const char *path;
    const ZkWatchTarget *watch; /* or NULL */
    const ZkWrite *fence;       /* a check that goes before the writes, or NULL */
    const ZkWrite *writes;
    size_t write_count;
} ZkMessage;

/* Borrowed for the callback. */
typedef struct {
    bool is_lost; /* with the connection, so the outcome is unknown and no other field is set */
    ZkStatus status;
    Str data;
    ZkStat stat;
    ARRAY_OF(char *) children;
    size_t failed_write;         /* its index, or write_count if no one write was the cause */
    const int32_t *new_versions; /* for each write, on success */
} ZkReply;

typedef void ZkReplyCallback(void *context, const ZkReply *reply);

/* Borrows the message for the call. `on_reply` runs exactly once, perhaps before this returns. */
void zk_client_send(ZkClient *client, const ZkMessage *message, ZkReplyCallback *on_reply, void *context);
