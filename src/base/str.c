#include "base/str.h"

#include <xxhash.h>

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
