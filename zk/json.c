#include "zk/json.h"

#include <stdlib.h>

#include "base/invariant.h"

json_t *znode_parse(Str data, GError **error)
{
    if (data.size == 0) {
        MALFORMED(error, "it is empty");
        return NULL;
    }
    json_error_t problem;
    g_autoptr(json_t) root = json_loadb(data.data, data.size, 0, &problem);
    if (json_is_object(root))
        return g_steal_pointer(&root);
    MALFORMED(error, "it is not a JSON object%s%s", root ? "" : ": ", root ? "" : problem.text);
    return NULL;
}

Str znode_format(Arena *arena, json_t *root)
{
    char *text = json_dumps(root, JSON_COMPACT);
    INVARIANT(text);
    json_decref(root);
    arena_defer(arena, free, text);
    return str_of(text);
}

bool znode_to_int32(const json_t *value, int32_t *number)
{
    json_int_t wide = json_integer_value(value);
    *number = (int32_t)wide;
    return json_is_integer(value) && wide == *number;
}

bool znode_int32(const json_t *object, const char *key, int32_t *number, GError **error)
{
    return znode_to_int32(json_object_get(object, key), number) ||
           MALFORMED(error, "\"%s\" is missing or is not a 32-bit integer", key);
}

bool znode_string(const json_t *object, const char *key, const char **text, GError **error)
{
    *text = json_string_value(json_object_get(object, key));
    return *text || MALFORMED(error, "\"%s\" is missing or is not a string", key);
}

json_t *znode_optional(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

json_t *znode_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}
