/* gssapi.h - GSSAPI (RFC 4752): Kerberos. It proves who both sides are, and leaves protecting the traffic to TLS. */
#pragma once

#include "sasl/mechanism.h"

extern const SaslMechanism gssapi_mechanism;

/* From sasl.kerberos.service.name or the JAAS option serviceName. NULL if there is none, or if the two differ. */
const char *gssapi_service_name(Arena *arena, const ScopedSettings *settings, JaasSection jaas, GError **error);
