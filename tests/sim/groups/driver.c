/* driver.c - a model of the coordinator around the group: its timer, and a log that is replicated late. */
#include "base/clock.h"
#include "group/records.h"
#include "group/replay.h"
#include "tests/sim/groups/world.h"

typedef struct {
    int term;
    int64_t end_offset;
    GroupCall *call; /* that waits for it, or NULL */
    int32_t partition;
    int64_t committed_offset; /* 0 unless it is a commit */
} Append;

static struct {
    int term;
    GHashTable *groups;
    GPtrArray *log; /* of GBytes, each a batch of one record */
    int64_t high_watermark;
    int64_t alarm_ms;
} driver;

static void ring(void *unused G_GNUC_UNUSED)
{
    if (driver.alarm_ms > agenda_now_ms())
        return;
    driver.alarm_ms = NO_DEADLINE;
    driver_step((GroupEvent){GROUP_TICK});
}

static void report(Append *append, KafkaError outcome)
{
    GroupCall *call = append->call;
    if (call && !call->is_answered)
        driver_step((GroupEvent){GROUP_STORED, .call = call, .outcome = outcome});
}

static void replicate(void *subject)
{
    Append *append = subject;
    if (append->term != driver.term)
        return;
    driver.high_watermark = MAX(driver.high_watermark, append->end_offset);
    offsets_settle(&world.group->offsets, driver.high_watermark);
    if (append->committed_offset) {
        history_count(COMMITS_ACKNOWLEDGED);
        world.acknowledged[append->partition] = MAX(world.acknowledged[append->partition], append->committed_offset);
    }
    bool times_out = world.is_stormy && append->call && random_chance(10);
    if (times_out)
        history_count(FAILED_WRITES);
    report(append, times_out ? KAFKA_REBALANCE_IN_PROGRESS : KAFKA_NONE);
}

static RecordWriter start_batch(void)
{
    return record_writer_new((RecordFormat){3, 3, 2, CODEC_NONE}, agenda_now_ms());
}

static void append_batch(const RecordWriter *writer, Append *append)
{
    g_auto(Buffer) batch = {0};
    batch_builder_finish(&writer->batch, &batch);
    g_ptr_array_add(driver.log, g_bytes_new(batch.data, batch.size));
    append->term = driver.term;
    append->end_offset = driver.log->len;
    agenda_after(random_between(0, world.is_stormy && random_chance(20) ? LONGEST_WRITE_MS : 20), replicate, append);
}

GroupActions driver_step(GroupEvent event)
{
    Group *group = world.group;
    event.now_ms = event.wall_ms = agenda_now_ms();
    event.arena = &history_arena;
    GroupActions actions = group_step(group, &event);
    history_count(STEPS);
    if (actions.rebalance_cause.data)
        TRACE("a rebalance begins, because %.*s", STR_ARGS(actions.rebalance_cause));
    if (actions.has_new_generation) {
        TRACE("generation %d has %zu members", group->generation, group->roster.count);
        history_count(GENERATIONS);
    }
    if (actions.stores_group) {
        g_auto(RecordWriter) writer = start_batch();
        write_group_record(&writer, group, true, &history_arena);
        bool is_awaited = event.kind == GROUP_JOIN || event.kind == GROUP_SYNC;
        append_batch(&writer, HISTORY_NEW(Append, .call = is_awaited ? event.call : NULL));
    }
    for (GroupCall *call = actions.answered; call; call = call->next_answered)
        agenda_after(random_between(0, 20), client_hears, CONTAINER_OF(call, Exchange, call));
    if (group->wake_ms < driver.alarm_ms) {
        driver.alarm_ms = group->wake_ms;
        agenda_after(MAX(group->wake_ms - event.now_ms, 0), ring, NULL);
    }
    return actions;
}

void driver_commit(int32_t partition, int64_t offset)
{
    OffsetCommitValue value = WITH_DEFAULTS(OffsetCommitValue, .offset = offset);
    g_auto(RecordWriter) writer = start_batch();
    write_offset_record(&writer, world.group->id, partition_named(partition), &value);
    append_batch(&writer, HISTORY_NEW(Append, .partition = partition, .committed_offset = offset));
    offsets_stage(&world.group->offsets, partition_named(partition), &value, NO_PRODUCER_ID, driver.log->len);
}

static void load(void)
{
    g_autoptr(Replay) replay = replay_new(&world.rules, "the log");
    for (guint i = 0; i < driver.log->len; i++)
        replay_batch(replay,
                     (Bytes){g_bytes_get_data(driver.log->pdata[i], NULL), g_bytes_get_size(driver.log->pdata[i])});
    driver.groups = replay_finish(replay);
    world.group = g_hash_table_lookup(driver.groups, &STR("group"));
    if (!world.group) {
        world.group = group_new(STR("group"), &world.rules, agenda_now_ms());
        g_hash_table_insert(driver.groups, &world.group->id, world.group);
    }
    driver.alarm_ms = NO_DEADLINE;
    driver_step((GroupEvent){GROUP_LOADED});
}

void driver_fail_over(void)
{
    TRACE("the coordinator moves");
    history_count(FAILOVERS);
    driver_step((GroupEvent){GROUP_UNLOADED});
    g_hash_table_unref(driver.groups);
    driver.term++;
    driver.high_watermark = random_between((int32_t)driver.high_watermark, (int32_t)driver.log->len);
    g_ptr_array_set_size(driver.log, (int)driver.high_watermark);
    load();
}

void driver_begin(void)
{
    driver = (typeof(driver)){.log = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    load();
}

void driver_end(void)
{
    g_hash_table_unref(driver.groups);
    g_ptr_array_unref(driver.log);
}
