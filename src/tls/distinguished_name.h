/* distinguished_name.h - the name in a certificate, spelt as Java's X500Principal.getName() spells it.
 *
 * ACLs and mapping rules were written against that spelling, and OpenSSL's own RFC 2253 form differs from it.
 */
#pragma once

#include <openssl/x509.h>

/* Valid UTF-8, for g_free(). */
char *distinguished_name_format(const X509_NAME *name);
