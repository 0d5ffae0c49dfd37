/* setup.h - makes one side of a mechanism from settings and JAAS, and refuses what only a JVM could do.
 *
 * Ownership  The side lives in the arena.
 */
#pragma once

#include "sasl/mechanism.h"

typedef enum {
    SASL_AS_LISTENER,
    SASL_AS_PEER, /* a broker that logs in to another, with its listener's JAAS entry */
    SASL_AS_COMMAND,
} SaslRole;

/* `setting` is where the name came from, for the error. */
const SaslMechanism *sasl_mechanism_named(const char *name, const char *setting, GError **error);

/* The entries that apply: those of sasl.jaas.config, or else of a section of the JAAS file. There is at least one.
 * A broker's `settings` name its listener and the mechanism. */
G_GNUC_WARN_UNUSED_RESULT
bool sasl_find_jaas(Arena *arena, const ScopedSettings *settings, JaasSection *jaas, GError **error);

/* Fills in the setup's `jaas` and `handler_class`, and returns the side; NULL on error. */
void *sasl_set_up(SaslRole role, SaslSetup setup, GError **error);
