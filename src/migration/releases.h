/* releases.h - releases of Apache Kafka, each named by the last protocol version that it has. */
#pragma once

#include "base/arena.h"
#include "protocol/ibp.h"
#include "protocol/messages.h"

/* The release whose brokers give this answer. NULL if it is older than 0.10.2. */
const Ibp *release_that_answers(const ApiVersionsResponse *answer);

/* Every Kafka that answers ApiVersions offers SaslHandshake. */
bool release_is_kafka(const ApiVersionsResponse *answer);

/* As people write it: "2.8", and "2.8-IV0" only where the step is not the release's last. */
const char *version_text(Arena *arena, const Ibp *version);

/* "2.8", or "1.0 to 2.3". */
const char *release_range_text(Arena *arena, const Ibp *oldest, const Ibp *newest);
