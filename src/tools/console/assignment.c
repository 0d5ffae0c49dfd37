#include "tools/console/assignment.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/logging.h"
#include "base/sort.h"
#include "protocol/topic.h"

typedef struct {
    rd_kafka_topic_t *handle;
    int32_t first, end; /* the partitions that are being read */
} Topic;

static void topic_free(gpointer pointer)
{
    Topic *topic = pointer;
    for (int32_t partition = topic->first; partition < topic->end; partition++)
        rd_kafka_consume_stop(topic->handle, partition);
    rd_kafka_topic_destroy(topic->handle);
    g_free(topic);
}

static Topic *find_or_add_topic(Assignment *assignment, const char *name, GError **error)
{
    Topic *topic = g_hash_table_lookup(assignment->topics, name);
    if (topic)
        return topic;
    rd_kafka_topic_t *handle = client_open_topic(assignment->client, name, error);
    if (!handle)
        return NULL;
    topic = g_new(Topic, 1);
    *topic = (Topic){handle, MAX(assignment->partition, 0), MAX(assignment->partition, 0)};
    g_hash_table_insert(assignment->topics, g_strdup(name), topic);
    return topic;
}

bool assignment_open(Assignment *assignment, Client *client, GError **error)
{
    assignment->client = client;
    assignment->records = rd_kafka_queue_new(client->handle);
    assignment->topics = g_hash_table_new_full(text_key_hash, g_str_equal, g_free, topic_free);
    return !assignment->topic_name || find_or_add_topic(assignment, assignment->topic_name, error);
}

void assignment_close(Assignment *assignment)
{
    g_clear_pointer(&assignment->topics, g_hash_table_unref);
    g_clear_pointer(&assignment->records, rd_kafka_queue_destroy);
    g_clear_pointer(&assignment->subscription, g_strfreev);
    g_clear_pointer(&assignment->pattern, g_regex_unref);
}

static bool is_wanted(const Assignment *assignment, const char *name)
{
    return !assignment->pattern || (!topic_is_internal(str_of(name)) &&
                                    g_regex_match(assignment->pattern, name, 0, NULL) != assignment->is_excluding);
}

static bool start_partitions(Assignment *assignment, const rd_kafka_metadata_topic_t *found, GError **error)
{
    Topic *topic = find_or_add_topic(assignment, found->topic, error);
    if (!topic)
        return false;
    bool is_new = assignment->look_count > 0 && assignment->start_offset == RD_KAFKA_OFFSET_END;
    int64_t offset = is_new ? RD_KAFKA_OFFSET_BEGINNING : assignment->start_offset;
    int32_t last = assignment->partition == ALL_PARTITIONS ? INT32_MAX : assignment->partition;
    for (; topic->end < found->partition_cnt && topic->end <= last; topic->end++)
        if (rd_kafka_consume_start_queue(topic->handle, topic->end, offset, assignment->records) != 0)
            return fail(
                error, ERROR_CONFIG,
                CAUSE("Cannot read %s-%d: %s", found->topic, topic->end, rd_kafka_err2str(rd_kafka_last_error())),
                NO_REMEDY);
    assignment->has_found_any |= topic->end > topic->first;
    return true;
}

/* Only a change is passed on, since it makes the whole group rebalance. */
static bool subscribe(Assignment *assignment, GStrvBuilder *found, GError **error)
{
    g_auto(GStrv) names = g_strv_builder_end(found);
    if (!names[0])
        return true;
    qsort(names, g_strv_length(names), sizeof *names, compare_texts);
    if (assignment->subscription &&
        g_strv_equal((const char *const *)names, (const char *const *)assignment->subscription))
        return true;
    g_strfreev(assignment->subscription);
    assignment->subscription = g_steal_pointer(&names);
    assignment->has_found_any = true;
    return membership_subscribe(assignment->membership, (const char *const *)assignment->subscription, error);
}

static bool start_topics(Assignment *assignment, ClusterView *view, GError **error)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const rd_kafka_metadata_topic_t *topic = view->topics; topic < view->topics + view->topic_cnt; topic++) {
        if (!is_wanted(assignment, topic->topic))
            continue;
        if (!client_check_topic(topic, error) ||
            (!assignment->membership && !start_partitions(assignment, topic, error)))
            return false;
        if (topic->partition_cnt > 0)
            g_strv_builder_add(names, topic->topic);
    }
    return !assignment->membership || subscribe(assignment, names, error);
}

static void tell_of_waiting(const Assignment *assignment)
{
    if (!assignment->topic_name)
        LOG_WARN("No topic matches yet. Waiting for one.");
    else if (assignment->partition == ALL_PARTITIONS)
        LOG_WARN("The topic %s does not exist yet. Waiting for it.", assignment->topic_name);
    else
        LOG_WARN("The partition %s-%d does not exist yet. Waiting for it.", assignment->topic_name,
                 assignment->partition);
}

bool assignment_refresh(Assignment *assignment, int64_t deadline_ms, GError **error)
{
    const Topic *named =
        assignment->topic_name ? g_hash_table_lookup(assignment->topics, assignment->topic_name) : NULL;
    g_autoptr(ClusterView) view = client_describe(assignment->client, named ? named->handle : NULL, deadline_ms);
    if (!view)
        return client_fail_unreachable(assignment->client, error);
    if (!start_topics(assignment, view, error))
        return false;
    if (assignment->look_count++ == 0 && !assignment->has_found_any)
        tell_of_waiting(assignment);
    return true;
}

rd_kafka_message_t *assignment_poll(Assignment *assignment, int timeout_ms)
{
    return assignment->membership ? membership_poll(assignment->membership, timeout_ms)
                                  : rd_kafka_consume_queue(assignment->records, timeout_ms);
}
