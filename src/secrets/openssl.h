/* openssl.h - OpenSSL's objects under g_autoptr, and its errors as text. */
#pragma once

#include <glib.h>
#include <openssl/err.h>
#include <openssl/x509.h>

typedef STACK_OF(X509) Certificates;

static inline void certificates_free(Certificates *certificates)
{
    sk_X509_pop_free(certificates, X509_free);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Certificates, certificates_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_SIG, X509_SIG_free)

/* The first of this thread's errors, which is the deepest cause. It clears them all. */
static inline const char *openssl_take_error(void)
{
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    return reason ?: "OpenSSL gives no reason";
}
