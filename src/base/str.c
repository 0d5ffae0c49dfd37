#include "base/str.h"

#include <xxhash.h>

Str str_copy(Str str)
{
    return (Str){str.data ? memcpy(g_malloc(MAX(str.size, 1)), str.data, str.size) : NULL, str.size};
}

void str_free(Str *owned)
{
    g_free((char *)owned->data);
    *owned = (Str){0};
}

static uint64_t hash_seed;

void hashes_randomize(void)
{
    hash_seed = (uint64_t)g_random_int() << 32 | g_random_int();
}

guint str_hash(Str str)
{
    return (guint)XXH3_64bits_withSeed(str.data, str.size, hash_seed);
}

guint text_key_hash(gconstpointer key)
{
    return str_hash(str_of(key));
}

guint int64_key_hash(gconstpointer key)
{
    return str_hash((Str){key, sizeof(int64_t)});
}

guint str_key_hash(gconstpointer key)
{
    return str_hash(*(const Str *)key);
}

gboolean str_key_equal(gconstpointer a, gconstpointer b)
{
    return str_equal(*(const Str *)a, *(const Str *)b);
}
