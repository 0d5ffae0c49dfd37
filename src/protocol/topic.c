#include "protocol/topic.h"

#include "base/sort.h"

bool topic_name_is_legal(Str name)
{
    if (name.size == 0 || name.size > MAX_TOPIC_NAME_LENGTH || str_equal(name, STR(".")) || str_equal(name, STR("..")))
        return false;
    for (const char *c = name.data; c < name.data + name.size; c++)
        if (!g_ascii_isalnum(*c) && *c != '.' && *c != '_' && *c != '-')
            return false;
    return true;
}

bool topic_is_internal(Str name)
{
    return str_equal(name, STR(OFFSETS_TOPIC)) || str_equal(name, STR(TRANSACTION_STATE_TOPIC));
}

guint topic_partition_key_hash(gconstpointer key)
{
    const TopicPartition *name = key;
    return str_hash(name->topic) + (guint)name->partition;
}

gboolean topic_partition_key_equal(gconstpointer a, gconstpointer b)
{
    const TopicPartition *one = a;
    const TopicPartition *other = b;
    return one->partition == other->partition && str_equal(one->topic, other->topic);
}

int topic_partition_compare(const void *a, const void *b)
{
    const TopicPartition *first = a;
    const TopicPartition *second = b;
    return str_compare(first->topic, second->topic) ?: compare_numbers(first->partition, second->partition);
}

void topic_partitions_normalize(TopicPartitionArray *list)
{
    list->count = sort_distinct(list->items, list->count, sizeof *list->items, topic_partition_compare);
}
