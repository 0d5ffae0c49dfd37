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

char *str_printable(Str str, size_t max_bytes)
{
    g_autofree char *valid = g_utf8_make_valid(str.data ?: "", (gssize)MIN(str.size, max_bytes));
    GString *text = g_string_new(NULL);
    for (const char *next = valid; *next; next = g_utf8_next_char(next))
        g_string_append_unichar(text, g_unichar_iscntrl(g_utf8_get_char(next)) ? 0xFFFD : g_utf8_get_char(next));
    return g_string_free(text, false);
}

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
