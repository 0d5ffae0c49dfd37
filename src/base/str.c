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

guint str_hash(Str str)
{
    return (guint)XXH3_64bits(str.data, str.size);
}

guint str_key_hash(gconstpointer key)
{
    return str_hash(*(const Str *)key);
}

gboolean str_key_equal(gconstpointer a, gconstpointer b)
{
    return str_equal(*(const Str *)a, *(const Str *)b);
}
