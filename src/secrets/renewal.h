/* renewal.h - when to replace a credential that expires, such as a ticket or a token.
 *
 * A credential is only needed to log in, so whoever is about to use it asks, and nothing runs on a timer. It is
 * replaced well before its end, which leaves time to outlast a fault of its issuer.
 *
 * Threads  Any. Zeroed, it stands for no credential. Times are on the wall clock.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "base/clock.h"

typedef struct {
    _Atomic int64_t due_ms, ends_ms;
} Renewal;

static inline void renewal_plan(Renewal *renewal, int64_t due_ms, int64_t ends_ms)
{
    renewal->ends_ms = ends_ms;
    renewal->due_ms = due_ms;
}

static inline bool renewal_has_lapsed(const Renewal *renewal)
{
    return wall_ms() >= renewal->ends_ms;
}

/* Whether the caller should try to replace it now. While the old one lasts, one caller in each `pause_ms` is told so.
 */
static inline bool renewal_take_turn(Renewal *renewal, int64_t pause_ms)
{
    int64_t now_ms = wall_ms(), due_ms = renewal->due_ms;
    return renewal_has_lapsed(renewal) ||
           (now_ms >= due_ms && atomic_compare_exchange_strong(&renewal->due_ms, &due_ms, now_ms + pause_ms));
}
