/* plain.h - PLAIN (RFC 4616): a name and a password, checked against the user_<name> options of a JAAS entry. */
#pragma once

#include "sasl/mechanism.h"

extern const SaslMechanism plain_mechanism;
