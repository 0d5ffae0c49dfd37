#include "tls/context.h"

#include "base/lock.h"
#include "tls/setup.h"

struct TlsContext {
    RefCount refs;
    Mutex lock;
    TlsSetup *setup;
};

TlsContext *tls_context_new(void)
{
    TlsContext *context = g_new(TlsContext, 1);
    *context = (TlsContext){.lock = MUTEX_INIT(LOCK_LEAF)};
    refcount_init(&context->refs);
    return context;
}

TlsContext *tls_context_for_client(const ScopedSettings *settings, GError **error)
{
    TlsSetup *setup = tls_setup_new(settings, (TlsUse){.connects = true}, error);
    if (!setup)
        return NULL;
    TlsContext *context = tls_context_new();
    context->setup = setup;
    return context;
}

TlsContext *tls_context_ref(TlsContext *context)
{
    refcount_take(&context->refs);
    return context;
}

void tls_context_unref(TlsContext *context)
{
    if (!refcount_drop(&context->refs))
        return;
    g_clear_pointer(&context->setup, tls_setup_unref);
    g_free(context);
}

TlsSetup *tls_context_get(TlsContext *context)
{
    LOCK_SCOPE(&context->lock);
    return context->setup ? tls_setup_ref(context->setup) : NULL;
}

void tls_context_set(TlsContext *context, TlsSetup *setup)
{
    mutex_lock(&context->lock);
    TlsSetup *replaced = context->setup;
    context->setup = tls_setup_ref(setup);
    mutex_unlock(&context->lock);
    g_clear_pointer(&replaced, tls_setup_unref);
}
