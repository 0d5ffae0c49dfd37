#include "base/sort.h"

#include <stdlib.h>

#include "base/str.h"

int compare_strs(const void *a, const void *b)
{
    return str_compare(*(const Str *)a, *(const Str *)b);
}

int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

size_t sort_distinct(void *items, size_t count, size_t size, GCompareFunc compare)
{
    if (count == 0)
        return 0;
    qsort(items, count, size, compare);
    char *first = items, *last_kept = first;
    for (char *item = first + size; item < first + count * size; item += size)
        if (compare(last_kept, item) != 0)
            memmove(last_kept += size, item, size);
    return (last_kept - first) / size + 1;
}
