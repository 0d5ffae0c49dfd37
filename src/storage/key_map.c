#include "storage/key_map.h"

#include <xxhash.h>

/* The table grows fourfold, so the last one and the one before it take five parts of the memory. */
enum { GROWTH_BITS = 2, MEMORY_PARTS = 5, FEWEST_SLOTS = 2, FIRST_SLOTS = 4096 };

typedef struct {
    uint64_t hash;
    uint32_t more_hash;
    uint32_t offset; /* counts from 1; 0 in a free slot */
} Slot;

struct KeyMap {
    Slot *slots;
    size_t slot_count, max_slot_count;
    int growths_left;
    size_t count, max_count;
    double load_factor;
    int64_t offset_before_first;
    uint32_t secret[XXH3_SECRET_SIZE_MIN / sizeof(uint32_t)];
};

/* The slot with this hash, or else the free one where it belongs. */
static Slot *find(const KeyMap *map, Slot wanted)
{
    Slot *slot = map->slots + (size_t)((unsigned __int128)wanted.hash * map->slot_count >> 64);
    while (slot->offset && (slot->hash != wanted.hash || slot->more_hash != wanted.more_hash))
        slot = slot + 1 < map->slots + map->slot_count ? slot + 1 : map->slots;
    return slot;
}

static Slot slot_for(const KeyMap *map, Bytes key)
{
    XXH128_hash_t hash = XXH3_128bits_withSecret(key.data, key.size, map->secret, sizeof map->secret);
    return (Slot){hash.high64, (uint32_t)hash.low64};
}

static void use_slots(KeyMap *map, Slot *slots)
{
    g_autofree Slot *old = map->slots;
    size_t old_count = map->slot_count;
    map->slots = slots;
    map->slot_count = map->max_slot_count >> GROWTH_BITS * map->growths_left;
    double share = map->growths_left ? MIN(map->load_factor, 0.5) : map->load_factor;
    map->max_count = CLAMP((size_t)(share * (double)map->slot_count), 1, map->slot_count - 1);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].offset)
            *find(map, old[i]) = old[i];
}

static bool grow(KeyMap *map)
{
    Slot *slots =
        map->growths_left ? g_try_new0(Slot, map->max_slot_count >> GROWTH_BITS * (map->growths_left - 1)) : NULL;
    if (!slots)
        return false;
    map->growths_left--;
    use_slots(map, slots);
    return true;
}

KeyMap *key_map_new(size_t max_bytes, double load_factor)
{
    KeyMap *map = g_new(KeyMap, 1);
    *map = (KeyMap){
        .max_slot_count = MAX(max_bytes / MEMORY_PARTS * (MEMORY_PARTS - 1) / sizeof(Slot), FEWEST_SLOTS),
        .load_factor = load_factor,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(map->secret); i++)
        map->secret[i] = g_random_int();
    while (map->max_slot_count >> GROWTH_BITS * (map->growths_left + 1) >= FIRST_SLOTS)
        map->growths_left++;
    use_slots(map, g_new0(Slot, map->max_slot_count >> GROWTH_BITS * map->growths_left));
    return map;
}

void key_map_free(KeyMap *map)
{
    g_free(map->slots);
    g_free(map);
}

bool key_map_put(KeyMap *map, Bytes key, int64_t offset)
{
    if (map->count == 0)
        map->offset_before_first = offset - 1;
    if (offset - map->offset_before_first > UINT32_MAX)
        return false;
    Slot entry = slot_for(map, key);
    entry.offset = (uint32_t)(offset - map->offset_before_first);
    Slot *slot = find(map, entry);
    if (!slot->offset) {
        if (map->count >= map->max_count) {
            if (!grow(map))
                return false;
            slot = find(map, entry);
        }
        map->count++;
    }
    *slot = entry;
    return true;
}

int64_t key_map_get(const KeyMap *map, Bytes key)
{
    uint32_t offset = find(map, slot_for(map, key))->offset;
    return offset ? map->offset_before_first + offset : -1;
}

size_t key_map_count(const KeyMap *map)
{
    return map->count;
}
