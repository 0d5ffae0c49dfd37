/* fetch_answer.h - turns what a Fetch has read into its answer. */
#pragma once

#include "api/fetch_session.h"
#include "api/request.h"

typedef struct {
    FetchEntry *entry;
    TopicPartition name; /* the topic is null if its id is unknown */
    KafkaError error;
    bool is_in_metadata;       /* as far as the client may know */
    int32_t preferred_replica; /* or -1 */
    ReadResult result;
} FetchRead;

typedef ARRAY_OF(FetchRead) FetchReads;

/* It has nothing to tell, and will not until its watch fires. */
static inline bool fetch_read_is_quiet(const FetchRead *read)
{
    return !read->error && !read->result.read.slice && read->result.is_settled && read->preferred_replica < 0;
}

/* Notes in the session what the client is told, and parks what has nothing more to tell. The answer does not point into
 * the session, but it does into the reads' slices. */
void fetch_answer(Request *req, const FetchRequest *in, const Metadata *metadata, FetchSession *session,
                  FetchReads reads, FetchResponse *out);

/* Answers the whole request with an error. Before v13 each partition repeats it, for clients that look only there. */
void fetch_refuse(Request *req, const FetchRequest *in, KafkaError error, FetchResponse *out);
