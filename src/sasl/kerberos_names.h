/* kerberos_names.h - sasl.kerberos.principal.to.local.rules, which make "kafka" of "kafka/host@EXAMPLE.COM".
 *
 * Ownership  The rules live in the arena that they were parsed into.
 * Threads    Any.
 */
#pragma once

#include "base/arena.h"

typedef struct KerberosRules KerberosRules;

/* `text` has the rules between commas. DEFAULT accepts `default_realm`, which may be NULL. NULL on error. */
KerberosRules *kerberos_rules_parse(Arena *arena, const char *text, const char *default_realm, GError **error);

/* The name that the first rule to fit gives. NULL if none fits, or if that name is empty or has a "/" or an "@". */
const char *kerberos_rules_apply(const KerberosRules *rules, Arena *arena, const char *principal, GError **error);
