/* partition_file.h - the JSON files in which commands are given partitions, and the flags that list brokers.
 *
 * Ownership  What is read lives in the arena.
 */
#pragma once

#include "protocol/topic.h"
#include "tools/user_file.h"

typedef struct {
    TopicPartition name;
    json_t *fields;
} ListedPartition;

typedef struct {
    const JsonFile *source;
    ARRAY_OF(ListedPartition) partitions; /* in the file's order */
} PartitionFile;

/* Reads {"version": 1, "partitions": [{"topic": "orders", "partition": 0}, ...]}, where the version may be left out.
 * No partition may be listed twice. */
bool partition_file_read(Arena *arena, const char *path, PartitionFile *file, GError **error);

/* The list under `key` in a file of version 1. NULL on error. */
json_t *json_file_list(const JsonFile *file, const char *key, GError **error);
/* The "topic" of an entry of `list`, which must be an object. Blanks around the name are dropped. */
bool json_file_topic(Arena *arena, const JsonFile *file, json_t *list, json_t *entry, Str *topic, GError **error);

/* "0, 1,2", as given to the flag. */
bool broker_list_parse(Arena *arena, const char *flag, const char *text, Int32Array *ids, GError **error);
