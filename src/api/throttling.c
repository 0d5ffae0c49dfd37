#include "api/throttling.h"

#include "api/access.h"
#include "api/fetch_session.h"
#include "base/clock.h"
#include "quota/quotas.h"

enum { CPU_NOT_MEASURED = -1, FIRST_FETCH_WITH_SOFT_LIMITS = 3 };

static QuotaClient client_of(const Request *req)
{
    Str principal = req->caller->principal;
    const char *colon = memchr(principal.data, ':', principal.size);
    size_t skipped = colon ? (size_t)(colon + 1 - principal.data) : 0;
    return (QuotaClient){{principal.data + skipped, principal.size - skipped}, req->header.client_id, monotonic_ms()};
}

static void pause_for(Request *req, int32_t pause_ms)
{
    if (pause_ms > 0)
        req->paused_until_ms = MAX(req->paused_until_ms, deadline_after(pause_ms));
}

static bool is_between_brokers(const RequestHeader *header, const void *in)
{
    switch (header->api_key) {
    case API_FETCH:
        return fetch_replica_id(in) >= 0;
    case API_LIST_OFFSETS:
        return ((const ListOffsetsRequest *)in)->replica_id >= 0;
    case API_OFFSET_FOR_LEADER_EPOCH:
        return ((const OffsetForLeaderEpochRequest *)in)->replica_id >= 0;
    case API_ADD_PARTITIONS_TO_TXN:
        return header->version >= 4;
    case API_LEADER_AND_ISR:
    case API_STOP_REPLICA:
    case API_UPDATE_METADATA:
    case API_CONTROLLED_SHUTDOWN:
    case API_WRITE_TXN_MARKERS:
    case API_ALTER_PARTITION:
    case API_ALLOCATE_PRODUCER_IDS:
        return true;
    default:
        return false;
    }
}

static bool is_free_of_charge(Request *req, const void *in)
{
    return req->has_no_answer ||
           (is_between_brokers(&req->header, in) && request_has_cluster_right(req, ACL_CLUSTER_ACTION));
}

/* The thread serves nobody else, so its processor time since the last request is this client's, with reading, sending,
 * TLS and logging in. Waiting costs nothing. */
static void charge_time(Request *req, const void *in, int64_t *charged_cpu_ns)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    int64_t before_ns = *charged_cpu_ns;
    *charged_cpu_ns = (int64_t)used.tv_sec * 1000000000 + used.tv_nsec;
    if (before_ns != CPU_NOT_MEASURED && !is_free_of_charge(req, in))
        pause_for(req, quotas_charge(req->services->quotas, QUOTA_REQUEST_TIME, client_of(req),
                                     (double)(*charged_cpu_ns - before_ns) / 1e9));
}

static void tell_pause(const Request *req, void *out)
{
    int32_t pause_ms = (int32_t)CLAMP(req->paused_until_ms - monotonic_ms(), 1, INT32_MAX);
    const StructSchema *schema = api_schema(req->header.api_key)->response;
    for (const FieldSchema *field = schema->fields; field < schema->fields + schema->positional_count; field++)
        if (g_str_equal(field->name, "throttle_time_ms"))
            memcpy((char *)out + field->offset, &pause_ms, sizeof pause_ms);
}

void throttle_request(Request *req, const void *in, size_t size, void *out, int64_t *charged_cpu_ns)
{
    Quotas *quotas = req->services->quotas;
    if (req->header.api_key == API_PRODUCE && quotas_in_force(quotas, QUOTA_PRODUCE))
        pause_for(req, quotas_charge(quotas, QUOTA_PRODUCE, client_of(req), (double)size));
    if (quotas_in_force(quotas, QUOTA_REQUEST_TIME))
        charge_time(req, in, charged_cpu_ns);
    else
        *charged_cpu_ns = CPU_NOT_MEASURED;
    if (req->paused_until_ms && out)
        tell_pause(req, out);
}

static bool has_fetch_quota(const Request *req, const FetchRequest *in)
{
    return quotas_in_force(req->services->quotas, QUOTA_FETCH) && fetch_replica_id(in) < 0;
}

size_t throttle_fetch_limit(Request *req, const FetchRequest *in)
{
    /* A hard limit below the size of a batch would stall the consumer for good. */
    if (!has_fetch_quota(req, in) || req->header.version < FIRST_FETCH_WITH_SOFT_LIMITS)
        return NO_FETCH_LIMIT;
    double bytes = quotas_per_window(req->services->quotas, QUOTA_FETCH, client_of(req));
    return (size_t)MIN(bytes, NO_FETCH_LIMIT);
}

bool throttle_fetch(Request *req, const FetchRequest *in, size_t bytes)
{
    if (bytes == 0 || !has_fetch_quota(req, in))
        return true;
    int32_t pause_ms;
    bool is_allowed = quotas_try_charge(req->services->quotas, QUOTA_FETCH, client_of(req), (double)bytes, &pause_ms);
    pause_for(req, pause_ms);
    return is_allowed;
}

/* The first version that knows THROTTLING_QUOTA_EXCEEDED, or -1 for a request that creates topics in passing. */
static int first_strict_version(int16_t api_key)
{
    return api_key == API_CREATE_TOPICS       ? 6
           : api_key == API_DELETE_TOPICS     ? 5
           : api_key == API_CREATE_PARTITIONS ? 3
                                              : -1;
}

Refusal throttle_mutation(void *request, int32_t partition_count)
{
    Request *req = request;
    Quotas *quotas = req->services->quotas;
    if (!quotas_in_force(quotas, QUOTA_MUTATIONS))
        return ACCEPTED;
    int first_strict = first_strict_version(req->header.api_key);
    int32_t pause_ms;
    if (first_strict < 0 || req->header.version < first_strict) {
        pause_ms = quotas_charge(quotas, QUOTA_MUTATIONS, client_of(req), partition_count);
        pause_for(req, first_strict < 0 ? 0 : pause_ms);
        return ACCEPTED;
    }
    if (quotas_try_charge(quotas, QUOTA_MUTATIONS, client_of(req), partition_count, &pause_ms))
        return ACCEPTED;
    pause_for(req, pause_ms);
    return (Refusal){KAFKA_THROTTLING_QUOTA_EXCEEDED};
}
