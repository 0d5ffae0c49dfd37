/* request_counts.h - how many requests of each kind were served, and how long they took.
 *
 * Ownership  Zeroed, it is empty.
 * Threads    Any.
 */
#pragma once

#include "api/request.h"
#include "metrics/histogram.h"

/* A kind is a request's key. As in Kafka, a Fetch also counts as one of these two. */
enum { FETCH_BY_CONSUMER = API_KEY_LIMIT, FETCH_BY_FOLLOWER, REQUEST_KINDS };
enum { MAX_COUNTED_VERSIONS = 24 };

typedef struct {
    _Atomic uint64_t by_version[MAX_COUNTED_VERSIONS];
    Histogram durations;
} KindCounts;

typedef struct RequestCounts {
    KindCounts kinds[REQUEST_KINDS];
} RequestCounts;

/* Once a request that is served has its answer, or needs none. */
void request_count(const Request *req);

/* For a kind that has been counted. */
const char *request_kind_name(int kind);
