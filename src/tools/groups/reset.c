/* reset.c - kafka-consumer-groups --reset-offsets. It plans for every group before it changes any. */
#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/invariant.h"
#include "base/logging.h"
#include "tools/groups/coordinators.h"
#include "tools/groups/groups.h"
#include "tools/table.h"

/* The plan for one group. */
typedef struct {
    const GroupsCommand *command;
    Leaders *leaders;
    FILE *remarks; /* not standard output if that must be CSV */
    Str group;
    PositionArray committed, offsets;
} Plan;

static bool look_up(const Plan *plan, int64_t time, PositionArray *found, GError **error)
{
    *found = positions_blank_copy(plan->command->arena, plan->offsets);
    return leaders_look_up(plan->leaders, time, *found, error);
}

static bool keep_within_logs(Plan *plan, GError **error)
{
    PositionArray starts;
    PositionArray ends;
    if (!look_up(plan, LOG_START, &starts, error) || !look_up(plan, LOG_END, &ends, error))
        return false;
    for (size_t i = 0; i < plan->offsets.count; i++) {
        Position *position = &plan->offsets.items[i];
        int64_t possible = CLAMP(position->offset, starts.items[i].offset, ends.items[i].offset);
        if (possible != position->offset)
            LOG_WARN("The offset %" PRId64 " is outside the log of %.*s-%d, so it becomes %" PRId64 ".",
                     position->offset, TOPIC_PARTITION_ARGS(position->name), possible);
        position->offset = possible;
    }
    return true;
}

static bool fill_gaps_with_ends(Plan *plan, GError **error)
{
    PositionArray gaps = {0};
    FOR_EACH (position, plan->offsets)
        if (position->offset == NO_OFFSET)
            positions_add(plan->command->arena, &gaps, position->name, NO_OFFSET);
    if (!leaders_look_up(plan->leaders, LOG_END, gaps, error))
        return false;
    FOR_EACH (gap, gaps)
        positions_find(plan->offsets, gap->name)->offset = gap->offset;
    return true;
}

static bool move_to_time(Plan *plan, int64_t time, GError **error)
{
    if (!leaders_look_up(plan->leaders, time, plan->offsets, error))
        return false;
    FOR_EACH (position, plan->offsets)
        if (position->offset == NO_OFFSET)
            fprintf(plan->remarks,
                    "\nWarn: Partition %d from topic %.*s is empty. Falling back to latest known offset.\n",
                    position->name.partition, STR_ARGS(position->name.topic));
    return fill_gaps_with_ends(plan, error);
}

static bool shift(Plan *plan, int64_t distance, GError **error)
{
    FOR_EACH (position, plan->offsets) {
        int64_t current = positions_offset_of(plan->committed, position->name);
        if (current < 0) {
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                        "Cannot shift offset for partition %.*s-%d since there is no current committed offset",
                        TOPIC_PARTITION_ARGS(position->name));
            return false;
        }
        position->offset = current + MIN(distance, INT64_MAX - current);
    }
    return keep_within_logs(plan, error);
}

static bool choose_partitions(Plan *plan, GError **error)
{
    const GroupsCommand *command = plan->command;
    if (command->reset.plan) {
        const PositionArray *planned = g_hash_table_lookup(command->reset.plan, &plan->group);
        if (planned)
            plan->offsets = *planned;
        else
            fprintf(plan->remarks, "\nError: No reset plan for group %.*s found\n", STR_ARGS(plan->group));
        return true;
    }
    plan->offsets = command->topics.count ? groups_named_partitions(command, plan->leaders)
                                          : positions_blank_copy(command->arena, plan->committed);
    FOR_EACH (position, plan->offsets)
        if (position->name.partition == WHOLE_TOPIC)
            return fail(error, ERROR_CONFIG, CAUSE("The topic %.*s does not exist", STR_ARGS(position->name.topic)),
                        REMEDY("kafka-topics.sh --list shows those that do."));
    return true;
}

static bool choose_offsets(Plan *plan, GError **error)
{
    const Reset *reset = &plan->command->reset;
    switch (reset->kind) {
    case RESET_TO_OFFSET:
        FOR_EACH (position, plan->offsets)
            position->offset = reset->number;
        return keep_within_logs(plan, error);
    case RESET_BY_SHIFT:
        return shift(plan, reset->number, error);
    case RESET_TO_TIME:
        return move_to_time(plan, reset->number, error);
    case RESET_TO_CURRENT:
        FOR_EACH (position, plan->offsets)
            position->offset = positions_offset_of(plan->committed, position->name);
        return fill_gaps_with_ends(plan, error);
    case RESET_FROM_FILE:
        return keep_within_logs(plan, error);
    }
    UNREACHABLE();
}

/* A group that has members gets an empty plan. */
static bool make_plan(Plan *plan, GError **error)
{
    const GroupsCommand *command = plan->command;
    const DescribedGroup *group = coordinator_describe(command->admin, plan->group, error);
    if (!group)
        return false;
    if (!str_equal(group->group_state, STR("Empty")) && !str_equal(group->group_state, STR("Dead"))) {
        fprintf(plan->remarks,
                "\nError: Assignments can only be reset if the group '%.*s' is inactive, but the current state is "
                "%.*s.\n",
                STR_ARGS(plan->group), STR_ARGS(group->group_state));
        return true;
    }
    return coordinator_fetch_offsets(command->admin, command->arena, plan->group, &plan->committed, error) &&
           choose_partitions(plan, error) && choose_offsets(plan, error);
}

typedef ARRAY_OF(Plan) PlanArray;

static void print_table(Arena *arena, PlanArray plans)
{
    Column columns[] = {{"GROUP", 30}, {"TOPIC", 30}, {"PARTITION", 10}, {"NEW-OFFSET", 15}, {0}};
    Table table = table_new(arena, columns);
    FOR_EACH (plan, plans)
        FOR_EACH (position, plan->offsets)
            TABLE_ADD(&table, plan->group, position->name.topic, table_number(&table, position->name.partition),
                      table_number(&table, position->offset));
    putchar('\n');
    table_print(&table);
}

static void print_csv(const Options *options, PlanArray plans)
{
    bool names_one_group = g_strv_length((char **)options_all(options, "group")) == 1;
    FOR_EACH (plan, plans)
        plan_file_print(names_one_group ? (Str){0} : plan->group, plan->offsets);
    putchar('\n');
}

bool groups_reset_offsets(const GroupsCommand *command, GError **error)
{
    bool exports = options_has(command->options, "export");
    Leaders *leaders = leaders_new(command->admin, command->arena, error);
    if (!leaders)
        return false;
    PlanArray plans;
    ARENA_ARRAY_RESERVE(command->arena, &plans, command->groups.count);
    FOR_EACH (group, command->groups)
        if (!make_plan(ARRAY_PUSH(&plans, (Plan){command, leaders, exports ? stderr : stdout, *group}), error))
            return false;

    FOR_EACH (plan, plans)
        if (options_has(command->options, "execute") && plan->offsets.count &&
            !coordinator_commit_offsets(command->admin, command->arena, plan->group, plan->offsets, error))
            return false;
    if (exports)
        print_csv(command->options, plans);
    else if (plans.count)
        print_table(command->arena, plans);
    return true;
}
