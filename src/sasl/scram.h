/* scram.h - SCRAM (RFC 5802, 7677): each side proves that it knows the password, which never travels.
 *
 * As in Kafka there is no channel binding, and "tokenauth=true" makes the name that of a delegation token. */
#pragma once

#include "sasl/mechanism.h"

extern const SaslMechanism scram_sha_256_mechanism, scram_sha_512_mechanism;
