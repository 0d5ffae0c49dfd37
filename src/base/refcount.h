/* refcount.h - an atomic reference count. GLib's is hidden from ThreadSanitizer, inside the library. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_int count;
} RefCount;

static inline void refcount_init(RefCount *refs)
{
    atomic_init(&refs->count, 1);
}

static inline void refcount_take(RefCount *refs)
{
    atomic_fetch_add_explicit(&refs->count, 1, memory_order_relaxed);
}

/* True when the last reference went, and the caller must free the object. */
static inline bool refcount_drop(RefCount *refs)
{
    return atomic_fetch_sub_explicit(&refs->count, 1, memory_order_acq_rel) == 1;
}
