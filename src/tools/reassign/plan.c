#include <stdlib.h>

#include "base/sort.h"
#include "tools/json_output.h"
#include "tools/partition_file.h"
#include "tools/reassign/reassign.h"

#define ANY_DIRECTORY "any"

static bool read_replicas(const JsonFile *file, json_t *entry, ReplicaList *replicas, GError **error)
{
    json_t *list = json_object_get(entry, "replicas");
    if (json_array_size(list) == 0)
        return json_file_refuse(file, entry, error, CAUSE("\"replicas\" is missing, empty, or not a list"),
                                REMEDY("Give the brokers' ids, such as [0, 1]."));
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_int_t id = json_integer_value(json_array_get(list, i));
        if (!json_is_integer(json_array_get(list, i)) || id < 0 || id > INT32_MAX)
            return json_file_refuse(file, list, error, CAUSE("a replica is not a broker's id"),
                                    REMEDY("Write each without quotes."));
        if (replica_list_contains(replicas, (int32_t)id))
            return json_file_refuse(file, list, error, CAUSE("the replicas have a duplicate of broker %d", (int32_t)id),
                                    NO_REMEDY);
        if (!replica_list_add(replicas, (int32_t)id))
            return json_file_refuse(file, list, error, CAUSE("there are more than %d replicas", MAX_REPLICAS),
                                    NO_REMEDY);
    }
    return true;
}

static bool read_moves(Arena *arena, const JsonFile *file, json_t *entry, const Target *target, Moves *moves,
                       GError **error)
{
    json_t *list = json_object_get(entry, "log_dirs");
    if (list && json_array_size(list) != (size_t)target->replicas.count)
        return json_file_refuse(file, entry, error, CAUSE("\"log_dirs\" is not a list with an entry for each replica"),
                                REMEDY("Write \"" ANY_DIRECTORY "\" where it does not matter."));
    for (size_t i = 0; i < json_array_size(list); i++) {
        char *path = g_strstrip(arena_cstr(arena, str_of(json_string_value(json_array_get(list, i)) ?: "")));
        if (*path == '/')
            ARRAY_PUSH(moves, (Move){target->name, target->replicas.items[i], str_of(path)});
        else if (g_ascii_strcasecmp(path, ANY_DIRECTORY) != 0)
            return json_file_refuse(file, list, error,
                                    CAUSE("a log directory is neither an absolute path nor \"" ANY_DIRECTORY "\""),
                                    NO_REMEDY);
    }
    return true;
}

static int compare_moves(const void *a, const void *b)
{
    const Move *one = a, *other = b;
    return compare_numbers(one->broker_id, other->broker_id) ?: topic_partition_compare(&one->name, &other->name);
}

bool plan_read(Arena *arena, const char *path, Plan *plan, GError **error)
{
    PartitionFile file;
    if (!partition_file_read(arena, path, &file, error))
        return false;
    size_t directory_count = 0;
    FOR_EACH (listed, file.partitions)
        directory_count += json_array_size(json_object_get(listed->fields, "log_dirs"));
    ARENA_ARRAY_RESERVE(arena, &plan->moves, directory_count);
    ARENA_ARRAY_RESERVE(arena, &plan->targets, file.partitions.count);
    ARENA_ARRAY_RESERVE(arena, &plan->topics, file.partitions.count);

    g_autoptr(GHashTable) topics = g_hash_table_new(str_key_hash, str_key_equal);
    FOR_EACH (listed, file.partitions) {
        Target *target = ARRAY_PUSH(&plan->targets, (Target){listed->name});
        if (!read_replicas(file.source, listed->fields, &target->replicas, error) ||
            !read_moves(arena, file.source, listed->fields, target, &plan->moves, error))
            return false;
        if (g_hash_table_add(topics, &listed->name.topic))
            ARRAY_PUSH(&plan->topics, listed->name.topic);
    }
    qsort(plan->targets.items, plan->targets.count, sizeof(Target), topic_partition_compare);
    qsort(plan->moves.items, plan->moves.count, sizeof(Move), compare_moves);
    return true;
}

bool topics_to_move_read(Arena *arena, const char *path, StrArray *topics, GError **error)
{
    const JsonFile *file = json_file_read(arena, path, error);
    json_t *list = file ? json_file_list(file, "topics", error) : NULL;
    if (!list)
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(str_key_hash, str_key_equal);
    ARENA_ARRAY_RESERVE(arena, topics, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++) {
        Str *topic = ARRAY_PUSH(topics, (Str){0});
        if (!json_file_topic(arena, file, list, json_array_get(list, i), topic, error))
            return false;
        if (!g_hash_table_add(seen, topic))
            return json_file_refuse(file, json_array_get(list, i), error,
                                    CAUSE("%.*s is a duplicate", STR_ARGS(*topic)), REMEDY("List each topic once."));
    }
    return true;
}

void targets_print_json(Targets targets)
{
    json_t *list = json_array();
    FOR_EACH (target, targets) {
        json_t *directories = json_array();
        for (int32_t i = 0; i < target->replicas.count; i++)
            json_array_append_new(directories, json_string(ANY_DIRECTORY));
        Int32Array ids = {target->replicas.items, (size_t)target->replicas.count};
        json_array_append_new(list,
                              json_pack("{so si so so}", "topic", json_of_text(target->name.topic), "partition",
                                        target->name.partition, "replicas", json_of_ids(ids), "log_dirs", directories));
    }
    json_auto_t *document = json_pack("{si so}", "version", 1, "partitions", list);
    json_dumpf(document, stdout, JSON_COMPACT);
    putchar('\n');
}

void targets_print_names(const char *start, const char *middle, Targets targets)
{
    printf("%s%s %s ", start, plural(targets.count), middle);
    FOR_EACH (target, targets)
        printf("%s%.*s-%d", target == targets.items ? "" : ",", TOPIC_PARTITION_ARGS(target->name));
    putchar('\n');
}
