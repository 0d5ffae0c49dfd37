/* session_private.h - what session.c, which keeps the connections, shares with exchange.c, which uses them. */
#pragma once

#include "base/lock.h"
#include "zk/address.h"
#include "zk/client.h"

/* One ZooKeeper session. The first link carries everything but the watches on topics that no longer fit it. When any
 * link expires they are all replaced, so that users see one session. */
typedef struct {
    ZkSession *session;
    ZkClient *client; /* NULL until the keeper has opened it */
    bool is_connected;
    int64_t session_id; /* 0 until it first connects */
    size_t watch_bytes;
} ZkLink;

struct ZkWatcher {
    ZkSession *session;
    ZkWatchTarget target;
    ZkCallback *callback; /* NULL once stopped */
    void *context;
    bool hears_losses;
};

struct ZkSession {
    Arena arena;
    ZkSettings settings;
    ZkAddress address;
    ZkSecurity security;
    bool has_keeper;
    pthread_t keeper;   /* the thread that resolves names, and opens and closes links */
    ZkServers *servers; /* the keeper's own: what the names last resolved to */

    Mutex lock; /* guards what follows, and the links and watchers */
    Condition changed;
    const char *chroot; /* empty until the chroot is known to exist */
    GPtrArray *links;
    GHashTable *topic_watches; /* path -> the link that watches it */
    GPtrArray *watchers;
    int64_t generation; /* counts expiries */
    int senders;        /* the threads that are using links with the lock released */
    bool is_expired;    /* and the links have not been replaced yet */
    bool is_cancelled;
    bool is_closing;
    GError *open_error; /* why the keeper could not open a link */
    char *trouble;      /* what TLS or SASL last ran into, since a link last connected; or NULL */
    size_t refusals;    /* how often since then a certificate or a login was refused */
    size_t server_count;
    int64_t connections, disconnections;
    Histogram durations;
};

/* These three need the lock. */
bool zk_link_is_ready(const ZkLink *link);
/* Finds or makes room for a watch on a topic's node. */
ZkLink *zk_session_place_watch(ZkSession *session, const char *path);
void zk_session_forget_watch(ZkSession *session, const char *path);
