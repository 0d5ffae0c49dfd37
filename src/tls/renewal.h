/* renewal.h - whether a listener may take a setup into use. The rules are Kafka's. */
#pragma once

#include "tls/setup.h"

/* `current` is NULL for a listener that is new. */
bool tls_check_renewal(TlsSetup *current, TlsSetup *wanted, const ScopedSettings *settings, GError **error);
