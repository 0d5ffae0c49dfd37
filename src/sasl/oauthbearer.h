/* oauthbearer.h - OAUTHBEARER (RFC 7628): the client shows a JWT.
 *
 * With Kafka's handler classes named, tokens come from an issuer and are checked against its keys. Without them, as in
 * Kafka, a client makes up an unsigned token and the broker believes it.
 */
#pragma once

#include "sasl/mechanism.h"

#define OAUTHBEARER_PACKAGE "org.apache.kafka.common.security.oauthbearer."
#define OAUTHBEARER_LOGIN_MODULE OAUTHBEARER_PACKAGE "OAuthBearerLoginModule"

extern const SaslMechanism oauthbearer_mechanism;

/* Whether the class, which may be NULL, is one of the two for unsigned tokens or leaves the choice to the default. */
static inline bool oauthbearer_is_unsecured(const char *handler_class)
{
    return !handler_class || g_str_has_prefix(handler_class, OAUTHBEARER_PACKAGE "internals.unsecured.");
}

/* The option, or `otherwise` if it is missing or blank. */
static inline const char *oauthbearer_option(JaasSection jaas, const char *name, const char *otherwise)
{
    const char *value = jaas_option(jaas, OAUTHBEARER_LOGIN_MODULE, name);
    return value && value[strspn(value, " \t")] ? value : otherwise;
}
