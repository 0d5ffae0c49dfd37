#include "api/request.h"

#include "base/clock.h"

#define MAX_ANSWER_BYTES (512 * MIB)

const Metadata *request_metadata(Request *req)
{
    return metadata_cache_borrow(req->services->metadata, req->arena);
}

Wakeup *request_wakeup(Request *req)
{
    *req->wakeup = *req->wakeup ?: wakeup_new_for_client();
    return *req->wakeup;
}

bool request_sleep(Request *req, int64_t deadline_ms)
{
    return monotonic_ms() < deadline_ms && connection_sleep(req->connection, request_wakeup(req), deadline_ms);
}

static Wakeup *wakeup_of(void *req)
{
    return request_wakeup(req);
}

static bool sleep_in(void *req, int64_t deadline_ms)
{
    return request_sleep(req, deadline_ms);
}

Sleeper request_sleeper(Request *req)
{
    return (Sleeper){wakeup_of, sleep_in, req};
}

bool request_is_out_of_time(Request *req)
{
    int64_t now_ms = monotonic_ms();
    req->work_deadline_ms = req->work_deadline_ms ?: now_ms + req->services->config->request_timeout_ms;
    return now_ms > req->work_deadline_ms || connection_server_is_stopping(req->connection);
}

bool request_answer_fits(Request *req, size_t *total_bytes, size_t more_bytes)
{
    *total_bytes += more_bytes;
    if (*total_bytes > MAX_ANSWER_BYTES)
        req->closes_because = "the answer would be over 512 MiB. Ask about less at a time";
    return !req->closes_because;
}
