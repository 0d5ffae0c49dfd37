/* address.h - the connect string, "host[:port],host[:port]/chroot". */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    const char *host; /* an IPv6 address has no brackets */
    int32_t port;
} ZkServer;

typedef struct {
    ARRAY_OF(ZkServer) servers;
    const char *chroot; /* empty, or a path with no slash at the end */
} ZkAddress;

bool zk_address_parse(Arena *arena, const char *text, ZkAddress *address, GError **error);

/* The servers whose names resolve. The client library is never given a name, because it looks names up for every
 * call, and spins when that fails. */
typedef struct {
    char *list;        /* "address:port,..." */
    GHashTable *hosts; /* each "address:port" -> its host, as the connect string has it */
} ZkServers;

/* NULL if no name resolves. */
ZkServers *zk_address_resolve(const ZkAddress *address, GError **error);
void zk_servers_free(ZkServers *servers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZkServers, zk_servers_free)

/* The name that DNS has for a numeric address, if that name leads back to it. For g_free(), or NULL. */
char *zk_confirmed_name(const char *address);
