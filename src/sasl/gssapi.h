/* gssapi.h - GSSAPI (RFC 4752): Kerberos. It proves who both sides are, and leaves protecting the traffic to TLS. */
#pragma once

#include "sasl/mechanism.h"
#include "secrets/kerberos.h"

extern const SaslMechanism gssapi_mechanism;

/* The client's side. */
typedef struct {
    const char *service; /* the first part of the brokers' principals */
    KerberosLogin *login;
} GssapiClient;
