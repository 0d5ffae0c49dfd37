#include "replica/fetch_plan.h"

#include "base/clock.h"
#include "base/logging.h"

enum {
    LAST_VERSION_WITH_NAMES = 12,
    /* Most failures pass as soon as the other broker has had the same orders as we have. */
    FIRST_BACKOFF_MS = 5,
    QUIET_FAILURES = 10,
    FAILURES_PER_WARNING = 60,
    MAX_HOLD_MS = 250, /* so that a change to the throttle is noticed */
};

typedef struct {
    PartitionId id;
    char topic[];
} Dropped;

static guint hash_id(gconstpointer id)
{
    return str_hash((Str){id, sizeof(PartitionId)});
}

static gboolean equal_ids(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(PartitionId)) == 0;
}

void fetch_plan_init(FetchPlan *plan, const BrokerConfig *config)
{
    *plan = (FetchPlan){.config = config,
                        .by_name = g_hash_table_new(topic_partition_key_hash, topic_partition_key_equal),
                        .by_id = g_hash_table_new(hash_id, equal_ids),
                        .dropped = g_ptr_array_new_with_free_func(g_free)};
    list_init(&plan->rotation);
    list_init(&plan->changed);
    list_init(&plan->set_aside);
    list_init(&plan->behind);
}

static void set_membership(ListLink *list, size_t *count, ListLink *link, bool is_member)
{
    if (list_is_linked(link) == is_member)
        return;
    if (is_member) {
        list_append(list, link);
        ++*count;
    } else {
        list_unlink(link);
        --*count;
    }
}

static void set_changed(FetchPlan *plan, Followed *followed, bool is_changed)
{
    set_membership(&plan->changed, &plan->changed_count, &followed->in_changed, is_changed);
}

static void set_aside(FetchPlan *plan, Followed *followed, bool is_set_aside)
{
    set_membership(&plan->set_aside, &plan->set_aside_count, &followed->in_set_aside, is_set_aside);
}

static void note_dropped(FetchPlan *plan, const Followed *followed)
{
    Str topic = followed->partition->name.topic;
    Dropped *dropped = g_malloc0(sizeof *dropped + topic.size + 1);
    dropped->id = followed->id;
    memcpy(dropped->topic, topic.data, topic.size);
    g_ptr_array_add(plan->dropped, dropped);
}

static void drop(FetchPlan *plan, Followed *followed)
{
    if (followed->is_in_session && plan->session_epoch != 0)
        note_dropped(plan, followed);
    set_changed(plan, followed, false);
    set_aside(plan, followed, false);
    list_unlink(&followed->in_rotation);
    list_unlink(&followed->in_behind);
    if (g_hash_table_lookup(plan->by_id, &followed->id) == followed)
        g_hash_table_remove(plan->by_id, &followed->id);
    g_hash_table_remove(plan->by_name, &followed->partition->name);
    partition_unref(followed->partition);
    g_free(followed);
}

void fetch_plan_clear(FetchPlan *plan)
{
    LIST_FOR_EACH (Followed, followed, &plan->rotation, in_rotation)
        drop(plan, followed);
    g_hash_table_unref(plan->by_name);
    g_hash_table_unref(plan->by_id);
    g_ptr_array_unref(plan->dropped);
}

static bool needs_truncation(const FetchPlan *plan, Partition *partition, Following following, const Followed *known)
{
    if (log_latest_epoch(partition->log) != NO_EPOCH)
        return !ibp_truncates_on_fetch(plan->config->ibp);
    /* Cutting to the high watermark puts acknowledged records at risk, so not when no other broker can have led. */
    if (following.has_fetched)
        return false;
    return !known || known->partition != partition || known->need == NEEDS_TRUNCATION ||
           following.leader_epoch - known->leader_epoch > 1;
}

void fetch_plan_review(FetchPlan *plan, Partition *partition, int32_t leader_id)
{
    Following following = partition_following(partition);
    Followed *known = g_hash_table_lookup(plan->by_name, &partition->name);
    Need need = needs_truncation(plan, partition, following, known) ? NEEDS_TRUNCATION : NEEDS_RECORDS;
    /* A deleted partition must not take a newer namesake with it. */
    if (known && (known->partition == partition || following.leader == leader_id))
        drop(plan, known);
    if (list_is_empty(&plan->rotation))
        fetch_plan_lost_session(plan);
    if (following.leader != leader_id)
        return;

    Followed *followed = g_new(Followed, 1);
    *followed = (Followed){.partition = partition_ref(partition),
                           .id = {following.topic_id, partition->name.partition},
                           .leader_epoch = following.leader_epoch};
    g_hash_table_insert(plan->by_name, &partition->name, followed);
    if (!uuid_is_zero(following.topic_id))
        g_hash_table_replace(plan->by_id, &followed->id, followed);
    list_append(&plan->rotation, &followed->in_rotation);
    /* One that has fetched since may have joined the ISR, and no order says so. */
    if (!partition->was_in_isr && !following.has_fetched)
        list_append(&plan->behind, &followed->in_behind);
    fetch_plan_advance(plan, followed, need);
}

void fetch_plan_forget_id(FetchPlan *plan, Followed *followed)
{
    g_hash_table_remove(plan->by_id, &followed->id);
    followed->id.topic_id = (Uuid){0};
    fetch_plan_lost_session(plan);
}

Followed *fetch_plan_find(const FetchPlan *plan, Str topic, Uuid topic_id, int32_t index)
{
    return topic.data ? g_hash_table_lookup(plan->by_name, &(TopicPartition){topic, index})
                      : g_hash_table_lookup(plan->by_id, &(PartitionId){topic_id, index});
}

void fetch_plan_advance(FetchPlan *plan, Followed *followed, Need need)
{
    followed->need = need;
    followed->retry_ms = 0;
    set_aside(plan, followed, need != NEEDS_RECORDS);
    set_changed(plan, followed, true);
    list_unlink(&followed->in_rotation);
    list_append(&plan->rotation, &followed->in_rotation);
}

void fetch_plan_note_progress(FetchPlan *plan, Followed *followed, const FetchPartitionResult *fetched)
{
    Partition *partition = followed->partition;
    size_t bytes = fetched->records.bytes.size;
    if (G_LIKELY(!partition->is_throttled_as_follower)) {
        list_unlink(&followed->in_behind);
        return;
    }
    bool was_behind = list_is_linked(&followed->in_behind);
    bool is_behind = log_offsets(partition->log).end < fetched->high_watermark;
    if (was_behind || is_behind)
        throttle_charge(partition->host->follower_throttle, bytes);
    else
        throttle_charge_exempt(partition->host->follower_throttle, bytes);
    /* One that got nothing keeps its place in the queue. */
    if (bytes > 0 || !is_behind)
        list_unlink(&followed->in_behind);
    if (is_behind && !list_is_linked(&followed->in_behind))
        list_append(&plan->behind, &followed->in_behind);
}

int64_t fetch_plan_backoff_ms(const FetchPlan *plan, int failures)
{
    return MIN((int64_t)FIRST_BACKOFF_MS << MIN(failures - 1, 20), plan->config->replica_fetch_backoff_ms);
}

bool is_time_to_warn(int failures)
{
    return failures % FAILURES_PER_WARNING == QUIET_FAILURES;
}

void fetch_plan_fail(FetchPlan *plan, Followed *followed, KafkaError error)
{
    if (is_time_to_warn(++followed->failures))
        LOG_LIMITED(LEVEL_WARN, "Cannot replicate %s from its leader of epoch %d, and will keep trying: %s",
                    followed->partition->label, followed->leader_epoch, kafka_error_name(error));
    followed->retry_ms = deadline_after(fetch_plan_backoff_ms(plan, followed->failures));
    set_aside(plan, followed, true);
    set_changed(plan, followed, true);
}

/* Returns when they are to be taken up again, or NO_DEADLINE if there are none. */
static int64_t hold_back_throttled(FetchPlan *plan)
{
    int64_t until_ms = NO_DEADLINE;
    LIST_FOR_EACH (Followed, followed, &plan->behind, in_behind) {
        if (!followed->partition->is_throttled_as_follower || list_is_linked(&followed->in_set_aside))
            continue;
        if (until_ms == NO_DEADLINE) {
            int64_t delay_ms = throttle_delay_ms(followed->partition->host->follower_throttle, 0);
            if (delay_ms == 0)
                break;
            until_ms = deadline_after(MIN(delay_ms, MAX_HOLD_MS));
        }
        followed->retry_ms = until_ms;
        set_aside(plan, followed, true);
        set_changed(plan, followed, true);
    }
    return until_ms;
}

int64_t fetch_plan_resume(FetchPlan *plan)
{
    int64_t next_ms = NO_DEADLINE;
    int64_t now_ms = plan->set_aside_count > 0 ? monotonic_ms() : 0;
    LIST_FOR_EACH (Followed, followed, &plan->set_aside, in_set_aside) {
        if (followed->need == NEEDS_RECORDS && followed->retry_ms <= now_ms)
            fetch_plan_advance(plan, followed, NEEDS_RECORDS);
        else
            next_ms = MIN(next_ms, followed->retry_ms);
    }
    int64_t held_until_ms = hold_back_throttled(plan);
    return MIN(next_ms, held_until_ms);
}

/* False if its role has changed. It is then set aside until the review that is on its way. */
static bool ask_for(FetchPlan *plan, Followed *followed, FetchRequest *request, FetchPartition *slot)
{
    Partition *partition = followed->partition;
    FetchPartition ask = {.partition = followed->id.index,
                          .current_leader_epoch = followed->leader_epoch,
                          .partition_max_bytes = plan->config->replica_fetch_max_bytes};
    if (!partition_describe_position(partition, &ask)) {
        followed->retry_ms = NO_DEADLINE;
        set_aside(plan, followed, true);
        return false;
    }
    followed->told_start = ask.log_start_offset;
    if (followed->leader_lacks_epochs)
        ask.last_fetched_epoch = NO_EPOCH;

    /* A topic is listed again wherever its partitions are not next to each other, which the protocol allows. */
    FetchTopic *topic = request->topics.count ? &request->topics.items[request->topics.count - 1] : NULL;
    if (!topic || !str_equal(topic->topic, partition->name.topic))
        topic = ARRAY_PUSH(&request->topics, (FetchTopic){partition->name.topic, followed->id.topic_id, {slot}});
    ARRAY_PUSH(&topic->partitions, ask);
    return true;
}

static void start_session(FetchPlan *plan)
{
    LIST_FOR_EACH (Followed, followed, &plan->rotation, in_rotation) {
        followed->is_in_session = false;
        /* Relinked, so that the request is in the order of the rotation. */
        set_changed(plan, followed, false);
        set_changed(plan, followed, true);
    }
}

/* Retention moves the start of a log without telling anyone, and the leader sends consumers here by what it was told.
 */
static void look_for_moved_starts(FetchPlan *plan)
{
    int64_t now_ms = monotonic_ms();
    if (now_ms < plan->next_look_ms)
        return;
    plan->next_look_ms = now_ms + plan->config->replica_lag_time_max_ms / 2;
    LIST_FOR_EACH (Followed, followed, &plan->rotation, in_rotation)
        if (log_offsets(followed->partition->log).start != followed->told_start)
            set_changed(plan, followed, true);
}

/* A leader forgets after it has added, and would not repeat a high watermark that it told in the former role. So a
 * partition that is followed anew must wait for the next request. Those are returned, and no longer count as changed.
 */
static GPtrArray *forget_dropped(FetchPlan *plan, Arena *arena, FetchRequest *request)
{
    GPtrArray *postponed = plan->dropped->len ? g_ptr_array_new() : NULL;
    for (guint i = 0; i < plan->dropped->len; i++) {
        const Dropped *dropped = plan->dropped->pdata[i];
        Str topic = arena_text(arena, dropped->topic);
        int32_t *index = arena_copy(arena, &dropped->id.index, sizeof *index);
        ARRAY_PUSH(&request->forgotten_topics_data, (FetchForgottenTopic){topic, dropped->id.topic_id, {index, 1}});
        Followed *successor = fetch_plan_find(plan, topic, (Uuid){0}, *index);
        if (successor) {
            set_changed(plan, successor, false);
            g_ptr_array_add(postponed, successor);
            request->max_wait_ms = 0;
        }
    }
    g_ptr_array_set_size(plan->dropped, 0);
    return postponed;
}

static int16_t fetch_version(const FetchPlan *plan)
{
    bool all_have_ids = g_hash_table_size(plan->by_id) == g_hash_table_size(plan->by_name);
    return all_have_ids ? plan->config->ibp->fetch : MIN(plan->config->ibp->fetch, LAST_VERSION_WITH_NAMES);
}

int16_t fetch_plan_request(FetchPlan *plan, Arena *arena, FetchRequest *request)
{
    if (plan->set_aside_count == g_hash_table_size(plan->by_name)) {
        fetch_plan_lost_session(plan);
        return -1;
    }
    /* A session goes by names or by ids for all its life. */
    int16_t version = fetch_version(plan);
    if (version != plan->session_version)
        fetch_plan_lost_session(plan);
    plan->session_version = version;
    if (plan->session_epoch == 0)
        start_session(plan);
    else
        look_for_moved_starts(plan);

    /* Only the answer names the new session. If it were abandoned in a long poll, the leader would be left with it. */
    if (!plan->was_answered)
        request->max_wait_ms = 0;
    request->session_id = plan->session_id;
    request->session_epoch = plan->session_epoch;
    ARENA_ARRAY_RESERVE(arena, &request->topics, plan->changed_count);
    ARENA_ARRAY_RESERVE(arena, &request->forgotten_topics_data, plan->changed_count + plan->dropped->len);
    g_autoptr(GPtrArray) postponed = forget_dropped(plan, arena, request);
    FetchPartition *slots = ARENA_NEW_ARRAY(arena, FetchPartition, plan->changed_count);
    LIST_FOR_EACH (Followed, followed, &plan->changed, in_changed) {
        bool is_wanted = !list_is_linked(&followed->in_set_aside) && ask_for(plan, followed, request, slots);
        if (is_wanted)
            slots++;
        else if (followed->is_in_session)
            ARRAY_PUSH(&request->forgotten_topics_data, (FetchForgottenTopic){followed->partition->name.topic,
                                                                              followed->id.topic_id,
                                                                              {&followed->id.index, 1}});
        followed->is_in_session = is_wanted;
        set_changed(plan, followed, false);
    }
    for (guint i = 0; postponed && i < postponed->len; i++)
        set_changed(plan, postponed->pdata[i], true);
    return version;
}

void fetch_plan_answered(FetchPlan *plan, int32_t session_id)
{
    plan->was_answered = true;
    plan->session_id = session_id;
    plan->session_epoch = session_id == 0 ? 0 : plan->session_epoch % INT32_MAX + 1;
}

void fetch_plan_lost_session(FetchPlan *plan)
{
    g_ptr_array_set_size(plan->dropped, 0);
    plan->was_answered = false;
    plan->session_epoch = 0; /* the id stays, so that the leader closes the old session */
}
