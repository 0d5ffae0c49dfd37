#include "tests/sim/random.h"

static GRand *generator;

void random_seed(uint32_t seed)
{
    g_clear_pointer(&generator, g_rand_free);
    generator = g_rand_new_with_seed(seed);
}

int32_t random_between(int32_t low, int32_t high)
{
    return g_rand_int_range(generator, low, high + 1);
}
