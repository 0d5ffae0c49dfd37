/* authentication.h - what each SASL listener offers to its clients.
 *
 * As in Kafka, a listener keeps the settings that it was opened with.
 *
 * Ownership  A SaslListener is immutable and reference counted, since its connections may outlast it.
 * Threads    Any, but one at a time applies a config. The lock is a LOCK_LEAF.
 */
#pragma once

#include "base/refcount.h"
#include "sasl/mechanism.h"

typedef struct {
    const SaslMechanism *mechanism;
    void *side;             /* for the mechanism's server step */
    int64_t max_session_ms; /* not positive: no limit */
} SaslOffer;

typedef struct {
    ARRAY_OF(SaslOffer) offers;
    size_t max_frame_bytes;
    int64_t failure_delay_ms;

    RefCount refs;
    Arena arena;
} SaslListener;

void sasl_listener_unref(SaslListener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SaslListener, sasl_listener_unref)

/* NULL if the listener does not offer it. */
const SaslOffer *sasl_listener_offer(const SaslListener *listener, Str mechanism);

typedef struct Authentication Authentication;

Authentication *authentication_new(ScramDirectory users, ScramDirectory tokens);
void authentication_free(Authentication *authentication);

/* Sets up the SASL listeners of `config` that are new, and forgets those that it lacks. On error nothing changes. */
G_GNUC_WARN_UNUSED_RESULT
bool authentication_apply(Authentication *authentication, const BrokerConfig *config, GError **error);
/* Whether that would work. */
G_GNUC_WARN_UNUSED_RESULT
bool authentication_check(Authentication *authentication, const BrokerConfig *config, GError **error);

/* A new reference, or NULL. */
SaslListener *authentication_listener(Authentication *authentication, const char *name);
