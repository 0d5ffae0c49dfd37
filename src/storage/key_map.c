#include "storage/key_map.h"

#include <sys/mman.h>
#include <xxhash.h>

/* The table grows fourfold, so the last one and the one before it take five parts of the memory. */
enum { GROWTH_BITS = 2, MEMORY_PARTS = 5, FEWEST_SLOTS = 2, FIRST_SLOTS = 4096 };
/* High, since the fresh pages of a larger table cost more than longer probes do. */
#define SHARE_BEFORE_GROWTH 0.75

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

static Slot *home_of(const KeyMap *map, uint64_t hash)
{
    return map->slots + (size_t)((unsigned __int128)hash * map->slot_count >> 64);
}

/* The slot with this hash, or else the free one where it belongs. */
static Slot *find(const KeyMap *map, Slot wanted)
{
    Slot *slot = home_of(map, wanted.hash);
    while (slot->offset && (slot->hash != wanted.hash || slot->more_hash != wanted.more_hash))
        slot = slot + 1 < map->slots + map->slot_count ? slot + 1 : map->slots;
    return slot;
}

KeyHash key_map_hash(const KeyMap *map, Bytes key)
{
    XXH128_hash_t hash = XXH3_128bits_withSecret(key.data, key.size, map->secret, sizeof map->secret);
    __builtin_prefetch(home_of(map, hash.high64));
    return (KeyHash){hash.high64, (uint32_t)hash.low64};
}

static void free_slots(Slot *slots, size_t count)
{
    if (slots)
        munmap(slots, count * sizeof *slots);
}

/* Straight from the kernel, since malloc() would hold on to the memory after the cleaning. */
static bool grow(KeyMap *map)
{
    if (map->growths_left == 0)
        return false;
    size_t count = map->max_slot_count >> GROWTH_BITS * (map->growths_left - 1), old_count = map->slot_count;
    Slot *slots = mmap(NULL, count * sizeof *slots, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slots == MAP_FAILED)
        return false;
    madvise(slots, count * sizeof *slots, MADV_HUGEPAGE); /* only a hint: lookups jump all over the table */

    Slot *old = map->slots;
    map->slots = slots;
    map->slot_count = count;
    double share = --map->growths_left ? MIN(map->load_factor, SHARE_BEFORE_GROWTH) : map->load_factor;
    map->max_count = CLAMP((size_t)(share * (double)count), 1, count - 1);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].offset)
            *find(map, old[i]) = old[i];
    free_slots(old, old_count);
    return true;
}

KeyMap *key_map_new(size_t max_bytes, double load_factor)
{
    KeyMap *map = g_new(KeyMap, 1);
    *map = (KeyMap){
        .max_slot_count = MAX(max_bytes / MEMORY_PARTS * (MEMORY_PARTS - 1) / sizeof(Slot), FEWEST_SLOTS),
        .growths_left = 1,
        .load_factor = load_factor,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(map->secret); i++)
        map->secret[i] = g_random_int();
    while (map->max_slot_count >> GROWTH_BITS * map->growths_left >= FIRST_SLOTS)
        map->growths_left++;
    if (!grow(map))
        g_clear_pointer(&map, g_free);
    return map;
}

void key_map_free(KeyMap *map)
{
    free_slots(map->slots, map->slot_count);
    g_free(map);
}

bool key_map_put(KeyMap *map, KeyHash key, int64_t offset)
{
    if (map->count == 0)
        map->offset_before_first = offset - 1;
    if (offset - map->offset_before_first > UINT32_MAX)
        return false;
    Slot entry = {key.high, key.low, (uint32_t)(offset - map->offset_before_first)};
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

int64_t key_map_get(const KeyMap *map, KeyHash key)
{
    uint32_t offset = find(map, (Slot){key.high, key.low})->offset;
    return offset ? map->offset_before_first + offset : -1;
}

size_t key_map_count(const KeyMap *map)
{
    return map->count;
}
