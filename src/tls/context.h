/* context.h - where new connections find their TlsSetup, which may be replaced while they are being made.
 *
 * Ownership  Reference counted.
 * Threads    Any. Its lock is a LOCK_LEAF.
 */
#pragma once

#include "config/scoped.h"

typedef struct TlsContext TlsContext;
struct TlsSetup;

/* It has no setup yet, and until it does, it accepts nobody and must not be used to connect. */
TlsContext *tls_context_new(void);
/* For connecting with these ssl.* settings. NULL on error. */
TlsContext *tls_context_for_client(const ScopedSettings *settings, GError **error);
TlsContext *tls_context_ref(TlsContext *context);
void tls_context_unref(TlsContext *context);

/* A new reference, or NULL. */
struct TlsSetup *tls_context_get(TlsContext *context);
/* Takes a reference of its own. */
void tls_context_set(TlsContext *context, struct TlsSetup *setup);
