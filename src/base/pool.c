#include "base/pool.h"

#include <malloc.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/lock.h"

/* Blocks of 2 KiB to 16 MiB are kept, within a limit for each class and one for all. */
enum { CLASS_COUNT = 14 };
#define LARGEST_BLOCK (POOL_SMALLEST_BLOCK << (CLASS_COUNT - 1))
#define CLASS_KEEPS (16 * MIB)
#define POOL_KEEPS (32 * MIB)
#define SMALLEST_RETURNED_BLOCK (32 * KIB)

typedef struct FreeBlock {
    struct FreeBlock *next;
} FreeBlock;

typedef struct {
    FreeBlock *free;
    size_t count;
    size_t unneeded; /* the lowest count since the last trim */
} SizeClass;

static Mutex lock = {PTHREAD_MUTEX_INITIALIZER, LOCK_POOL};
static SizeClass classes[CLASS_COUNT];
static size_t kept_bytes;

size_t pool_block_size(size_t size)
{
    if (size > LARGEST_BLOCK)
        return size;
    return size <= POOL_SMALLEST_BLOCK ? POOL_SMALLEST_BLOCK : (size_t)1 << g_bit_storage(size - 1);
}

static SizeClass *class_of(size_t block_size)
{
    return &classes[__builtin_ctzl(block_size / POOL_SMALLEST_BLOCK)];
}

static FreeBlock *pop(SizeClass *size_class)
{
    LOCK_SCOPE(&lock);
    FreeBlock *block = size_class->free;
    if (block) {
        size_class->free = block->next;
        size_class->count--;
        kept_bytes -= POOL_SMALLEST_BLOCK << (size_class - classes);
        size_class->unneeded = MIN(size_class->unneeded, size_class->count);
    }
    return block;
}

MutableBytes pool_take(size_t size)
{
    size = pool_block_size(size);
    void *block = size <= LARGEST_BLOCK ? pop(class_of(size)) : NULL;
    if (!block)
        return (MutableBytes){g_malloc(size), size};
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    return (MutableBytes){block, size};
}

static bool push(FreeBlock *block, size_t size)
{
    LOCK_SCOPE(&lock);
    SizeClass *size_class = class_of(size);
    if ((size_class->count + 1) * size > CLASS_KEEPS || kept_bytes + size > POOL_KEEPS)
        return false;
    ASAN_UNPOISON_MEMORY_REGION(block, sizeof *block);
    ASAN_POISON_MEMORY_REGION(block + 1, size - sizeof *block);
    block->next = size_class->free;
    size_class->free = block;
    size_class->count++;
    kept_bytes += size;
    return true;
}

/* malloc would hold on to the pages, and a flood of one size after another would add up. */
static void give_pages_back(MutableBytes block)
{
    size_t page = (size_t)getpagesize(), skipped = -(uintptr_t)block.data % page;
    if (block.size >= SMALLEST_RETURNED_BLOCK && block.size >= skipped + page)
        madvise(block.data + skipped, (block.size - skipped) / page * page, MADV_DONTNEED);
}

void pool_give(MutableBytes block)
{
    if (!block.data || (block.size <= LARGEST_BLOCK && push((FreeBlock *)block.data, block.size)))
        return;
    give_pages_back(block);
    g_free(block.data);
}

void pool_trim(void)
{
    bool freed = false;
    for (SizeClass *size_class = classes; size_class < classes + CLASS_COUNT; size_class++) {
        mutex_lock(&lock);
        size_t unneeded = size_class->unneeded;
        size_class->unneeded = size_class->count;
        mutex_unlock(&lock);
        freed |= unneeded > 0;
        while (unneeded--)
            g_free(pop(size_class));
    }
    if (freed)
        malloc_trim(0);
}
