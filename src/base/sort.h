/* sort.h - what comparison functions are made of, and sorting without repeats. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* -1, 0 or 1. Unlike a subtraction, it cannot overflow. */
static inline int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* For an array of Str, or a GTree whose keys are `const Str *`. */
int compare_strs(const void *a, const void *b);
/* For an array of `char *`. */
int compare_texts(const void *a, const void *b);

/* Sorts in place and keeps one of each run of equal items. Returns how many are left. */
size_t sort_distinct(void *items, size_t count, size_t size, GCompareFunc compare);
