/* visit.c - steps groups under their shard's lock, and performs their actions. */
#include "base/clock.h"
#include "base/logging.h"
#include "group/driver.h"
#include "group/transactions.h"
#include "record/decompress.h"

enum { ACKS_ALL = -1 };

/* Commits count from when they are replicated, but nobody need know that before looking. */
static void settle(const Shard *shard, Group *group)
{
    if (offsets_has_staged(&group->offsets))
        offsets_settle(&group->offsets, log_offsets(partition_log(shard->partition)).high_watermark);
}

Group *visit_find(Visit *visit, Str group_id)
{
    Group *group = g_hash_table_lookup(visit->shard->entries, &group_id);
    if (group)
        settle(visit->shard, group);
    return group;
}

Group *visit_create(Visit *visit, Str group_id)
{
    Group *group = group_new(group_id, &coordinator_of(visit->shard)->rules, wall_ms());
    g_hash_table_insert(visit->shard->entries, &group->id, group);
    return group;
}

static RecordWriter start_batch(const Shard *shard, size_t *max_bytes)
{
    RecordRules rules = partition_config(shard->partition).record_rules;
    RecordFormat format = coordinator_of(shard)->format;
    format.magic = rules.magic;
    if (format.codec == CODEC_ZSTD && (format.magic < 2 || !rules.allows_zstd))
        format.codec = CODEC_NONE;
    *max_bytes = (size_t)rules.max_batch_bytes;
    return record_writer_new(format, wall_ms());
}

static void append(Visit *visit, const RecordWriter *writer, bool is_awaited, Arena *arena)
{
    bool needs_quorum = is_awaited && coordinator_of(visit->shard)->config->offsets_commit_required_acks == ACKS_ALL;
    visit_append(visit, &writer->batch, needs_quorum, arena);
}

static void join_transaction(BatchHeader *header, const CommitTransaction *transaction)
{
    header->producer_id = transaction->producer_id;
    header->producer_epoch = transaction->producer_epoch;
    header->base_sequence = 0;
    header->is_transactional = true;
}

void visit_commit(Visit *visit, Group *group, const CommitTransaction *transaction, CommitArray commits)
{
    size_t max_bytes;
    g_auto(RecordWriter) writer = start_batch(visit->shard, &max_bytes);
    if (transaction && writer.format.magic < 2) {
        visit->write.error = KAFKA_UNSUPPORTED_FOR_MESSAGE_FORMAT;
        return;
    }
    if (transaction) {
        join_transaction(&writer.batch.header, transaction);
        visit->permit = transaction->permit;
    }
    FOR_EACH (commit, commits) {
        if (*commit->error_code == KAFKA_NONE)
            write_offset_record(&writer, group->id, commit->name, &commit->value);
        /* Every record repeats the group's id, so a small request could make a vast batch. */
        if (writer.batch.plain.size > (writer.format.codec == CODEC_NONE ? max_bytes : MAX_DECOMPRESSED_BYTES)) {
            visit->write.error = KAFKA_MESSAGE_TOO_LARGE;
            return;
        }
    }
    if (writer.batch.count == 0)
        return;
    append(visit, &writer, true, visit->arena);
    if (visit->write.error != KAFKA_NONE)
        return;

    FOR_EACH (commit, commits) {
        if (*commit->error_code != KAFKA_NONE)
            continue;
        if (transaction || visit->write.partition)
            offsets_stage(&group->offsets, commit->name, &commit->value, writer.batch.header.producer_id,
                          visit->write.end_offset);
        else
            offsets_put(&group->offsets, commit->name, &commit->value);
    }
    if (transaction)
        transacting_groups_add(&group_shard(visit->shard)->transacting, group);
}

static void report_failure(const Visit *visit, const Group *group, const char *what)
{
    KafkaError error = visit->write.error;
    if (error == KAFKA_NONE || error == KAFKA_NOT_LEADER_OR_FOLLOWER)
        return;
    bool is_too_large = error == KAFKA_MESSAGE_TOO_LARGE || error == KAFKA_RECORD_LIST_TOO_LARGE;
    LOG_LIMITED(LEVEL_ERROR, "Cannot write %s group %.*s to %s: %s.%s", what, STR_ARGS(group->id), visit->shard->label,
                kafka_error_name(error), is_too_large ? " Raise max.message.bytes for " OFFSETS_TOPIC "." : "");
}

static void store_group(Visit *visit, const Group *group, Arena *arena)
{
    size_t max_bytes;
    g_auto(RecordWriter) writer = start_batch(visit->shard, &max_bytes);
    write_group_record(&writer, group, true, arena);
    /* Nobody waits for the record of an empty group, and it should get there even while replicas are missing. */
    append(visit, &writer, group->state != GROUP_EMPTY, arena);
    report_failure(visit, group, "the state of");
}

/* In as many batches as they need. */
static void store_tombstones(Visit *visit, const Group *group, const GroupActions *actions, Arena *arena)
{
    const TopicPartitionArray *names = &actions->removed_offsets;
    for (size_t next = 0; next < names->count + actions->removes_group;) {
        size_t max_bytes;
        g_auto(RecordWriter) writer = start_batch(visit->shard, &max_bytes);
        do {
            if (next < names->count)
                write_offset_record(&writer, group->id, names->items[next], NULL);
            else
                write_group_record(&writer, group, false, arena);
        } while (++next < names->count + actions->removes_group && writer.batch.plain.size < max_bytes / 2);
        append(visit, &writer, false, arena);
        report_failure(visit, group, "the tombstones of");
        if (visit->write.error != KAFKA_NONE)
            return;
    }
}

static void tell_operator(const Group *group, const GroupActions *actions)
{
    if (actions->rebalance_cause.data)
        LOG_LIMITED(LEVEL_INFO, "Group %.*s is rebalancing, because %.*s", STR_ARGS(group->id),
                    STR_ARGS(actions->rebalance_cause));
    if (actions->has_new_generation)
        LOG_LIMITED(LEVEL_INFO, "Group %.*s is at generation %d, with %zu members", STR_ARGS(group->id),
                    group->generation, group->roster.count);
}

/* Leaves a dead group for the caller to take out of the table. */
static GroupActions step(Visit *visit, Group *group, const GroupEvent *event)
{
    GroupActions actions = group_step(group, event);
    tell_operator(group, &actions);
    if (actions.stores_group)
        store_group(visit, group, event->arena);
    store_tombstones(visit, group, &actions, event->arena);
    for (GroupCall *call = actions.answered; call; call = call->next_answered)
        if (call->wakeup && call != event->call)
            wakeup_list_add(&visit->wakeups, call->wakeup);

    shard_keep_time(visit->shard, &group->in_timers, group->state == GROUP_DEAD ? NO_DEADLINE : group->wake_ms);
    return actions;
}

static GroupEvent timed(GroupEvent event, Arena *arena)
{
    event.now_ms = monotonic_ms();
    event.wall_ms = wall_ms();
    event.arena = arena;
    return event;
}

GroupActions visit_step(Visit *visit, Group *group, GroupEvent event)
{
    event = timed(event, visit->arena);
    GroupActions actions = step(visit, group, &event);
    if (group->state == GROUP_DEAD)
        g_hash_table_remove(visit->shard->entries, &group->id);
    return actions;
}

void visit_step_all(Visit *visit, GroupEvent event)
{
    g_auto(Arena) arena = {0};
    event = timed(event, &arena);
    GHashTableIter groups;
    g_hash_table_iter_init(&groups, visit->shard->entries);
    for (Group *group; g_hash_table_iter_next(&groups, NULL, (void **)&group); arena_reset(&arena)) {
        settle(visit->shard, group);
        step(visit, group, &event);
        if (group->state == GROUP_DEAD)
            g_hash_table_iter_remove(&groups);
    }
}

void visit_tick(Visit *visit)
{
    Shard *shard = visit->shard;
    GroupEvent event = timed((GroupEvent){GROUP_TICK}, visit->arena);
    int64_t wake_ms = NO_DEADLINE;
    LIST_FOR_EACH (Group, group, &shard->timed, in_timers) {
        if (group->wake_ms <= event.now_ms)
            step(visit, group, &event);
        wake_ms = MIN(wake_ms, group->wake_ms);
    }
    shard->wake_ms = wake_ms;
}

KafkaError visit_await(const Visit *visit, const GroupCaller *caller, KafkaError if_too_large)
{
    int64_t timeout_ms = caller->coordinator->config->offsets_commit_timeout_ms;
    return write_error_for_client(write_await(&visit->write, &caller->sleeper, timeout_ms), if_too_large);
}
