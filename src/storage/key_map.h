/* key_map.h - the last offset of each key in a stretch of a log, in bounded memory.
 *
 * A key stands for itself by 96 bits of a hash with a random secret. With ten million keys, the chance that two of
 * them meet in one cleaning is below one in 10^15.
 *
 * Threads  One at a time.
 */
#pragma once

#include <glib.h>

#include "base/bytes.h"

typedef struct KeyMap KeyMap;

/* Starts small. Even while it grows it takes no more than `max_bytes`, though it always has room for a key.
 * NULL if there is no memory. */
KeyMap *key_map_new(size_t max_bytes, double load_factor);
void key_map_free(KeyMap *map);

typedef struct {
    uint64_t high;
    uint32_t low;
} KeyHash;

/* Also starts to fetch that part of the map from memory. */
KeyHash key_map_hash(const KeyMap *map, Bytes key);

/* Offsets rise. False if the key is new and the map is full, or the offset is too far above the first. */
bool key_map_put(KeyMap *map, KeyHash key, int64_t offset);

/* -1 for a key that was never put. */
int64_t key_map_get(const KeyMap *map, KeyHash key);

size_t key_map_count(const KeyMap *map);
