#include "replica/reconcile.h"

#include "base/clock.h"

typedef ARRAY_OF(Followed *) FollowedList;

typedef struct {
    FetchPlan *plan;
    Client *leader;
    int32_t broker_id;
    Arena *arena;
    GError **error;
} Round;

/* Each is put off as it is taken, so one that the leader does not answer for is not asked about again at once. */
static FollowedList take_due(const Round *round, Need need)
{
    FollowedList due;
    ARENA_ARRAY_RESERVE(round->arena, &due, round->plan->set_aside_count);
    int64_t now_ms = monotonic_ms();
    LIST_FOR_EACH (Followed, followed, &round->plan->set_aside, in_set_aside) {
        if (followed->need == need && followed->retry_ms <= now_ms) {
            followed->retry_ms = now_ms + fetch_plan_backoff_ms(round->plan, followed->failures + 1);
            followed->leader_start = -1;
            ARRAY_PUSH(&due, followed);
        }
    }
    return due;
}

static void *ask(const Round *round, ApiKey key, int16_t version, const void *request)
{
    return client_call(round->leader, key, version, request,
                       deadline_after(round->plan->config->replica_socket_timeout_ms), round->arena, round->error);
}

/* The partition that an answer is about, if it was asked about and the answer is no error. */
static Followed *answered(const Round *round, Need need, Str topic, int32_t index, int16_t error_code)
{
    Followed *followed = fetch_plan_find(round->plan, topic, (Uuid){0}, index);
    if (!followed || followed->need != need)
        return NULL;
    if (error_code == KAFKA_NONE)
        return followed;
    fetch_plan_fail(round->plan, followed, error_code);
    return NULL;
}

void reconcile_epoch(FetchPlan *plan, Followed *followed, EpochEnd leaders)
{
    bool is_final;
    KafkaError error = partition_truncate_to_leader(followed->partition, followed->leader_epoch, leaders, &is_final);
    if (error != KAFKA_NONE) {
        fetch_plan_fail(plan, followed, error);
        return;
    }
    Need need = is_final ? NEEDS_RECORDS : NEEDS_TRUNCATION;
    if (is_final && followed->was_out_of_range) {
        followed->was_out_of_range = false;
        followed->leader_lacks_epochs = leaders.end_offset < 0;
        need = followed->leader_lacks_epochs ? NEEDS_RECORDS : NEEDS_RANGE;
    }
    fetch_plan_advance(plan, followed, need);
}

void reconcile_range(FetchPlan *plan, Followed *followed)
{
    followed->was_out_of_range = ibp_truncates_on_fetch(plan->config->ibp) && !followed->leader_lacks_epochs &&
                                 log_latest_epoch(followed->partition->log) != NO_EPOCH;
    fetch_plan_advance(plan, followed, followed->was_out_of_range ? NEEDS_TRUNCATION : NEEDS_RANGE);
}

static bool truncate_due(const Round *round)
{
    FollowedList due = take_due(round, NEEDS_TRUNCATION);
    int16_t version = round->plan->config->ibp->offset_for_leader_epoch;
    OffsetForLeaderEpochRequest request = {.replica_id = round->broker_id};
    ARENA_ARRAY_RESERVE(round->arena, &request.topics, due.count);
    FOR_EACH (followed, due) {
        const Partition *partition = (*followed)->partition;
        EpochQueryPartition query = {partition->name.partition, (*followed)->leader_epoch,
                                     log_latest_epoch(partition->log)};
        if (version == IBP_NEVER || query.leader_epoch == NO_EPOCH)
            reconcile_epoch(round->plan, *followed, (EpochEnd){NO_EPOCH, -1});
        else
            ARRAY_PUSH(&request.topics,
                       (EpochQueryTopic){partition->name.topic, {arena_copy(round->arena, &query, sizeof query), 1}});
    }
    if (request.topics.count == 0)
        return true;

    const OffsetForLeaderEpochResponse *response = ask(round, API_OFFSET_FOR_LEADER_EPOCH, version, &request);
    if (!response)
        return false;
    FOR_EACH (topic, response->topics) {
        FOR_EACH (result, topic->partitions) {
            Followed *followed = answered(round, NEEDS_TRUNCATION, topic->topic, result->partition, result->error_code);
            if (followed)
                reconcile_epoch(round->plan, followed, (EpochEnd){result->leader_epoch, result->end_offset});
        }
    }
    return true;
}

static void take_range_end(const Round *round, Followed *followed, int64_t timestamp, int64_t offset)
{
    if (timestamp == TIMESTAMP_EARLIEST) {
        followed->leader_start = offset;
    } else if (followed->leader_start >= 0 && offset >= 0) {
        KafkaError error =
            partition_move_into_range(followed->partition, followed->leader_epoch, followed->leader_start, offset);
        fetch_plan_advance(round->plan, followed, NEEDS_RECORDS);
        if (error != KAFKA_NONE)
            fetch_plan_fail(round->plan, followed, error);
    }
}

static bool ask_range_end(const Round *round, FollowedList due, int64_t timestamp)
{
    ListOffsetsRequest request = {.replica_id = round->broker_id};
    ARENA_ARRAY_RESERVE(round->arena, &request.topics, due.count);
    FOR_EACH (followed, due) {
        TopicPartition name = (*followed)->partition->name;
        ListOffsetsPartition query = {name.partition, (*followed)->leader_epoch, timestamp};
        ARRAY_PUSH(&request.topics,
                   (ListOffsetsTopic){name.topic, {arena_copy(round->arena, &query, sizeof query), 1}});
    }

    const ListOffsetsResponse *response =
        ask(round, API_LIST_OFFSETS, round->plan->config->ibp->list_offsets, &request);
    if (!response)
        return false;
    FOR_EACH (topic, response->topics) {
        FOR_EACH (result, topic->partitions) {
            Followed *followed = answered(round, NEEDS_RANGE, topic->name, result->partition_index, result->error_code);
            if (followed)
                take_range_end(round, followed, timestamp, result->offset);
        }
    }
    return true;
}

bool reconcile(FetchPlan *plan, Client *leader, int32_t broker_id, GError **error)
{
    if (plan->set_aside_count == 0)
        return true;
    g_auto(Arena) arena = {0};
    Round round = {plan, leader, broker_id, &arena, error};
    if (!truncate_due(&round))
        return false;
    FollowedList due = take_due(&round, NEEDS_RANGE);
    return due.count == 0 ||
           (ask_range_end(&round, due, TIMESTAMP_EARLIEST) && ask_range_end(&round, due, TIMESTAMP_LATEST));
}
