/* topic_admin.h - what the handlers that create, grow and delete topics share. */
#pragma once

#include "api/request.h"
#include "cluster/topic_changes.h"

/* Its ZooKeeper calls have `timeout_ms` in all. It places replicas on the brokers of the current metadata. */
TopicEditor request_topic_editor(Request *req, int64_t timeout_ms);

/* A request's own timeout is for the wait that follows the write, and may be zero. */
static inline int64_t write_timeout_ms(const Request *req, int32_t timeout_ms)
{
    return MAX(timeout_ms, req->services->config->request_timeout_ms);
}

/* Counts how often a request names each topic. It lasts as long as the request, and borrows the names. */
typedef struct {
    GHashTable *counts;
} NameTally;

NameTally name_tally_new(Request *req);
/* Both return the count so far. */
size_t name_tally_add(NameTally tally, const Str *name);
size_t name_tally_count(NameTally tally, const Str *name);

/* A change that has been written to ZooKeeper. */
typedef struct {
    Str topic;
    int32_t partition_count; /* that must all have leaders; 0 if the topic must be gone */
    int16_t *error_code;     /* in the answer */
} PendingChange;

typedef ARRAY_OF(PendingChange) PendingChanges;

/* Waits until this broker's metadata shows the changes, and gives the others REQUEST_TIMED_OUT. With no time to wait,
 * all of them get it: clients take that to mean "under way". */
void request_await_changes(Request *req, PendingChanges changes, int32_t timeout_ms);
