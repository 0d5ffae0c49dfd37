/* session.h - a ZooKeeper session that outlives lost connections and is replaced when it expires.
 *
 * Ownership  The session owns its watchers. Close it once every thread that calls through it has been joined.
 * Threads    Any. Calls block, so hold no lock but LOCK_CONTROL across one.
 */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "base/properties.h"
#include "metrics/histogram.h"

typedef struct ZkSession ZkSession;

/* Who may use the nodes that a session creates. Closed ones have the ACLs of Kafka's zookeeper.set.acl. */
typedef enum {
    ZK_NODES_OPEN,
    ZK_NODES_CLOSED,               /* a session that has no identity does not connect */
    ZK_NODES_CLOSED_IF_IDENTIFIED, /* as Kafka's commands have it */
} ZkNodeAccess;

typedef struct {
    const char *connect; /* "host[:port],host[:port]/chroot" */
    int32_t session_timeout_ms;
    int32_t connection_timeout_ms; /* for the first connection only: later ones are tried without limit */
    bool creates_chroot;           /* otherwise a missing chroot is an error, */
    bool tolerates_missing_chroot; /* or with this, a place where no node exists */
    const Properties *tls;         /* has the zookeeper.ssl.* settings, or is NULL. KAFKA_OPTS gives the rest */
    ZkNodeAccess node_access;
} ZkSettings;

/* Copies the settings and does no I/O, so that another thread can already cancel zk_session_connect(). */
ZkSession *zk_session_new(const ZkSettings *settings);
/* Likewise, with the settings of `other`, but it creates no chroot and needs none. */
ZkSession *zk_session_new_beside(const ZkSession *other, int32_t connection_timeout_ms);
G_GNUC_WARN_UNUSED_RESULT
bool zk_session_connect(ZkSession *session, GError **error);

bool zk_session_is_connected(ZkSession *session);

/* For the metrics. The histogram lives as long as the session. */
typedef struct {
    int64_t connections, disconnections, expiries;
    Histogram *durations; /* of calls, however many requests each is made of */
} ZkCounts;

ZkCounts zk_session_counts(ZkSession *session);

/* Treats a session that is not connected as expired, which ZooKeeper itself reports only on a reconnect. */
void zk_session_give_up(ZkSession *session);

/* Every call that is waiting, and every later one, returns ZK_CANCELLED. Ephemeral nodes stay until the close. */
void zk_session_cancel(ZkSession *session);
void zk_session_close(ZkSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZkSession, zk_session_close)

typedef enum {
    ZK_EVENT_CREATED,
    ZK_EVENT_DELETED,
    ZK_EVENT_CHANGED,
    ZK_EVENT_CHILDREN,
    ZK_EVENT_EXPIRED, /* every watch and ephemeral node is gone; sent before a new session is opened */
    ZK_EVENT_RENEWED, /* the new session is connected: register, watch and read again */
    ZK_EVENT_LOST,    /* the connection; sent only to a watcher that has asked for it */
} ZkEventKind;

/* Runs on a thread of the session's and may only post an event: it can take a LOCK_LEAF lock and call nothing in zk/.
 * `path` is borrowed, and NULL for the session's own events. */
typedef void ZkCallback(void *context, ZkEventKind kind, const char *path);

/* Hears of expiry and renewal, and of the first change to each node that is read with zk_watching(). */
typedef struct ZkWatcher ZkWatcher;

ZkWatcher *zk_watcher_new(ZkSession *session, ZkCallback *callback, void *context);
void zk_watcher_hear_losses(ZkWatcher *watcher);
/* Once this returns, the callback is not running and never runs again. */
void zk_watcher_stop(ZkWatcher *watcher);

/* The terms on which calls are made. Passed by value: zk_get(zk_within(zk_of(session), 5000), ...). */
typedef struct {
    ZkSession *session;
    int64_t deadline_ms;
    ZkWatcher *watcher;
    bool is_fenced;
    int32_t controller_epoch_version;
} Zk;

/* Calls wait for ZooKeeper as long as it takes. */
static inline Zk zk_of(ZkSession *session)
{
    return (Zk){.session = session, .deadline_ms = NO_DEADLINE};
}

static inline Zk zk_within(Zk zk, int64_t timeout_ms)
{
    zk.deadline_ms = deadline_after(timeout_ms);
    return zk;
}

/* Reads leave a watch behind. */
static inline Zk zk_watching(Zk zk, ZkWatcher *watcher)
{
    zk.watcher = watcher;
    return zk;
}

/* Writes take effect only while /controller_epoch is at this znode version, and give ZK_FENCED afterwards. */
static inline Zk zk_fenced(Zk zk, int32_t controller_epoch_version)
{
    zk.is_fenced = true;
    zk.controller_epoch_version = controller_epoch_version;
    return zk;
}

typedef enum {
    ZK_OK,
    ZK_NO_NODE, /* for a create: no parent */
    ZK_NODE_EXISTS,
    ZK_BAD_VERSION,
    ZK_NOT_EMPTY,
    ZK_MALFORMED, /* from the calls that decode what they read */
    ZK_TOO_LARGE, /* ZooKeeper would drop the connection, so it was not sent */
    ZK_DENIED,
    ZK_FAILED,
    ZK_FENCED,
    /* After these three, a write may or may not have taken effect. */
    ZK_EXPIRED, /* during the call; the next one waits for the new session */
    ZK_TIMED_OUT,
    ZK_CANCELLED,
} ZkStatus;

/* Whether the status is about the caller or the session, and says nothing of the node. */
static inline bool zk_is_interruption(ZkStatus status)
{
    return status >= ZK_FENCED;
}

/* "the node does not exist" */
const char *zk_status_text(ZkStatus status);

/* True for ZK_OK. Otherwise sets `error` to "Cannot <verb> <path> in ZooKeeper: <cause>. <remedy>". */
bool zk_check(ZkStatus status, const char *verb, const char *path, GError **error);
