/* security.h - the Java client's TLS and SASL settings, in the terms of librdkafka, which reads no JKS and no JAAS. */
#pragma once

#include "client/security.h"

/* Whether the settings secure the connection by librdkafka's own names, and so need no translation. */
bool security_is_in_librdkafkas_terms(const Properties *settings);

/* Replaces the lines from which `security` was made. The new ones hold secrets, and name files that last as long as the
 * arena. */
bool security_translate(const ClientSecurity *security, Properties *settings, Arena *arena, GError **error);
