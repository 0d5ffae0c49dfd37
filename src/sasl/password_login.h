/* password_login.h - what a client of PLAIN or SCRAM takes from its JAAS entry. */
#pragma once

#include "sasl/mechanism.h"

typedef struct {
    const char *username, *password;
    bool is_token; /* they are the id and the HMAC of a delegation token */
} PasswordLogin;

G_GNUC_WARN_UNUSED_RESULT
bool password_login_read(const SaslSetup *setup, PasswordLogin *login, GError **error);
