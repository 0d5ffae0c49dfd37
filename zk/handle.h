/* handle.h - opens libzookeeper_mt, with TLS and SASL where they are asked for. For client.c and zookeeper-shell.
 *
 * Those need the library that bin/build-zookeeper-client makes, which is looked for only as the program runs.
 * Threads  Callbacks run on threads of the library's, with no lock held.
 */
#pragma once

#include <zookeeper/zookeeper.h>

#include "zk/address.h"
#include "zk/security.h"

typedef struct ZkHandle ZkHandle;

/* Fails for what no attempt to connect can overcome: a library that lacks what it takes, or a bad key store. */
G_GNUC_WARN_UNUSED_RESULT
bool zk_handle_check(const ZkSecurity *security, GError **error);

typedef struct {
    watcher_fn on_event;
    ZkTroubleCallback *on_trouble; /* or NULL */
    void *context;
} ZkHandleCallbacks;

/* `security` has been checked, and outlives the handle. NULL on error. */
ZkHandle *zk_handle_open(const ZkServers *servers, const char *chroot, int32_t session_timeout_ms,
                         const ZkSecurity *security, ZkHandleCallbacks callbacks, GError **error);
void zk_handle_close(ZkHandle *handle);

zhandle_t *zk_handle_of_library(const ZkHandle *handle);
void zk_handle_set_servers(ZkHandle *handle, const ZkServers *servers);
