/* topics.h - what the parts of kafka-topics share. With a broker it prints what Kafka 3.9 prints, and with ZooKeeper
 * what 2.8 prints, the last release that had that option.
 */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/properties.h"
#include "protocol/messages.h"
#include "tools/options.h"

typedef enum { TOPICS_CREATE, TOPICS_LIST, TOPICS_DESCRIBE, TOPICS_ALTER, TOPICS_DELETE } TopicsAction;

enum { NOT_GIVEN = -1 };

/* Scripts count on a change being in effect by their next command, because a JVM takes this long to start. So a change
 * waits until it shows, but for no longer. */
enum { SETTLING_MS = 2000 };

/* The command line, checked. */
typedef struct {
    Arena *arena; /* lasts as long as the command */
    const Options *options;
    TopicsAction action;
    const char *bootstrap_server, *zookeeper; /* one of them */
    const Properties *client_settings;

    const char *topic; /* or NULL; a name for --create, and otherwise a pattern */
    GRegex *pattern;
    Uuid topic_id;
    bool if_exists, if_not_exists, exclude_internal;

    int32_t partitions, replication_factor; /* or NOT_GIVEN */
    CreatableAssignmentArray assignment;
    bool disable_rack_aware;
    const Properties *added_configs;
    const char *const *deleted_configs; /* NULL-terminated */

    bool under_replicated, unavailable, under_min_isr, at_min_isr, with_overrides;
    json_t *document; /* with --json, the array that gets each topic; otherwise NULL */
} TopicsCommand;

bool topics_run_with_broker(const TopicsCommand *command, GError **error);
bool topics_run_with_zookeeper(const TopicsCommand *command, GError **error);

/* Whether --topic, --topic-id and --exclude-internal let the topic through. */
bool topics_selects(const TopicsCommand *command, Str name, Uuid id);
/* Fails if the command names topics that must exist, and none was selected. */
bool topics_check_selection(const TopicsCommand *command, size_t selected_count, GError **error);

/* The part of --replica-assignment that follows a topic's present partitions. Null without that option. */
CreatePartitionsAssignmentArray topics_added_assignment(const TopicsCommand *command, size_t old_count);

typedef struct {
    int32_t index;
    int32_t leader; /* negative if there is none */
    bool leader_is_live;
    Int32Array replicas, isr;
    const OngoingPartitionReassignment *reassignment; /* or NULL */
} PartitionReport;

typedef struct {
    Str name;
    Uuid id;
    bool is_marked_for_deletion;
    const Properties *overrides;
    size_t setting_count; /* overridden or not, as far as known */
    int32_t min_insync_replicas;
    ARRAY_OF(PartitionReport) partitions; /* in order */
} TopicReport;

void topics_print_name(const TopicsCommand *command, Str name, bool is_marked_for_deletion);

/* Prints as much of it as the filters of --describe let through. */
void topics_print_report(const TopicsCommand *command, const TopicReport *topic);
