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

/* The numeric addresses of the servers whose names resolve, for g_free(); NULL if none does. The client library is
 * never given a name, because it looks names up for every call, and spins when that fails. */
char *zk_address_resolve(const ZkAddress *address, GError **error);
