/* commands.c - the files and lines that commands are given. */
#include "fuzz.h"
#include "tools/console/line_format.h"
#include "tools/dump_log/dump.h"
#include "tools/groups/plan_file.h"
#include "tools/partition_file.h"
#include "tools/perf/date_format.h"
#include "tools/rescue/plan.h"
#include "tools/zookeeper_shell/shell.h"

static const char *take_file(Arena *arena, Bytes *input, const char *name)
{
    return scratch_file(arena, name, bytes_of(take_part(arena, input)));
}

static void expect_scan_round_trip(Arena *arena, const Scan *scan)
{
    const char *path = scratch_path(arena, "again.json");
    Scan again;
    INVARIANT(scan_save(scan, path, NULL) && scan_load(arena, path, &again, NULL));
    INVARIANT(again.broker_id == scan->broker_id && again.replicas.count == scan->replicas.count);
}

/* Whatever scans are accepted, each partition must get a leader, and no leader epoch may be used again. */
static void rescue_scans(Arena *arena, Bytes input)
{
    enum { MOST_SCANS = 3 };
    Plan plan = {arena, scratch_config(arena)};
    ARENA_ARRAY_RESERVE(arena, &plan.scans, MOST_SCANS);
    do {
        Scan scan;
        if (!SUCCEEDS(scan_load(arena, take_file(arena, &input, "scan.json"), &scan, error)))
            return;
        ARRAY_PUSH(&plan.scans, scan);
    } while (input.size > 0 && plan.scans.count < MOST_SCANS);
    expect_scan_round_trip(arena, plan.scans.items);

    if (!SUCCEEDS(plan_make(&plan, 1700000000000, error)))
        return;
    FOR_EACH (scan, plan.scans)
        INVARIANT(plan.leader_epoch > scan->highest_epoch);
    FOR_EACH (topic, plan.topics)
        FOR_EACH (partition, topic->partitions)
            INVARIANT((partition->found.count > 0 ? partition->isr : partition->replicas).count > 0 &&
                      replica_list_covers(&partition->replicas, &partition->isr));
    plan_find_missing(&plan);
}

static void partition_list(Arena *arena, Bytes input)
{
    PartitionFile file;
    if (SUCCEEDS(partition_file_read(arena, take_file(arena, &input, "partitions.json"), &file, error)))
        FOR_EACH (partition, file.partitions)
            INVARIANT(topic_name_is_legal(partition->name.topic) && partition->name.partition >= 0);
}

static void expect_sorted(void *group G_GNUC_UNUSED, void *positions, void *context G_GNUC_UNUSED)
{
    const PositionArray *sorted = positions;
    for (size_t i = 1; i < sorted->count; i++)
        INVARIANT(topic_partition_compare(&sorted->items[i - 1], &sorted->items[i]) < 0);
}

static void offset_plan(Arena *arena, Bytes input)
{
    const char *only_group = take_byte(&input) & 1 ? "billing" : NULL;
    GHashTable *groups;
    if (SUCCEEDS(groups = plan_file_read(arena, take_file(arena, &input, "plan.csv"), only_group, error)))
        g_hash_table_foreach(groups, expect_sorted, NULL);
}

static void typed_line(Arena *arena, Bytes input)
{
    static const Verb verb = {"create", "", .flags = "sv:", .fewest_operands = 1, .most_operands = MAX_OPERANDS};
    const char *line = take_text(arena, &input), **words;
    Call call = {.arena = arena};
    if (SUCCEEDS(words = split_words(line, arena, error)) && SUCCEEDS(call_parse(&call, &verb, words, error)))
        INVARIANT(call.operands[0]);
    SUCCEEDS(acl_parse(line, arena, &(struct ACL_vector){0}, error));
    SUCCEEDS(broker_list_parse(arena, "broker-list", line, &(Int32Array){0}, error));
    g_autofree char *date = NULL;
    SUCCEEDS(date = date_format(line, 1700000000000, error));
}

/* A segment, and one of the files beside it. */
static void dumped_files(Arena *arena, Bytes input)
{
    static const struct {
        const char *name;
        Dumper *dumper;
    } kinds[] = {
        {"0.index", dump_offset_index},
        {"0.timeindex", dump_time_index},
        {"0.txnindex", dump_abort_index},
        {"0.snapshot", dump_snapshot},
    };
    uint8_t flags = take_byte(&input);
    Dump dump = {.decoder.kind = (flags >> 2 & 3) % (DECODE_TRANSACTIONS + 1),
                 .shows_records = true,
                 .shows_data = true,
                 .only_verifies_indexes = flags & 16,
                 .only_checks_sanity = flags & 32,
                 .max_bytes = -1};
    DumpedFile file = {take_file(arena, &input, "0.log"), scratch_path(arena, "0"), flags & 64 ? INT64_MAX : 0, arena};
    dump_log(&dump, &file, NULL);
    file.path = take_file(arena, &input, kinds[flags & 3].name);
    kinds[flags & 3].dumper(&dump, &file, NULL);
}

/* The console producer's properties, and a line. */
static void produced_line(Arena *arena, Bytes input)
{
    g_auto(LineFormat) format = {0};
    ParsedLine parsed = {0};
    if (!SUCCEEDS(line_format_init(&format, take_properties(arena, &input), error)))
        return;
    Str line = take_str(arena, &input);
    if (!SUCCEEDS(line_format_parse(&format, line, 1, &parsed, error)))
        return;
    INVARIANT(!parsed.value.data || parsed.value.data + parsed.value.size == line.data + line.size);
    g_clear_pointer(&parsed.headers, rd_kafka_headers_destroy);
}

Parser *const command_parsers[] = {rescue_scans, partition_list, offset_plan, typed_line,
                                   dumped_files, produced_line,  NULL};
