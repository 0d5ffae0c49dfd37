#include "tools/partition_file.h"

#include "base/error.h"

json_t *json_file_list(const JsonFile *file, const char *key, GError **error)
{
    json_t *version = json_object_get(file->root, "version");
    json_t *list = json_object_get(file->root, key);
    if (version && json_integer_value(version) != 1)
        json_file_refuse(file, file->root, error, CAUSE("the version is not 1"), NO_REMEDY);
    else if (!json_is_array(list))
        json_file_refuse(file, file->root, error, CAUSE("there is no list named \"%s\"", key), NO_REMEDY);
    else
        return list;
    return NULL;
}

bool json_file_topic(Arena *arena, const JsonFile *file, json_t *list, json_t *entry, Str *topic, GError **error)
{
    if (!json_is_object(entry))
        return json_file_refuse(file, list, error, CAUSE("an entry of the list is not an object"),
                                REMEDY("Each must start like {\"topic\": \"orders\"."));
    const char *name = json_string_value(json_object_get(entry, "topic"));
    if (!name)
        return json_file_refuse(file, entry, error, CAUSE("\"topic\" is missing, or is not text"), NO_REMEDY);
    *topic = str_of(g_strstrip(arena_cstr(arena, str_of(name))));
    g_autofree char *shown = g_strescape(name, NULL);
    return topic_name_is_legal(*topic) ||
           json_file_refuse(file, entry, error, CAUSE("\"%.300s\" cannot be the name of a topic", shown), NO_REMEDY);
}

static bool read_index(const JsonFile *file, json_t *entry, int32_t *index, GError **error)
{
    json_t *number = json_object_get(entry, "partition");
    *index = (int32_t)json_integer_value(number);
    return (json_is_integer(number) && *index >= 0 && *index == json_integer_value(number)) ||
           json_file_refuse(file, entry, error, CAUSE("\"partition\" is missing, or is not a partition's number"),
                            REMEDY("Write it without quotes, counting from 0."));
}

bool partition_file_read(Arena *arena, const char *path, PartitionFile *file, GError **error)
{
    file->source = json_file_read(arena, path, error);
    json_t *list = file->source ? json_file_list(file->source, "partitions", error) : NULL;
    if (!list)
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(topic_partition_key_hash, topic_partition_key_equal);
    ARENA_ARRAY_RESERVE(arena, &file->partitions, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++) {
        ListedPartition *listed = ARRAY_PUSH(&file->partitions, (ListedPartition){.fields = json_array_get(list, i)});
        if (!json_file_topic(arena, file->source, list, listed->fields, &listed->name.topic, error) ||
            !read_index(file->source, listed->fields, &listed->name.partition, error))
            return false;
        if (!g_hash_table_add(seen, &listed->name))
            return json_file_refuse(file->source, listed->fields, error,
                                    CAUSE("%.*s-%d is a duplicate", TOPIC_PARTITION_ARGS(listed->name)),
                                    REMEDY("List each partition once."));
    }
    return true;
}

bool broker_list_parse(Arena *arena, const char *flag, const char *text, Int32Array *ids, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    ARENA_ARRAY_RESERVE(arena, ids, g_strv_length(words));
    for (char **word = words; *word; word++) {
        gint64 id;
        if (!*g_strstrip(*word))
            continue;
        if (!g_ascii_string_to_signed(*word, 10, 0, INT32_MAX, &id, NULL))
            return fail(error, ERROR_CONFIG, CAUSE("--%s has \"%s\", which is not a broker's id", flag, *word),
                        REMEDY("Give ids, such as 0,1,2."));
        ARRAY_PUSH(ids, (int32_t)id);
    }
    return true;
}
