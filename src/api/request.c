#include "api/request.h"

#include <errno.h>

#include "base/clock.h"
#include "base/logging.h"

#define MAX_ANSWER_BYTES (512 * MIB)

const Metadata *request_metadata(Request *req)
{
    return metadata_cache_borrow(req->services->metadata, req->arena);
}

Wakeup *request_wakeup(Request *req)
{
    if (!*req->wakeup && !(*req->wakeup = wakeup_new()))
        LOG_LIMITED(LEVEL_ERROR, "A request from %s cannot wait: %s. Raise the limit on open files (ulimit -n).",
                    connection_peer(req->connection), g_strerror(errno));
    return *req->wakeup;
}

bool request_sleep(Request *req, int64_t deadline_ms)
{
    return monotonic_ms() < deadline_ms && request_wakeup(req) &&
           connection_sleep(req->connection, *req->wakeup, deadline_ms);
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

bool request_answer_fits(Request *req, size_t *total_bytes, size_t more_bytes)
{
    *total_bytes += more_bytes;
    if (*total_bytes > MAX_ANSWER_BYTES)
        req->closes_because = "the answer would be over 512 MiB. Ask about less at a time";
    return !req->closes_because;
}
