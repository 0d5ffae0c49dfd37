#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdio.h>

#include "base/invariant.h"
#include "base/pool.h"

#define ALIGNMENT alignof(max_align_t)
#define LARGEST_SHARED_BLOCK (64 * KIB)

/* AddressSanitizer sees an overrun only if something unaddressable lies between allocations. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define GAP ALIGNMENT
#else
#define GAP 0
#endif

typedef struct ArenaBlock {
    alignas(ALIGNMENT) struct ArenaBlock *previous;
    size_t size;
} ArenaBlock;

typedef struct ArenaCleanup {
    struct ArenaCleanup *previous;
    GDestroyNotify run;
    void *object;
} ArenaCleanup;

static void start_on(Arena *arena, ArenaBlock *block)
{
    arena->blocks = block;
    arena->next = (uint8_t *)(block + 1);
    arena->room = block->size - sizeof *block;
    ASAN_POISON_MEMORY_REGION(arena->next, arena->room);
}

static void add_block(Arena *arena, size_t needed)
{
    size_t doubled = arena->blocks ? MIN(2 * arena->blocks->size, LARGEST_SHARED_BLOCK) : 0;
    MutableBytes memory = pool_take(MAX(sizeof(ArenaBlock) + needed, doubled));
    ArenaBlock *block = (ArenaBlock *)memory.data;
    *block = (ArenaBlock){arena->blocks, memory.size};
    start_on(arena, block);
}

void *arena_alloc_raw(Arena *arena, size_t size)
{
    INVARIANT(size < SIZE_MAX / 2);
    size_t taken = (size + GAP + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
    if (taken > arena->room || !arena->blocks)
        add_block(arena, taken);
    void *memory = arena->next;
    arena->next += taken;
    arena->room -= taken;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *arena_alloc(Arena *arena, size_t size)
{
    return memset(arena_alloc_raw(arena, size), 0, size);
}

void *arena_alloc_array(Arena *arena, size_t count, size_t item_size)
{
    size_t size;
    bool overflows = __builtin_mul_overflow(count, item_size, &size);
    INVARIANT(!overflows);
    return arena_alloc(arena, size);
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc_raw(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_cstr(Arena *arena, Str str)
{
    return str.data ? memcpy(arena_alloc(arena, str.size + 1), str.data, str.size) : NULL;
}

Str arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_text(arena, text);
}

void arena_defer(Arena *arena, GDestroyNotify cleanup, void *object)
{
    ArenaCleanup *entry = arena_alloc_raw(arena, sizeof *entry);
    *entry = (ArenaCleanup){arena->cleanups, cleanup, object};
    arena->cleanups = entry;
}

size_t arena_size(const Arena *arena)
{
    size_t size = 0;
    for (const ArenaBlock *block = arena->blocks; block; block = block->previous)
        size += block->size;
    return size;
}

static void give_back(ArenaBlock *block)
{
    pool_give((MutableBytes){(uint8_t *)block, block->size});
}

void arena_reset(Arena *arena)
{
    for (ArenaCleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->previous)
        cleanup->run(cleanup->object);

    ArenaBlock *block = arena->blocks;
    while (block && (block->previous || block->size > POOL_SMALLEST_BLOCK)) {
        ArenaBlock *previous = block->previous;
        give_back(block);
        block = previous;
    }
    *arena = (Arena){0};
    if (block)
        start_on(arena, block);
}

void arena_release(Arena *arena)
{
    arena_reset(arena);
    if (arena->blocks)
        give_back(arena->blocks);
    *arena = (Arena){0};
}
