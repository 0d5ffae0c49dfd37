/* principal_rules.h - ssl.principal.mapping.rules, which turn the name in a client's certificate into a user's.
 *
 * Threads  Immutable, so any.
 */
#pragma once

#include <glib.h>

typedef struct PrincipalRules PrincipalRules;

/* "DEFAULT" or "RULE:pattern/replacement/[L|U]", any number of them, with commas between. NULL on error. */
PrincipalRules *principal_rules_parse(const char *text, GError **error);
void principal_rules_free(PrincipalRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PrincipalRules, principal_rules_free)

/* What the first rule that matches makes of it, for g_free(). NULL if none does. */
char *principal_rules_apply(const PrincipalRules *rules, const char *distinguished_name);
