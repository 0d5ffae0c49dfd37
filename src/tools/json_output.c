#include "tools/json_output.h"

json_t *json_of_text(Str text)
{
    if (!text.data)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text.data, (gssize)text.size);
    return json_string(valid);
}

json_t *json_of_count(int64_t number)
{
    return number < 0 ? json_null() : json_integer(number);
}

json_t *json_of_ids(Int32Array ids)
{
    json_t *array = json_array();
    FOR_EACH (id, ids)
        json_array_append_new(array, json_integer(*id));
    return array;
}

void json_print(json_t *document)
{
    json_dumpf(document, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(document);
}
