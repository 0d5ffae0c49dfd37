/* nearest_name.h - finds the name that someone probably meant, for "did you mean".
 *
 *     NearestName nearest = {.typed = word};
 *     for (each known name)
 *         nearest_name_consider(&nearest, name);
 *     if (nearest.best) ...
 */
#pragma once

#include <stddef.h>

typedef struct {
    const char *typed;
    const char *best; /* borrowed from a candidate; NULL while none is close enough */
    size_t distance;
} NearestName;

/* Letter case, and the difference between '.', '_' and '-', count for nothing. The first of equals wins. */
void nearest_name_consider(NearestName *nearest, const char *candidate);
