#include "api/request_counts.h"

#include "base/clock.h"

static void count_as(KindCounts *kind, int16_t version, int64_t duration_us)
{
    /* ApiVersions is answered at any version. */
    if (version >= 0 && version < MAX_COUNTED_VERSIONS)
        atomic_fetch_add_explicit(&kind->by_version[version], 1, memory_order_relaxed);
    histogram_record(&kind->durations, duration_us);
}

void request_count(const Request *req)
{
    KindCounts *kinds = req->services->request_counts->kinds;
    int64_t duration_us = monotonic_us() - req->began_us;
    count_as(&kinds[req->header.api_key], req->header.version, duration_us);
    if (req->header.api_key == API_FETCH)
        count_as(&kinds[req->is_from_follower ? FETCH_BY_FOLLOWER : FETCH_BY_CONSUMER], req->header.version,
                 duration_us);
}

const char *request_kind_name(int kind)
{
    return kind == FETCH_BY_CONSUMER   ? "FetchConsumer"
           : kind == FETCH_BY_FOLLOWER ? "FetchFollower"
                                       : api_schema(kind)->name;
}
