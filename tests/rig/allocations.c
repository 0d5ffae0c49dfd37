/* allocations.c - preloaded into a broker. Counts its calls to allocate, in the first 8 bytes of $ALLOCATIONS. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

static _Atomic int64_t *count;

__attribute__((constructor)) static void map_count(void)
{
    count = mmap(NULL, sizeof *count, PROT_READ | PROT_WRITE, MAP_SHARED, open(getenv("ALLOCATIONS") ?: "", O_RDWR), 0);
}

#define COUNTED(function)                                         \
    ({                                                            \
        static typeof(&(function)) real;                          \
        if (count)                                                \
            ++*count;                                             \
        real = real ?: (typeof(real))dlsym(RTLD_NEXT, #function); \
    })

void *malloc(size_t size)
{
    return COUNTED(malloc)(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return COUNTED(calloc)(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return COUNTED(realloc)(ptr, size);
}
