/* arena.h - memory that is freed all at once, when a request or a step is over.
 *
 * Ownership  A zeroed Arena is empty and holds nothing; arena_release() makes it so again.
 * Threads    One at a time.
 */
#pragma once

#include <glib.h>

#include "base/bytes.h"
#include "base/str.h"

typedef struct {
    struct ArenaBlock *blocks;
    struct ArenaCleanup *cleanups;
    uint8_t *next;
    size_t room;
} Arena;

/* Zeroed, aligned for any type, and never NULL. */
void *arena_alloc(Arena *arena, size_t size) G_GNUC_MALLOC;
/* The same, but not zeroed: for record data that is about to be overwritten. */
void *arena_alloc_raw(Arena *arena, size_t size) G_GNUC_MALLOC;
void *arena_alloc_array(Arena *arena, size_t count, size_t item_size) G_GNUC_MALLOC;

void *arena_copy(Arena *arena, const void *data, size_t size);
/* A NUL-terminated copy; NULL for the null string. */
char *arena_cstr(Arena *arena, Str str);
/* The result is NUL-terminated too. */
Str arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline Str arena_str(Arena *arena, Str str)
{
    return (Str){arena_cstr(arena, str), str.size};
}

/* The same for a C string. NULL gives the null string. */
static inline Str arena_text(Arena *arena, const char *text)
{
    return arena_str(arena, str_of(text));
}

static inline Bytes arena_bytes(Arena *arena, Bytes bytes)
{
    return (Bytes){arena_copy(arena, bytes.data, bytes.size), bytes.size};
}

/* Calls `cleanup(object)` when the arena is reset or released, latest first. This is how an arena holds a reference. */
void arena_defer(Arena *arena, GDestroyNotify cleanup, void *object);

/* The memory that it holds, used or not. */
size_t arena_size(const Arena *arena);

/* Frees what was allocated, but keeps one small block for the next use. */
void arena_reset(Arena *arena);
void arena_release(Arena *arena);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arena, arena_release)

#define ARENA_NEW(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
#define ARENA_NEW_ARRAY(arena, Type, count) ((Type *)arena_alloc_array(arena, count, sizeof(Type)))

/* A counted array. Zeroed, it is empty; only the protocol's nullable arrays set `is_null`. */
#define ARRAY_OF(Type) \
    struct {           \
        Type *items;   \
        size_t count;  \
        bool is_null;  \
    }

typedef ARRAY_OF(int32_t) Int32Array;
typedef ARRAY_OF(int64_t) Int64Array;
typedef ARRAY_OF(Str) StrArray;

/* Gives `*array` room for `capacity` zeroed items and a count of 0, ready for ARRAY_PUSH. */
#define ARENA_ARRAY_RESERVE(arena, array, capacity) \
    (*(array) = (typeof(*(array))){.items = arena_alloc_array(arena, capacity, sizeof *(array)->items)})

/* Makes `*array` hold `length` zeroed items. */
#define ARENA_ARRAY_INIT(arena, array, length)      \
    ({                                              \
        size_t length_ = (length);                  \
        ARENA_ARRAY_RESERVE(arena, array, length_); \
        (array)->count = length_;                   \
    })

/* Stores an item in room that was reserved, and returns its address. */
#define ARRAY_PUSH(array, ...)                                            \
    ({                                                                    \
        typeof((array)->items) pushed_ = &(array)->items[(array)->count]; \
        *pushed_ = (__VA_ARGS__);                                         \
        (array)->count++;                                                 \
        pushed_;                                                          \
    })

/* `item` points to each element of anything with `items` and `count` in turn. */
#define FOR_EACH(item, array) \
    for (typeof(*(array).items) *item = (array).items; item && item < (array).items + (array).count; item++)
