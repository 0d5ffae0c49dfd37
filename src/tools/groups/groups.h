/* groups.h - what the parts of kafka-consumer-groups share. It prints what Kafka 3.9 prints. */
#pragma once

#include <jansson.h>

#include "tools/groups/plan_file.h"
#include "tools/leaders.h"
#include "tools/options.h"

/* In the place of a partition, for --topic without a list of them. */
enum { WHOLE_TOPIC = -1 };

typedef enum { RESET_TO_OFFSET, RESET_BY_SHIFT, RESET_TO_TIME, RESET_TO_CURRENT, RESET_FROM_FILE } ResetKind;

typedef struct {
    ResetKind kind;
    int64_t number; /* the offset, the shift, or what leaders_look_up() takes */
    GHashTable *plan;
} Reset;

/* The command line is checked. */
typedef struct {
    const Options *options;
    Arena *arena; /* lasts as long as the command */
    PositionArray topics;
    Reset reset;

    AdminClient *admin;
    StrArray groups; /* sorted */
} GroupsCommand;

/* As Kafka's command does, an action prints the brokers' refusals and goes on. It fails if it cannot go on, and
 * with a G_OPTION_ERROR if the command line is to blame. */
typedef bool GroupsAction(const GroupsCommand *command, GError **error);
GroupsAction groups_list, groups_describe, groups_delete, groups_delete_offsets, groups_reset_offsets;

/* These check the options of one action. */
bool groups_check_filters(const Options *options, GError **error);
bool groups_read_reset(GroupsCommand *command, GError **error);

/* What --topic names. WHOLE_TOPIC stays only for a topic that does not exist. */
PositionArray groups_named_partitions(const GroupsCommand *command, const Leaders *leaders);

/* Does all of --zookeeper. */
bool groups_run_in_zookeeper(const Options *options, Arena *arena, GError **error);

#define MISSING STR("-")

/* Both take NO_OFFSET for what is not known. */
Str groups_format_lag(Arena *arena, int64_t offset, int64_t end);
json_t *groups_json_of_offset(Position committed, int64_t end, Str consumer_id);

#define PRINT_REFUSAL(format, ...) printf("\nError: " format "\n", ##__VA_ARGS__)
