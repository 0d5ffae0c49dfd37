/* java_order.h - the order in which Kafka's commands print what they keep in a HashMap. */
#pragma once

#include <stdint.h>

#include "base/properties.h"

/* A copy in the order of a map that holds these ASCII names among `total` entries. */
Properties *properties_in_java_order(const Properties *properties, size_t total);

/* hashCode() of an item that starts with a Str in ASCII, or with a TopicPartition. */
typedef uint32_t JavaHash(const void *item);
JavaHash java_hash_of_text, java_hash_of_partition;

/* Puts an array into the order of a map that holds just its items. Those that share a bucket keep their order. */
#define JAVA_SORT(array, hash) java_sort((array).items, (array).count, sizeof *(array).items, hash, false)
/* The same for a map that was made with room for just that many. */
#define JAVA_SORT_FITTED(array, hash) java_sort((array).items, (array).count, sizeof *(array).items, hash, true)
void java_sort(void *items, size_t count, size_t item_size, JavaHash *hash, bool is_fitted);
