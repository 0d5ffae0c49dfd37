/* report.c - shows a plan, and what the operator must supply because no disk knows it. */
#include <inttypes.h>
#include <stdio.h>

#include "tools/rescue/plan.h"
#include "tools/table.h"

enum { MS_PER_HOUR = 3600 * 1000 };

static Str list_text(Arena *arena, const ReplicaList *list)
{
    ReplicaListText formatted = replica_list_format(list);
    return arena_text(arena, list->count > 0 ? formatted.text : "-");
}

static void print_partitions(const Plan *plan)
{
    Arena *arena = plan->arena;
    Column columns[] = {{"TOPIC", .grows = true},
                        {"TOPIC-ID", .grows = true},
                        {"PARTITION", .grows = true},
                        {"LEADER", .grows = true},
                        {"REPLICAS", .grows = true},
                        {"IN-SYNC", .grows = true},
                        {"END-OFFSET"},
                        {0}};
    Table table = table_new(arena, columns);
    FOR_EACH (topic, plan->topics) {
        UuidText id = uuid_format(topic->id);
        Str id_text = arena_text(arena, uuid_is_zero(topic->id) ? "-" : id.text);
        FOR_EACH (partition, topic->partitions)
            TABLE_ADD(&table, topic->name, id_text, table_number(&table, partition - topic->partitions.items),
                      table_number(&table, partition->replicas.items[0]), list_text(arena, &partition->replicas),
                      list_text(arena, &partition->isr),
                      table_number(&table, partition->found.count > 0 ? partition->found.items[0].end_offset : -1));
    }
    table_print(&table);
}

static void print_warnings(const ScannedReplica *replica, const ScannedReplica *best)
{
    if (replica->high_watermark > best->end_offset)
        printf("Warning: %.*s-%d was committed up to %" PRId64 " by what broker %d noted, but its leader's log "
               "ends at %" PRId64 ".\n",
               TOPIC_PARTITION_ARGS(replica->name), replica->high_watermark, replica->broker_id, best->end_offset);
    bool is_behind = replica->last_epoch != best->last_epoch || replica->end_offset != best->end_offset;
    if (is_behind && uuid_is_zero(best->topic_id) &&
        replica->modified_ms / MS_PER_HOUR > best->modified_ms / MS_PER_HOUR + 1)
        printf("Warning: %.*s-%d was written to later on broker %d than on broker %d, whose log would replace it. If "
               "that is left from an earlier topic of the name, remove it from its scan and from its disk.\n",
               TOPIC_PARTITION_ARGS(replica->name), replica->broker_id, best->broker_id);
}

static void print_doubts(const PlannedTopic *topic)
{
    FOR_EACH (replica, topic->namesakes)
        printf("Left out: %.*s-%d on broker %d, which belongs to an earlier topic of that name.\n",
               TOPIC_PARTITION_ARGS(replica->name), replica->broker_id);
    FOR_EACH (partition, topic->partitions)
        FOR_EACH (replica, partition->found)
            print_warnings(replica, &partition->found.items[0]);
}

static bool was_compacted(const PlannedTopic *topic)
{
    FOR_EACH (partition, topic->partitions)
        FOR_EACH (replica, partition->found)
            if (replica->was_compacted)
                return true;
    return false;
}

static void print_hold(const Plan *plan)
{
    g_autoptr(GString) names = g_string_new(NULL);
    printf("- Each topic's own settings. So that nothing is deleted meanwhile, each gets:\n   ");
    for (const Property *line = HOLD; line->name; line++) {
        printf(" %s=%s", line->name, line->value);
        g_string_append_printf(names, "%s%s", names->len > 0 ? "," : "", line->name);
    }
    printf("\n  Add a topic's own with kafka-configs.sh --alter --topic NAME --add-config, and then remove what is "
           "left of\n"
           "  these with --delete-config %s\n",
           names->str);
    FOR_EACH (topic, plan->topics)
        if (!topic_is_internal(topic->name) && was_compacted(topic))
            printf("  %s has been compacted, so it needs cleanup.policy=compact.\n", topic->name.data);
}

static void print_unknowns(const Plan *plan)
{
    printf("\nThe disks do not tell these, so set them again:\n");
    print_hold(plan);
    printf("- Dynamic broker settings, quotas and delegation tokens.\n"
           "- SCRAM credentials. If brokers use them with each other, add those before the start.\n"
           "- ACLs. With allow.everyone.if.no.acl.found=true, the cluster is open to all until they are back.\n"
           "- The offsets of consumers that kept them in ZooKeeper.\n"
           "- Deletions and reassignments that were under way.\n");
    FOR_EACH (scan, plan->scans)
        if (!scan->names_protocol) {
            printf(
                "- The protocol version. If it was not the newest, set inter.broker.protocol.version in each file.\n");
            break;
        }
}

void plan_print(const Plan *plan)
{
    printf("Cluster %s, from the scans of brokers", plan->cluster_id ?: "with no stored id");
    FOR_EACH (scan, plan->scans)
        printf("%s %d", scan == plan->scans.items ? "" : ",", scan->broker_id);
    printf(".\nLeader epochs will go on from %d, and producer ids from %" PRId64 ".\n\n", plan->leader_epoch,
           plan->first_producer_id);
    print_partitions(plan);
    FOR_EACH (topic, plan->topics)
        print_doubts(topic);
    print_unknowns(plan);
}
