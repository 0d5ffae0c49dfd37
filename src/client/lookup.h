/* lookup.h - resolves a host without blocking the caller, since getaddrinfo() has no deadline and cannot be stopped.
 *
 * Ownership  A lookup may be dropped at any time; its thread then cleans up after itself.
 * Threads    One.
 */
#pragma once

#include <netdb.h>

#include "base/wakeup.h"

typedef struct Lookup Lookup;

/* Signals `done` when it has finished. A numeric address has finished on return. */
Lookup *lookup_start(const char *host, int32_t port, Wakeup *done);
void lookup_unref(Lookup *lookup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lookup, lookup_unref)

bool lookup_has_finished(const Lookup *lookup);

/* Of a finished lookup: its addresses, or NULL and static text in `cause`. */
const struct addrinfo *lookup_addresses(const Lookup *lookup, const char **cause);
