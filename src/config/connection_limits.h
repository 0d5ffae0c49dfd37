/* connection_limits.h - reads and checks the settings that limit connections by address and by listener.
 *
 * Threads  Any.
 */
#pragma once

#include "config/scoped.h"

typedef struct {
    const char *host;
    int32_t count;
} HostLimit;

typedef ARRAY_OF(HostLimit) HostLimits;

/* Reads "host:count,host:count". Returns NULL, or what is wrong with it. Results live in the arena. */
const char *host_limits_parse(Arena *arena, const char *text, HostLimits *limits);

/* What the setting is with the listener's own prefix, or INT32_MAX. Without a prefix it limits the broker instead. */
int32_t listener_limit(const ScopedSettings *settings, const char *name);

/* Fails if nobody at all could connect. */
bool connection_limits_check(const BrokerConfig *config, GError **error);
