/* produce.c - Produce (key 0), v0-v11.
 *
 * v3 takes only format 2, v7 allows zstd, v8 says which records were at fault, v10 names the leader, and v11
 * knows TRANSACTION_ABORTABLE. Every append is made here and now; only the answer to acks=all may be deferred. */
#include "api/handlers.h"

#include "api/leader_hint.h"
#include "api/produce_transaction.h"
#include "base/clock.h"
#include "replica/partition.h"
#include "replica/replicas.h"

enum { ACKS_NONE = 0, ACKS_LEADER = 1, ACKS_ALL = -1 };

/* Kafka's own tools may write to the internal topics. */
#define ADMIN_CLIENT_ID "__admin_client"

typedef struct Uncommitted {
    struct Uncommitted *next;
    Partition *partition;
    ProducePartitionResult *result;
    CommitWaiter waiter;
} Uncommitted;

/* Lives in the arena, since it outlasts the handler if it is deferred. */
typedef struct {
    Deferral deferral;
    ProduceResponse *response;
    atomic_int outstanding;
    Uncommitted *uncommitted;
} Production;

static void explain_errors(Request *req, ProduceResponse *out)
{
    const Metadata *metadata = NULL;
    FOR_EACH (topic, out->responses) {
        FOR_EACH (result, topic->partition_responses) {
            if (result->error_code != KAFKA_NOT_LEADER_OR_FOLLOWER || req->header.version < 10)
                continue;
            metadata = metadata ?: request_metadata(req);
            result->current_leader =
                hint_at_leader(req, metadata, (TopicPartition){topic->name, result->index}, &out->node_endpoints);
        }
    }
}

static void finish(Deferral *deferral, Request *req)
{
    Production *production = CONTAINER_OF(deferral, Production, deferral);
    for (Uncommitted *append = production->uncommitted; append; append = append->next)
        append->result->error_code = partition_conclude_commit(append->partition, &append->waiter);
    explain_errors(req, production->response);
}

static void await_commit(Request *req, Production **production, Partition *partition, const AppendResult *appended,
                         ProducePartitionResult *result)
{
    Wakeup *wakeup = request_wakeup(req);
    if (!*production)
        *production = ARENA_NEW(req->arena, Production);
    Uncommitted *append = ARENA_NEW(req->arena, Uncommitted);
    *append = (Uncommitted){
        (*production)->uncommitted, partition, result, {appended->end_offset, &(*production)->outstanding, wakeup}};
    (*production)->uncommitted = append;
    (*production)->outstanding++;
    partition_await_commit(partition, &append->waiter, appended->leadership);
}

/* A batch of a hundred bytes can hold thousands of faulty records, so only so many are explained in one answer. */
static void explain_refusal(Arena *arena, const RecordRefusal *refusal, size_t *explanations,
                            ProducePartitionResult *result)
{
    if (!refusal->message.data || *explanations >= MAX_RECORD_ERRORS)
        return;
    *explanations += MAX(refusal->records.count, 1);
    result->error_message = arena_str(arena, refusal->message);
    ARENA_ARRAY_RESERVE(arena, &result->record_errors, refusal->records.count);
    FOR_EACH (fault, refusal->records)
        ARRAY_PUSH(&result->record_errors,
                   (ProduceRecordError){fault->batch_index, arena_str(arena, fault->batch_index_error_message)});
}

/* What the appends of one request share. */
typedef struct {
    Request *req;
    const ProduceRequest *in;
    const Metadata *metadata;
    Production *production; /* once an append waits */
    size_t count, explanations;
} Appends;

static KafkaError append_one(Appends *appends, TopicPartition name, const Records *records,
                             const TransactionalWrite *verified, ProducePartitionResult *result)
{
    Request *req = appends->req;
    const ProduceRequest *in = appends->in;
    if (!metadata_partition(appends->metadata, name))
        return KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
    KafkaError error = records_check_produce_version(req->header.version, bytes_of(records->bytes));
    if (error != KAFKA_NONE) {
        result->error_message = records_explain_framing(bytes_of(records->bytes), req->arena);
        return error;
    }
    if (verified && verified->error != KAFKA_NONE)
        return produce_explain_unverified(verified->error, req->arena, &result->error_message);
    if (in->acks != ACKS_NONE && in->acks != ACKS_LEADER && in->acks != ACKS_ALL)
        return KAFKA_INVALID_REQUIRED_ACKS;
    if (topic_is_internal(name.topic) && !str_equal(req->header.client_id, STR(ADMIN_CLIENT_ID)))
        return KAFKA_INVALID_TOPIC_EXCEPTION;
    /* The first is always tried, so a request with only one never reads the clock. */
    if (appends->count++ > 0 && request_is_out_of_time(req)) {
        result->error_message = STR("The batches before this one took up the broker's request.timeout.ms");
        return KAFKA_REQUEST_TIMED_OUT;
    }

    Partition *partition;
    error = replicas_find(req->services->replicas, appends->metadata, name, req->arena, &partition);
    if (error != KAFKA_NONE)
        return error;
    AppendRequest request = {req->header.version, in->acks == ACKS_ALL, records->bytes,
                             .permit = verified ? verified->permit : NULL};
    AppendResult appended;
    /* Records that are rebuilt can be far larger than what was sent, so they must not outlast their append. */
    g_auto(Arena) scratch = {0};
    error = partition_append(partition, &request, &scratch, &appended);

    result->base_offset = appended.first_offset;
    result->log_append_time_ms = appended.log_append_time_ms;
    result->log_start_offset = appended.log_start_offset;
    explain_refusal(req->arena, &appended.refusal, &appends->explanations, result);
    if (error == KAFKA_NONE && request.needs_quorum && !appended.is_committed)
        await_commit(req, &appends->production, partition, &appended, result);
    return error;
}

static KafkaError append_in_turn(Appends *appends, TopicPartition name, const Records *records,
                                 const TransactionalWrite *verified, ProducePartitionResult *result)
{
    Setbacks *setbacks = appends->req->setbacks;
    KafkaError error = setbacks_judge(setbacks, name, bytes_of(records->bytes));
    if (error == KAFKA_NONE && (error = append_one(appends, name, records, verified, result)))
        setbacks_note(setbacks, name, bytes_of(records->bytes), error);
    return error;
}

void handle_produce(Request *req, const ProduceRequest *in, ProduceResponse *out)
{
    Appends appends = {req, in, request_metadata(req)};
    ProduceTransaction transaction;
    Refusal refusal = produce_verify(req, appends.metadata, in, &transaction);
    KafkaError any_error = KAFKA_NONE;

    ARENA_ARRAY_RESERVE(req->arena, &out->responses, in->topic_data.count);
    FOR_EACH (topic, in->topic_data) {
        if (topic->partition_data.count == 0)
            continue;
        /* The name is copied, because the answer may have to wait behind others until the frame is gone. */
        Str name = {arena_cstr(req->arena, topic->name), topic->name.size};
        ProduceTopicResult *results = ARRAY_PUSH(&out->responses, (ProduceTopicResult){name});
        ARENA_ARRAY_RESERVE(req->arena, &results->partition_responses, topic->partition_data.count);
        KafkaError denial = request_check_topic(req, ACL_WRITE, name);
        FOR_EACH (data, topic->partition_data) {
            const TransactionalWrite *verified = produce_next_verified(&transaction, data);
            ProducePartitionResult *result = ARRAY_PUSH(
                &results->partition_responses, WITH_DEFAULTS(ProducePartitionResult, .index = data->index,
                                                             .base_offset = -1, .error_message = refusal.message));
            result->error_code = refusal.code ?: denial ?: append_in_turn(&appends, (TopicPartition){name, data->index}, &data->records,
                                                   verified, result);
            any_error = result->error_code ?: any_error;
        }
    }

    Production *production = appends.production;
    if (in->acks == ACKS_NONE) {
        /* A closed connection is the only way to make such a client refresh its metadata. */
        req->has_no_answer = true;
        if (any_error)
            req->closes_because =
                arena_printf(req->arena, "a Produce with acks=0 failed with %s", kafka_error_name(any_error)).data;
    } else if (production) {
        production->response = out;
        production->deferral = (Deferral){&production->outstanding, deadline_after(in->timeout_ms), finish};
        req->deferral = &production->deferral;
    } else if (any_error) {
        explain_errors(req, out);
    }
}
