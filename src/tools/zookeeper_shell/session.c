/* session.c - the shell's connection, and the events that it prints. */
#include <signal.h>

#include "base/error.h"
#include "tools/connect.h"
#include "tools/zookeeper_shell/shell.h"

static void print_event(const char *type, const char *path)
{
    printf("\nWATCHER::\n\nWatchedEvent state:SyncConnected type:%s path:%s\n", type, path);
    fflush(stdout);
}

static void on_event(zhandle_t *handle G_GNUC_UNUSED, int type, int state G_GNUC_UNUSED, const char *path,
                     void *context G_GNUC_UNUSED)
{
    if (type == ZOO_CREATED_EVENT)
        print_event("NodeCreated", path);
    else if (type == ZOO_DELETED_EVENT)
        print_event("NodeDeleted", path);
    else if (type == ZOO_CHANGED_EVENT)
        print_event("NodeDataChanged", path);
    else if (type == ZOO_CHILD_EVENT)
        print_event("NodeChildrenChanged", path);
}

static void on_synced(int code, const char *path G_GNUC_UNUSED, const void *answers)
{
    g_async_queue_push((GAsyncQueue *)answers, g_memdup2(&code, sizeof code));
}

int shell_sync(Shell *shell, const char *path)
{
    int code = zoo_async(shell->handle, path, on_synced, shell->answers);
    if (code != ZOK)
        return code;
    g_autofree int *answer = g_async_queue_pop(shell->answers);
    return *answer;
}

bool shell_connect(Shell *shell, const char *address, GError **error)
{
    /* The library never says why it cannot connect. */
    ZkSettings settings = connect_zookeeper_settings(address, shell->tls);
    g_autoptr(ZkSession) trial = connect_to_zookeeper_as(&settings, error);
    ZkAddress parsed;
    if (!trial || !zk_address_parse(&shell->arena, address, &parsed, error) ||
        !zk_security_read(&shell->arena, shell->tls, ZK_NODES_OPEN, &shell->security, error))
        return false;
    if (shell->security.uses_tls)
        signal(SIGPIPE, SIG_IGN); /* OpenSSL does not hold it back */
    g_autoptr(ZkServers) servers = zk_address_resolve(&parsed, error);
    shell->opened = servers ? zk_handle_open(servers, parsed.chroot, ZOOKEEPER_PATIENCE_MS, &shell->security,
                                             (ZkHandleCallbacks){on_event}, error)
                            : NULL;
    if (!shell->opened) {
        g_prefix_error(error, "Cannot connect to %s: ", address);
        return false;
    }
    shell->handle = zk_handle_of_library(shell->opened);
    shell->answers = g_async_queue_new();
    /* Each address that is down costs one attempt. */
    int code = ZCONNECTIONLOSS;
    for (int64_t deadline_ms = deadline_after(ZOOKEEPER_PATIENCE_MS);
         code == ZCONNECTIONLOSS && monotonic_ms() < deadline_ms;)
        code = shell_sync(shell, "/");
    if (code != ZOK)
        return fail(error, ERROR_ZOOKEEPER, CAUSE("Cannot connect to %s: %s", address, zerror(code)), NO_REMEDY);
    print_event("None", "null");
    return true;
}

void shell_close(Shell *shell)
{
    g_clear_pointer(&shell->opened, zk_handle_close);
    g_clear_pointer(&shell->tls, properties_free);
    arena_release(&shell->arena);
    g_clear_pointer(&shell->answers, g_async_queue_unref);
}
