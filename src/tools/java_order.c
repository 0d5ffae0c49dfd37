#include "tools/java_order.h"

#include "base/sort.h"
#include "protocol/topic.h"

enum { FIRST_CAPACITY = 16, FIRST_FITTED_CAPACITY = 4 };

uint32_t java_hash_of_text(const void *item)
{
    const Str *text = item;
    uint32_t hash = 0;
    for (size_t i = 0; i < text->size; i++)
        hash = 31 * hash + (uint8_t)text->data[i];
    return hash;
}

uint32_t java_hash_of_partition(const void *item)
{
    const TopicPartition *name = item;
    return 31 * (31 + (uint32_t)name->partition) + java_hash_of_text(&name->topic);
}

typedef struct {
    JavaHash *hash;
    size_t capacity;
} JavaMap;

static JavaMap map_for(size_t count, JavaHash *hash, bool is_fitted)
{
    JavaMap map = {hash, is_fitted ? FIRST_FITTED_CAPACITY : FIRST_CAPACITY};
    while (count > map.capacity / 4 * 3)
        map.capacity *= 2;
    return map;
}

static size_t bucket_of(const JavaMap *map, const void *item)
{
    uint32_t hash = map->hash(item);
    return (hash ^ (hash >> 16)) % map->capacity;
}

static int compare_buckets(gconstpointer a, gconstpointer b, gpointer map)
{
    return compare_numbers(bucket_of(map, a), bucket_of(map, b));
}

void java_sort(void *items, size_t count, size_t item_size, JavaHash *hash, bool is_fitted)
{
    JavaMap map = map_for(count, hash, is_fitted);
    g_qsort_with_data(items, (gint)count, item_size, compare_buckets, &map);
}

Properties *properties_in_java_order(const Properties *properties, size_t total)
{
    JavaMap map = map_for(total, java_hash_of_text, false);
    Properties *ordered = properties_new();
    for (size_t bucket = 0; bucket < map.capacity; bucket++) {
        FOR_EACH_PROPERTY (property, properties) {
            Str name = str_of(property->name);
            if (bucket_of(&map, &name) == bucket)
                properties_set(ordered, property->name, property->value);
        }
    }
    return ordered;
}
