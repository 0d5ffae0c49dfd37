/* login.h - the mechanism and the credentials with which this process logs in to brokers.
 *
 * Threads  Any number of connections may share one.
 */
#pragma once

#include "sasl/mechanism.h"

typedef struct SaslLogin {
    const SaslMechanism *mechanism;
    void *side; /* for the mechanism's client step */
    Arena arena;
} SaslLogin;

/* From a command's properties, or, if the settings are a listener's, as a broker logs in to that listener of its
 * peers. NULL on error. */
SaslLogin *sasl_login_new(const ScopedSettings *settings, GError **error);
void sasl_login_free(SaslLogin *login);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SaslLogin, sasl_login_free)

/* Whether a line of this name among a command's properties is meant for its login. */
bool sasl_is_login_setting(const char *name);
