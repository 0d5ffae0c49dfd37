/* tls_names.h - sets an SSL_CTX up from the names that Java has for protocols and cipher suites. */
#pragma once

#include <openssl/ssl.h>

#include "secrets/key_store.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL_CTX, SSL_CTX_free)

/* Each list has commas, and NULL or an empty one gives Java's default: TLS 1.2 and 1.3 with their usual suites. What
 * Java knows but is too weak to be offered is named in the log. A name that nobody knows is an error, and so is a
 * choice that leaves nothing. */
bool tls_choose_algorithms(SSL_CTX *context, const char *protocols, const char *cipher_suites, GError **error);

/* Trusts as Java does: any certificate of the store may end a chain, even if it has an issuer or has expired. With no
 * store, the system's authorities are trusted. */
void tls_trust(SSL_CTX *context, const KeyStore *store);
/* For SSL_CTX_set_verify(), to complete that. */
int tls_verify_as_java(int is_valid, X509_STORE_CTX *verifying);
