/* random.h - the only source of chance in a simulated history, so that its seed decides everything. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

void random_seed(uint32_t seed);

/* Both ends are included. */
int32_t random_between(int32_t low, int32_t high);

static inline bool random_chance(int32_t percent)
{
    return random_between(1, 100) <= percent;
}

#define RANDOM_ITEM(array) ((array)[random_between(0, G_N_ELEMENTS(array) - 1)])
