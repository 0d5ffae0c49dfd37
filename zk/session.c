#include "zk/session_private.h"

#include <signal.h>

#include "base/logging.h"
#include "base/thread.h"
#include "zk/handle.h"

enum {
    /* A reconnect sends all of a link's watches in one packet, and the server drops a packet of 1 MB. */
    MAX_TOPIC_WATCH_BYTES = 512 * 1024,
    WATCH_OVERHEAD_BYTES = 4,
    REOPEN_PAUSE_MS = 1000,
    OUTAGE_CHECK_MS = 10000,
};

static ZkLink *first_link(const ZkSession *session)
{
    return session->links->pdata[0];
}

bool zk_link_is_ready(const ZkLink *link)
{
    return link->client && link->is_connected;
}

static bool is_ready(const ZkSession *session)
{
    return !session->is_expired && zk_link_is_ready(first_link(session));
}

static ZkLink *add_link(ZkSession *session)
{
    ZkLink *link = g_new0(ZkLink, 1);
    link->session = session;
    g_ptr_array_add(session->links, link);
    condition_broadcast(&session->changed);
    return link;
}

/* Watches */

static size_t watch_size(const ZkSession *session, const char *path)
{
    return strlen(session->chroot) + strlen(path) + WATCH_OVERHEAD_BYTES;
}

ZkLink *zk_session_place_watch(ZkSession *session, const char *path)
{
    ZkLink *link = g_hash_table_lookup(session->topic_watches, path);
    if (link)
        return link;
    size_t size = watch_size(session, path);
    for (guint i = 0; i < session->links->len && !link; i++) {
        ZkLink *candidate = session->links->pdata[i];
        if (candidate->watch_bytes + size <= MAX_TOPIC_WATCH_BYTES)
            link = candidate;
    }
    if (!link)
        link = add_link(session);
    link->watch_bytes += size;
    g_hash_table_insert(session->topic_watches, g_strdup(path), link);
    return link;
}

void zk_session_forget_watch(ZkSession *session, const char *path)
{
    ZkLink *link = g_hash_table_lookup(session->topic_watches, path);
    if (link) {
        link->watch_bytes -= watch_size(session, path);
        g_hash_table_remove(session->topic_watches, path);
    }
}

static void on_watch(void *context, ZkEventKind kind, const char *full_path)
{
    ZkWatcher *watcher = context;
    ZkSession *session = watcher->session;
    LOCK_SCOPE(&session->lock);
    if (!g_str_has_prefix(full_path, session->chroot))
        return;
    const char *path = full_path + strlen(session->chroot);
    if (kind == ZK_EVENT_DELETED)
        zk_session_forget_watch(session, path);
    if (watcher->callback)
        watcher->callback(watcher->context, kind, path);
}

ZkWatcher *zk_watcher_new(ZkSession *session, ZkCallback *callback, void *context)
{
    ZkWatcher *watcher = g_new(ZkWatcher, 1);
    *watcher = (ZkWatcher){session, {on_watch, watcher}, callback, context};
    LOCK_SCOPE(&session->lock);
    g_ptr_array_add(session->watchers, watcher);
    return watcher;
}

void zk_watcher_hear_losses(ZkWatcher *watcher)
{
    LOCK_SCOPE(&watcher->session->lock);
    watcher->hears_losses = true;
}

void zk_watcher_stop(ZkWatcher *watcher)
{
    LOCK_SCOPE(&watcher->session->lock);
    watcher->callback = NULL;
}

static void tell_watchers(const ZkSession *session, ZkEventKind kind)
{
    for (guint i = 0; i < session->watchers->len; i++) {
        const ZkWatcher *watcher = session->watchers->pdata[i];
        if (watcher->callback && (kind != ZK_EVENT_LOST || watcher->hears_losses))
            watcher->callback(watcher->context, kind, NULL);
    }
}

/* Changes of state */

static void on_connected(ZkSession *session, ZkLink *link, int64_t session_id)
{
    bool is_new = link->session_id == 0;
    link->is_connected = true;
    link->session_id = session_id;
    g_clear_pointer(&session->trouble, g_free);
    session->refusals = 0;
    if (link != first_link(session))
        return;
    session->connections++;
    if (!is_new) {
        LOG_INFO("Connected to ZooKeeper again, in the same session");
    } else if (session->generation > 0) {
        LOG_INFO("Opened a new ZooKeeper session, 0x%" G_GINT64_MODIFIER "x", session_id);
        tell_watchers(session, ZK_EVENT_RENEWED);
    }
}

static void on_state(void *context, ZkClientState state, int64_t session_id)
{
    ZkLink *link = context;
    ZkSession *session = link->session;
    LOCK_SCOPE(&session->lock);
    if (session->is_expired || session->is_closing)
        return;
    switch (state) {
    case ZK_CLIENT_CONNECTED:
        on_connected(session, link, session_id);
        break;
    case ZK_CLIENT_DISCONNECTED:
        if (link->is_connected && link == first_link(session)) {
            session->disconnections++;
            LOG_WARN("Lost the connection to ZooKeeper at %s; reconnecting", session->settings.connect);
            tell_watchers(session, ZK_EVENT_LOST);
        }
        link->is_connected = false;
        break;
    case ZK_CLIENT_EXPIRED:
        session->is_expired = true;
        /* ZooKeeper ends the session of a client whose login fails, and nobody has used that one. */
        if (first_link(session)->session_id == 0)
            break;
        LOG_WARN("The ZooKeeper session has expired; opening a new one");
        session->generation++;
        tell_watchers(session, ZK_EVENT_EXPIRED);
        break;
    }
    condition_broadcast(&session->changed);
}

static void on_trouble(void *context, const char *cause, bool is_refusal)
{
    ZkSession *session = ((ZkLink *)context)->session;
    LOCK_SCOPE(&session->lock);
    if (session->refusals > 0 && session->trouble && !is_refusal)
        return;
    g_free(session->trouble);
    session->trouble = g_strdup(cause);
    session->refusals += is_refusal;
    condition_broadcast(&session->changed);
}

/* The keeper. Its functions are entered with the lock held, and release it around whatever can block. */

static void close_links(ZkSession *session)
{
    while (session->senders > 0)
        condition_wait(&session->changed, &session->lock, NO_DEADLINE);
    g_hash_table_remove_all(session->topic_watches);
    g_autoptr(GPtrArray) old = g_steal_pointer(&session->links);
    session->links = g_ptr_array_new_with_free_func(g_free);
    add_link(session);

    mutex_unlock(&session->lock);
    for (guint i = 0; i < old->len; i++)
        g_clear_pointer(&((ZkLink *)old->pdata[i])->client, zk_client_close);
    mutex_lock(&session->lock);
}

static bool open_link(ZkSession *session, ZkLink *link)
{
    GError *error = NULL;
    ZkClient *client = NULL;
    mutex_unlock(&session->lock);
    ZkServers *servers = zk_address_resolve(&session->address, &error);
    if (servers) {
        g_clear_pointer(&session->servers, zk_servers_free);
        session->servers = servers;
        ZkClientOptions options = {&session->security, session->settings.session_timeout_ms, on_state, on_trouble,
                                   link};
        client = zk_client_open(servers, &options, &error);
    }
    mutex_lock(&session->lock);

    link->client = client;
    if (servers)
        session->server_count = g_hash_table_size(servers->hosts);
    g_clear_error(&session->open_error);
    session->open_error = error;
    condition_broadcast(&session->changed);
    return client != NULL;
}

/* The servers may have moved to other addresses. */
static void resolve_again(ZkSession *session)
{
    g_autoptr(GPtrArray) clients = g_ptr_array_new();
    for (guint i = 0; i < session->links->len; i++)
        g_ptr_array_add(clients, ((ZkLink *)session->links->pdata[i])->client);

    mutex_unlock(&session->lock);
    g_autoptr(ZkServers) servers = zk_address_resolve(&session->address, NULL);
    if (servers && !(session->servers && g_str_equal(servers->list, session->servers->list))) {
        for (guint i = 0; i < clients->len; i++)
            if (clients->pdata[i])
                zk_client_set_servers(clients->pdata[i], servers);
        g_clear_pointer(&session->servers, zk_servers_free);
        session->servers = g_steal_pointer(&servers);
    }
    mutex_lock(&session->lock);
}

static ZkLink *find_unopened_link(const ZkSession *session)
{
    for (guint i = 0; i < session->links->len; i++) {
        ZkLink *link = session->links->pdata[i];
        if (!link->client)
            return link;
    }
    return NULL;
}

static const char *outage_cause(const ZkSession *session)
{
    if (session->open_error)
        return session->open_error->message;
    if (session->trouble)
        return session->trouble;
    return first_link(session)->session_id == 0
               ? "no server answers"
               : "no server answers, or those that do have lost their data and refuse earlier clients";
}

/* OpenSSL does not hold the signal back. The library's threads inherit the mask. */
static void block_broken_pipes(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

/* No timer here gives the session up: one that a restarted ZooKeeper still knows keeps the broker registered. */
static void *keep(void *argument)
{
    ZkSession *session = argument;
    int64_t next_open_ms = 0, next_check_ms = NO_DEADLINE;
    block_broken_pipes();
    LOCK_SCOPE(&session->lock);
    while (!session->is_closing) {
        ZkLink *unopened = find_unopened_link(session);
        if (is_ready(session))
            next_check_ms = NO_DEADLINE;
        else if (next_check_ms == NO_DEADLINE)
            next_check_ms = deadline_after(OUTAGE_CHECK_MS);

        if (session->is_expired) {
            if (session->refusals > 0)
                next_open_ms = deadline_after(REOPEN_PAUSE_MS);
            close_links(session);
            session->is_expired = false;
        } else if (unopened && monotonic_ms() >= next_open_ms) {
            if (!open_link(session, unopened))
                next_open_ms = deadline_after(REOPEN_PAUSE_MS);
        } else if (monotonic_ms() >= next_check_ms) {
            LOG_WARN("Still waiting for ZooKeeper at %s: %s", session->settings.connect, outage_cause(session));
            resolve_again(session);
            next_check_ms = NO_DEADLINE;
        } else {
            condition_wait(&session->changed, &session->lock,
                           MIN(next_check_ms, unopened ? next_open_ms : NO_DEADLINE));
        }
    }
    close_links(session);
    return NULL;
}

/* Opening and closing */

ZkSession *zk_session_new(const ZkSettings *settings)
{
    ZkSession *session = g_new(ZkSession, 1);
    *session = (ZkSession){
        .settings = *settings,
        .lock = MUTEX_INIT(LOCK_ZOOKEEPER),
        .changed = CONDITION_INIT,
        .chroot = "",
        .links = g_ptr_array_new_with_free_func(g_free),
        .topic_watches = g_hash_table_new_full(text_key_hash, g_str_equal, g_free, NULL),
        .watchers = g_ptr_array_new_with_free_func(g_free),
    };
    session->settings.connect = arena_cstr(&session->arena, str_of(settings->connect));
    session->settings.tls = properties_copy(settings->tls);
    arena_defer(&session->arena, (GDestroyNotify)properties_free, (Properties *)session->settings.tls);
    add_link(session);
    return session;
}

/* One server with a bad certificate does not stop a start, but asking the same servers again would not help. */
static bool is_refused_by_all(const ZkSession *session)
{
    return session->server_count > 0 && session->refusals >= session->server_count;
}

static bool explain_timeout(const ZkSession *session, GError **error)
{
    return fail(error, ERROR_ZOOKEEPER,
                CAUSE("Timed out waiting for connection to ZooKeeper at %s after %d ms: %s", session->settings.connect,
                      session->settings.connection_timeout_ms, outage_cause(session)),
                session->trouble ? NO_REMEDY
                                 : REMEDY("Start ZooKeeper (bin/zookeeper-server-start.sh), or correct its address "
                                          "(zookeeper.connect, or --zookeeper).%s",
                                          session->security.uses_tls
                                              ? ""
                                              : " If that is its TLS port, set zookeeper.ssl.client.enable=true."));
}

static bool await_first_connection(ZkSession *session, GError **error)
{
    int64_t deadline_ms = deadline_after(session->settings.connection_timeout_ms);
    LOCK_SCOPE(&session->lock);
    while (!is_ready(session)) {
        if (session->is_cancelled)
            return fail(error, ERROR_CANCELLED, CAUSE("Stopped while connecting to ZooKeeper"), NO_REMEDY);
        if (is_refused_by_all(session))
            return fail(error, ERROR_ZOOKEEPER,
                        CAUSE("Cannot connect to ZooKeeper at %s: %s", session->settings.connect, session->trouble),
                        NO_REMEDY);
        if (!condition_wait(&session->changed, &session->lock, deadline_ms))
            return explain_timeout(session, error);
    }
    return true;
}

/* We add the chroot to paths ourselves, so the connection that uses it can also create it. */
static bool enter_chroot(ZkSession *session, GError **error)
{
    const char *chroot = session->address.chroot;
    Zk zk = zk_within(zk_of(session), session->settings.connection_timeout_ms);
    g_auto(Arena) arena = {0};
    ZkStatus status =
        session->settings.creates_chroot ? zk_ensure_paths(zk, &chroot, 1) : zk_get(zk, &arena, chroot, &(ZkNode){0});
    if (status == ZK_NO_NODE && session->settings.tolerates_missing_chroot)
        status = ZK_OK;
    if (status == ZK_NO_NODE)
        return fail(error, ERROR_ZOOKEEPER, CAUSE("ZooKeeper has no path %s", chroot),
                    REMEDY("Use the same address as zookeeper.connect in the brokers' settings."));
    LOCK_SCOPE(&session->lock);
    session->chroot = chroot;
    return zk_check(status, "open", chroot, error);
}

bool zk_session_connect(ZkSession *session, GError **error)
{
    if (!zk_address_parse(&session->arena, session->settings.connect, &session->address, error) ||
        !zk_security_read(&session->arena, session->settings.tls, session->settings.node_access, &session->security,
                          error) ||
        !zk_handle_check(&session->security, error))
        return false;
    session->keeper = thread_start("zk-session", keep, session);
    session->has_keeper = true;
    return await_first_connection(session, error) && (!*session->address.chroot || enter_chroot(session, error));
}

bool zk_session_is_connected(ZkSession *session)
{
    LOCK_SCOPE(&session->lock);
    return is_ready(session);
}

ZkCounts zk_session_counts(ZkSession *session)
{
    LOCK_SCOPE(&session->lock);
    return (ZkCounts){session->connections, session->disconnections, session->generation, &session->durations};
}

ZkSession *zk_session_new_beside(const ZkSession *other, int32_t connection_timeout_ms)
{
    ZkSettings settings = other->settings;
    settings.connection_timeout_ms = connection_timeout_ms;
    settings.creates_chroot = false;
    settings.tolerates_missing_chroot = true;
    return zk_session_new(&settings);
}

void zk_session_give_up(ZkSession *session)
{
    LOCK_SCOPE(&session->lock);
    if (session->is_expired || first_link(session)->is_connected)
        return;
    session->is_expired = true;
    session->generation++;
    tell_watchers(session, ZK_EVENT_EXPIRED);
    condition_broadcast(&session->changed);
}

void zk_session_cancel(ZkSession *session)
{
    LOCK_SCOPE(&session->lock);
    session->is_cancelled = true;
    condition_broadcast(&session->changed);
}

void zk_session_close(ZkSession *session)
{
    mutex_lock(&session->lock);
    session->is_closing = true;
    condition_broadcast(&session->changed);
    mutex_unlock(&session->lock);
    if (session->has_keeper)
        pthread_join(session->keeper, NULL);

    g_ptr_array_unref(session->links);
    g_hash_table_unref(session->topic_watches);
    g_ptr_array_unref(session->watchers);
    g_clear_error(&session->open_error);
    g_free(session->trouble);
    g_clear_pointer(&session->servers, zk_servers_free);
    arena_release(&session->arena);
    g_free(session);
}
