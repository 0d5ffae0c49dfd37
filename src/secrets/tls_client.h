/* tls_client.h - TLS towards a server that is not a broker: ZooKeeper, or an issuer of tokens. */
#pragma once

#include "secrets/tls_names.h"

typedef struct {
    StoreSource keys, trust;         /* either may be unset */
    const char *protocols, *ciphers; /* as for tls_choose_algorithms() */
} TlsClientChoices;

/* Demands a trusted certificate, whose name is for the caller to check, and shows the first key. NULL on error. */
SSL_CTX *tls_client_context_new(const TlsClientChoices *choices, GError **error);
