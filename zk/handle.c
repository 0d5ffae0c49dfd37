#include "zk/handle.h"

#include <dlfcn.h>
#include <errno.h>
#include <netdb.h>

#include "base/lock.h"
#include "zk/library/secured.h"
#include "zk/tls.h"

struct ZkHandle {
    zhandle_t *library;
    SecuredOptions secured;
    const ZkSecurity *security;
    ZkHandleCallbacks callbacks;

    Mutex lock;
    GHashTable *hosts; /* that of the latest ZkServers */

    /* The library's I/O thread's own: about the connection at hand. */
    Arena arena;
    ZkPeer peer;
};

static SecuredInit *find_secured_init(void)
{
    return (SecuredInit *)dlsym(RTLD_DEFAULT, SECURED_INIT_SYMBOL);
}

static bool is_plain(const ZkSecurity *security)
{
    return !security->uses_tls && security->login.kind == ZK_LOGIN_NONE;
}

static bool check_library(const ZkSecurity *security, GError **error)
{
    if (find_secured_init())
        return true;
    Dl_info library = {.dli_fname = "libzookeeper_mt"};
    dladdr(dlsym(RTLD_DEFAULT, "zookeeper_init"), &library);
    return fail(error, ERROR_CONFIG,
                security->uses_tls ? CAUSE("The settings ask for TLS to ZooKeeper, which %s lacks", library.dli_fname)
                                   : CAUSE("The JAAS section %s asks for SASL to ZooKeeper, which %s lacks",
                                           security->login.section, library.dli_fname),
                REMEDY("Run bin/build-zookeeper-client, which rebuilds that library from the distribution's source."));
}

bool zk_handle_check(const ZkSecurity *security, GError **error)
{
    return is_plain(security) ||
           (check_library(security, error) && (!security->uses_tls || zk_tls_check(&security->tls, error)));
}

static void report(void *context, const char *cause, bool is_refusal)
{
    const ZkHandle *handle = context;
    g_autofree char *text = g_strdup_printf("%s: %s", handle->peer.label, cause);
    if (handle->callbacks.on_trouble)
        handle->callbacks.on_trouble(handle->callbacks.context, text, is_refusal);
}

/* False if the socket has not connected. */
static bool meet_peer(ZkHandle *handle, int socket)
{
    struct sockaddr_storage storage;
    socklen_t size = sizeof storage;
    char address[NI_MAXHOST], port[NI_MAXSERV];
    if (getpeername(socket, (struct sockaddr *)&storage, &size) != 0 ||
        getnameinfo((struct sockaddr *)&storage, size, address, sizeof address, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    Arena *arena = &handle->arena;
    arena_reset(arena);
    const char *key = arena_printf(arena, "%s:%s", address, port).data;
    LOCK_SCOPE(&handle->lock);
    const char *host = g_hash_table_lookup(handle->hosts, key) ?: address;
    handle->peer = (ZkPeer){
        .host = arena_cstr(arena, str_of(host)),
        .address = arena_cstr(arena, str_of(address)),
        .label = arena_printf(arena, "%s:%s", host, port).data,
        .report = report,
        .context = handle,
    };
    return true;
}

static HandshakeStatus shake_hands(void *context, int socket, SSL **tls)
{
    ZkHandle *handle = context;
    if (!*tls && !(meet_peer(handle, socket) && (*tls = zk_tls_begin(&handle->security->tls, socket, &handle->peer))))
        return HANDSHAKE_FAILED;
    return zk_tls_shake_hands(&handle->security->tls, *tls, &handle->peer);
}

static void release_credential(void *credential)
{
    gss_release_cred(&(OM_uint32){0}, &(gss_cred_id_t){credential});
}

static const char *host_in_principal(ZkHandle *handle)
{
    const ZkLogin *login = &handle->security->login;
    if (login->host)
        return login->host;
    g_autofree char *canonical = login->canonicalizes_host ? zk_confirmed_name(handle->peer.address) : NULL;
    return canonical ? arena_cstr(&handle->arena, str_of(canonical)) : handle->peer.host;
}

static const char *prepare_login(void *context, int socket, void **credential)
{
    ZkHandle *handle = context;
    if (!handle->security->uses_tls && !meet_peer(handle, socket))
        return NULL;
    KerberosLogin *tickets = handle->security->login.tickets;
    if (tickets) {
        g_autoptr(GError) error = NULL;
        if (!(*credential = kerberos_login_acquire(tickets, &error))) {
            report(handle, error->message, false);
            return NULL;
        }
        arena_defer(&handle->arena, release_credential, *credential);
    }
    return host_in_principal(handle);
}

static void on_failed_login(void *context, const char *cause)
{
    ZkHandle *handle = context;
    const ZkLogin *login = &handle->security->login;
    g_autofree char *text =
        cause ? g_strdup_printf("the login of the JAAS section %s failed (%s). Check that ZooKeeper has a Server "
                                "section of the same kind",
                                login->section, cause)
              : g_strdup_printf(
                    "it refused the login of the JAAS section %s. Check that against ZooKeeper's Server section",
                    login->section);
    report(handle, text, true);
}

static SecuredOptions secured_options(ZkHandle *handle)
{
    static const char *const mechanisms[] = {[ZK_LOGIN_DIGEST] = "DIGEST-MD5", [ZK_LOGIN_KERBEROS] = "GSSAPI"};
    const ZkLogin *login = &handle->security->login;
    bool has_password = login->kind == ZK_LOGIN_DIGEST;
    return (SecuredOptions){
        .shake_hands = handle->security->uses_tls ? shake_hands : NULL,
        .mechanism = mechanisms[login->kind],
        .service = login->service,
        .user = has_password ? properties_get(login->options, "username") : NULL,
        .password = has_password ? properties_get(login->options, "password") : NULL,
        .prepare_login = prepare_login,
        .on_failed_login = on_failed_login,
        .context = handle,
    };
}

static void on_event(zhandle_t *library, int type, int state, const char *path, void *secured)
{
    const ZkHandle *handle = ((SecuredOptions *)secured)->context;
    handle->callbacks.on_event(library, type, state, path, handle->callbacks.context);
}

ZkHandle *zk_handle_open(const ZkServers *servers, const char *chroot, int32_t session_timeout_ms,
                         const ZkSecurity *security, ZkHandleCallbacks callbacks, GError **error)
{
    /* The library would write forty lines a second while a server is down. The session says what matters. */
    zoo_set_debug_level((ZooLogLevel)0);

    ZkHandle *handle = g_new(ZkHandle, 1);
    *handle = (ZkHandle){.security = security,
                         .callbacks = callbacks,
                         .lock = MUTEX_INIT(LOCK_LEAF),
                         .hosts = g_hash_table_ref(servers->hosts)};
    handle->secured = secured_options(handle);
    g_autofree char *connect = g_strconcat(servers->list, chroot, NULL);
    handle->library = is_plain(security)
                          ? zookeeper_init(connect, on_event, session_timeout_ms, NULL, &handle->secured, 0)
                          : find_secured_init()(connect, on_event, session_timeout_ms, &handle->secured);
    if (!handle->library) {
        fail(error, ERROR_ZOOKEEPER, CAUSE("%s", g_strerror(errno)), NO_REMEDY);
        zk_handle_close(handle);
        return NULL;
    }
    zoo_set_servers_resolution_delay(handle->library, -1);
    return handle;
}

void zk_handle_close(ZkHandle *handle)
{
    if (handle->library)
        zookeeper_close(handle->library);
    free(handle->secured.kept);
    g_hash_table_unref(handle->hosts);
    arena_release(&handle->arena);
    g_free(handle);
}

zhandle_t *zk_handle_of_library(const ZkHandle *handle)
{
    return handle->library;
}

void zk_handle_set_servers(ZkHandle *handle, const ZkServers *servers)
{
    mutex_lock(&handle->lock);
    g_hash_table_unref(handle->hosts);
    handle->hosts = g_hash_table_ref(servers->hosts);
    mutex_unlock(&handle->lock);
    zoo_set_servers(handle->library, servers->list);
}
