/* throttling.h - charges requests to their client's quotas.
 *
 * A client that is over a quota is answered at once, and told for how long to pause. Not every client obeys, so its
 * connection is not read for that long either. Its other connections are, and so its heartbeats go on.
 *
 * Threads  The connection's.
 */
#pragma once

#include "api/request.h"
#include "cluster/refusal.h"

/* For serve.c, once the handler has returned. Charges what it has not, and sets the answer's throttle_time_ms.
 * `charged_cpu_ns` is the connection's: how much of its thread's time is accounted for. It starts at 0. */
void throttle_request(Request *req, const void *in, size_t size, void *out, int64_t *charged_cpu_ns);

enum { NO_FETCH_LIMIT = INT32_MAX };

/* The most record bytes that this consumer should be sent at once. */
size_t throttle_fetch_limit(Request *req, const FetchRequest *in);
/* False if the consumer must not be sent these bytes yet. */
bool throttle_fetch(Request *req, const FetchRequest *in, size_t bytes);

/* A TopicEditor's `admit`, which takes the request. */
Refusal throttle_mutation(void *request, int32_t partition_count);
