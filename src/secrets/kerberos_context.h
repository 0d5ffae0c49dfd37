/* kerberos_context.h - what the two files of kerberos.h share. Private to secrets/. */
#pragma once

#include <krb5.h>

#include "secrets/kerberos.h"

/* A context serves one thread, and is freed with the arena. NULL on error. */
krb5_context kerberos_context_new(Arena *arena, GError **error);

const char *kerberos_error_text(Arena *arena, krb5_context context, krb5_error_code code);

/* `place` is "keytab" or "ccache". `principal` and `location` may be NULL. */
gss_cred_id_t kerberos_acquire(const char *principal, gss_cred_usage_t usage, const char *place, const char *location,
                               GError **error);
