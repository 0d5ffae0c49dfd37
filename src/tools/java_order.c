#include "tools/java_order.h"

#include <stdint.h>

enum { FIRST_CAPACITY = 16 };

static uint32_t spread_hash(const char *name)
{
    uint32_t hash = 0;
    for (; *name; name++)
        hash = 31 * hash + (uint8_t)*name;
    return hash ^ (hash >> 16);
}

Properties *properties_in_java_order(const Properties *properties, size_t total)
{
    size_t capacity = FIRST_CAPACITY;
    while (total > capacity / 4 * 3)
        capacity *= 2;
    Properties *ordered = properties_new();
    for (size_t bucket = 0; bucket < capacity; bucket++)
        FOR_EACH_PROPERTY (property, properties)
            if (spread_hash(property->name) % capacity == bucket)
                properties_set(ordered, property->name, property->value);
    return ordered;
}
