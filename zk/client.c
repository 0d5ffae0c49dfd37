#include "zk/client.h"

#include "base/invariant.h"
#include "base/lock.h"
#include "zk/handle.h"
#include "zk/paths.h"

struct ZkClient {
    ZkHandle *handle;
    ZkClientOptions options;
    Mutex lock;
    GQueue open_calls; /* the library forgets some of them when it closes */
};

typedef struct {
    GList link;
    ZkClient *client;
    ZkReplyCallback *on_reply;
    void *context;
    /* For a multi. The library fills these in when the reply comes. */
    size_t fence_count, write_count;
    zoo_op_result_t *results;
    struct Stat *stats;
} Call;

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* The library does not free its own record of a request that is still open when it closes. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libzookeeper_mt";
}
#endif

static ZkReply reply_for(int code)
{
    switch (code) {
    case ZOK:
        return (ZkReply){.status = ZK_OK};
    case ZNONODE:
        return (ZkReply){.status = ZK_NO_NODE};
    case ZNODEEXISTS:
        return (ZkReply){.status = ZK_NODE_EXISTS};
    case ZBADVERSION:
        return (ZkReply){.status = ZK_BAD_VERSION};
    case ZNOTEMPTY:
        return (ZkReply){.status = ZK_NOT_EMPTY};
    case ZNOAUTH:
    case ZAUTHFAILED:
    case ZINVALIDACL: /* a node for its creator alone, from a session that ZooKeeper knows as nobody */
    case ZSESSIONCLOSEDREQUIRESASLAUTH:
        return (ZkReply){.status = ZK_DENIED};
    case ZCONNECTIONLOSS:
    case ZOPERATIONTIMEOUT:
    case ZSESSIONEXPIRED:
    case ZSESSIONMOVED:
    case ZINVALIDSTATE:
    case ZCLOSING:
        return (ZkReply){.is_lost = true};
    default:
        return (ZkReply){.status = ZK_FAILED};
    }
}

static void finish(Call *call, const ZkReply *reply)
{
    mutex_lock(&call->client->lock);
    g_queue_unlink(&call->client->open_calls, &call->link);
    mutex_unlock(&call->client->lock);
    call->on_reply(call->context, reply);
    g_free(call->results);
    g_free(call->stats);
    g_free(call);
}

static void finish_with_code(Call *call, int code)
{
    ZkReply reply = reply_for(code);
    reply.failed_write = call->write_count;
    finish(call, &reply);
}

static void on_data(int code, const char *data, int size, const struct Stat *stat, const void *call)
{
    ZkReply reply = reply_for(code);
    if (code == ZOK) {
        reply.data = size < 0 ? (Str){0} : (Str){data ? data : "", (size_t)size};
        reply.stat =
            (ZkStat){stat->version, stat->czxid, stat->mzxid, stat->ctime, stat->ephemeralOwner, stat->numChildren};
    }
    finish((Call *)call, &reply);
}

static void on_stat(int code, const struct Stat *stat, const void *call)
{
    on_data(code, NULL, -1, stat, call);
}

static void on_children(int code, const struct String_vector *children, const void *call)
{
    ZkReply reply = reply_for(code);
    if (code == ZOK && children->count > 0) {
        reply.children.items = children->data;
        reply.children.count = (size_t)children->count;
    }
    finish((Call *)call, &reply);
}

static void on_done(int code, const void *call)
{
    finish_with_code((Call *)call, code);
}

static void on_synced(int code, const char *path G_GNUC_UNUSED, const void *call)
{
    finish_with_code((Call *)call, code);
}

static void on_multi(int code, const void *context)
{
    Call *call = (Call *)context;
    ZkReply reply = reply_for(code);
    g_autofree int32_t *versions = g_new(int32_t, call->write_count);
    for (size_t i = 0; i < call->write_count; i++)
        versions[i] = call->stats[i].version;
    reply.new_versions = versions;

    /* In a multi that failed, the writes before the cause show no error. */
    const zoo_op_result_t *results = call->results + call->fence_count;
    while (reply.failed_write < call->write_count && results[reply.failed_write].err == ZOK)
        reply.failed_write++;
    if (call->fence_count > 0 && (call->results[0].err == ZBADVERSION || call->results[0].err == ZNONODE)) {
        reply.status = ZK_FENCED;
        reply.failed_write = call->write_count;
    }
    finish(call, &reply);
}

static void on_watch(zhandle_t *handle G_GNUC_UNUSED, int type, int state G_GNUC_UNUSED, const char *path,
                     void *context)
{
    const ZkWatchTarget *target = context;
    if (type == ZOO_CREATED_EVENT)
        target->callback(target->context, ZK_EVENT_CREATED, path);
    else if (type == ZOO_DELETED_EVENT)
        target->callback(target->context, ZK_EVENT_DELETED, path);
    else if (type == ZOO_CHANGED_EVENT)
        target->callback(target->context, ZK_EVENT_CHANGED, path);
    else if (type == ZOO_CHILD_EVENT)
        target->callback(target->context, ZK_EVENT_CHILDREN, path);
}

static void on_session_event(zhandle_t *handle, int type, int state, const char *path G_GNUC_UNUSED, void *context)
{
    const ZkClientOptions *options = context;
    if (type != ZOO_SESSION_EVENT)
        return;
    if (state == ZOO_CONNECTED_STATE)
        options->on_state(options->context, ZK_CLIENT_CONNECTED, zoo_client_id(handle)->client_id);
    else if (state == ZOO_EXPIRED_SESSION_STATE)
        options->on_state(options->context, ZK_CLIENT_EXPIRED, 0);
    else
        options->on_state(options->context, ZK_CLIENT_DISCONNECTED, 0);
}

static void on_trouble(void *context, const char *cause, bool is_refusal)
{
    const ZkClientOptions *options = context;
    options->on_trouble(options->context, cause, is_refusal);
}

ZkClient *zk_client_open(const ZkServers *servers, const ZkClientOptions *options, GError **error)
{
    ZkClient *client = g_new(ZkClient, 1);
    *client = (ZkClient){.options = *options, .lock = MUTEX_INIT(LOCK_LEAF)};
    client->handle = zk_handle_open(servers, "", options->session_timeout_ms, options->security,
                                    (ZkHandleCallbacks){on_session_event, on_trouble, &client->options}, error);
    if (!client->handle)
        g_clear_pointer(&client, g_free);
    return client;
}

void zk_client_set_servers(ZkClient *client, const ZkServers *servers)
{
    zk_handle_set_servers(client->handle, servers);
}

void zk_client_close(ZkClient *client)
{
    zk_handle_close(client->handle);
    while (client->open_calls.head)
        finish_with_code(client->open_calls.head->data, ZCLOSING);
    g_free(client);
}

/* Kafka goes by the start of the path, and not by whole names. */
static bool holds_secrets(const char *path)
{
    return g_str_has_prefix(path, ZK_CONFIG "/users") || g_str_has_prefix(path, ZK_CONFIG "/" ZK_ENTITY_BROKERS) ||
           g_str_has_prefix(path, "/delegation_token/tokens");
}

/* `path` has no chroot. */
static struct ACL_vector *acl_for(const ZkClient *client, const char *path)
{
    enum { READ = 1, EVERYTHING = 31 }; /* the library's own constants are variables */
    static struct ACL entries[] = {{EVERYTHING, {"auth", ""}}, {READ, {"world", "anyone"}}};
    static struct ACL_vector creator_alone = {1, entries}, others_read = {2, entries};
    /* Old consumers have no identity, and each adds its group there. */
    if (!client->options.security->closes_nodes || g_str_equal(path, "/consumers"))
        return &ZOO_OPEN_ACL_UNSAFE;
    return holds_secrets(path) ? &creator_alone : &others_read;
}

static zoo_op_t operation_for(const ZkClient *client, Arena *arena, const char *chroot, const ZkWrite *write,
                              struct Stat *stat)
{
    const char *path = arena_printf(arena, "%s%s", chroot, write->path).data;
    int size = write->data.data ? (int)write->data.size : -1;
    int mode = write->kind == ZK_CREATE_EPHEMERAL    ? ZOO_EPHEMERAL
               : write->kind == ZK_CREATE_SEQUENTIAL ? ZOO_SEQUENCE
                                                     : 0;
    zoo_op_t operation;
    switch (write->kind) {
    case ZK_CREATE:
    case ZK_CREATE_EPHEMERAL:
    case ZK_CREATE_SEQUENTIAL:
        zoo_create_op_init(&operation, path, write->data.data, size, acl_for(client, write->path), mode, NULL, 0);
        return operation;
    case ZK_SET:
        zoo_set_op_init(&operation, path, write->data.data, size, write->version, stat);
        return operation;
    case ZK_DELETE:
        zoo_delete_op_init(&operation, path, write->version);
        return operation;
    case ZK_CHECK:
        zoo_check_op_init(&operation, path, write->version);
        return operation;
    }
    UNREACHABLE();
}

static int send_multi(zhandle_t *handle, const ZkMessage *message, Call *call)
{
    g_auto(Arena) arena = {0};
    call->fence_count = message->fence ? 1 : 0;
    call->write_count = message->write_count;
    size_t count = call->fence_count + call->write_count;
    call->results = g_new0(zoo_op_result_t, count);
    call->stats = g_new0(struct Stat, call->write_count);

    zoo_op_t *operations = ARENA_NEW_ARRAY(&arena, zoo_op_t, count);
    if (message->fence)
        operations[0] = operation_for(call->client, &arena, message->chroot, message->fence, NULL);
    for (size_t i = 0; i < call->write_count; i++)
        operations[call->fence_count + i] =
            operation_for(call->client, &arena, message->chroot, &message->writes[i], &call->stats[i]);
    return zoo_amulti(handle, (int)count, operations, call->results, on_multi, call);
}

static int send_message(zhandle_t *handle, const ZkMessage *message, Call *call)
{
    bool is_chroot = *message->chroot && g_str_equal(message->path, "/");
    g_autofree char *path = g_strconcat(message->chroot, is_chroot ? "" : message->path, NULL);
    watcher_fn watcher = message->watch ? on_watch : NULL;
    void *target = (void *)message->watch;
    switch (message->kind) {
    case ZK_REQUEST_GET:
        return zoo_awget(handle, path, watcher, target, on_data, call);
    case ZK_REQUEST_EXISTS:
        return zoo_awexists(handle, path, watcher, target, on_stat, call);
    case ZK_REQUEST_LIST:
        return zoo_awget_children(handle, path, watcher, target, on_children, call);
    case ZK_REQUEST_SYNC:
        return zoo_async(handle, path, on_synced, call);
    case ZK_REQUEST_RESET_ACL:
        return zoo_aset_acl(handle, path, ZK_ANY_VERSION, acl_for(call->client, message->path), on_done, call);
    case ZK_REQUEST_MULTI:
        return send_multi(handle, message, call);
    }
    UNREACHABLE();
}

void zk_client_send(ZkClient *client, const ZkMessage *message, ZkReplyCallback *on_reply, void *context)
{
    Call *call = g_new(Call, 1);
    *call = (Call){.link.data = call, .client = client, .on_reply = on_reply, .context = context};
    mutex_lock(&client->lock);
    g_queue_push_tail_link(&client->open_calls, &call->link);
    mutex_unlock(&client->lock);

    int code = send_message(zk_handle_of_library(client->handle), message, call);
    if (code != ZOK)
        finish_with_code(call, code);
}
