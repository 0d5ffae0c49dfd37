/* report.c - the same rows as Kafka's table, or as JSON. */
#include "tools/table.h"
#include "tools/transactions/transactions.h"

static json_t *as_objects(const Field *fields, const json_t *rows)
{
    json_t *objects = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *object = json_object();
        for (size_t j = 0; fields[j].title; j++)
            json_object_set(object, fields[j].key, json_array_get(json_array_get(rows, i), j));
        json_array_append_new(objects, object);
    }
    return objects;
}

static Str as_cell(const Field *field, const json_t *value, Arena *arena)
{
    if (json_is_null(value))
        return str_of(field->if_null);
    if (json_is_integer(value))
        return arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_string(value))
        return str_of(json_string_value(value));
    g_autoptr(GString) joined = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(value); i++)
        g_string_append_printf(joined, "%s%s", i ? "," : "", json_string_value(json_array_get(value, i)));
    return arena_text(arena, joined->str);
}

static void print_table(const Field *fields, const json_t *rows, Arena *arena)
{
    size_t count = 0;
    while (fields[count].title)
        count++;
    Column *columns = ARENA_NEW_ARRAY(arena, Column, count + 1);
    for (size_t i = 0; i < count; i++)
        columns[i] = (Column){fields[i].title, strlen(fields[i].title), .grows = true};
    columns[count] = (Column){0};

    Table table = table_new(arena, columns);
    table.ends_cells_with_tab = true;
    Str *cells = ARENA_NEW_ARRAY(arena, Str, count);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (size_t j = 0; j < count; j++)
            cells[j] = as_cell(&fields[j], json_array_get(json_array_get(rows, i), j), arena);
        table_add(&table, cells, count);
    }
    table_print(&table);
}

void inquiry_report(const Inquiry *inquiry, const Field *fields, json_t *rows)
{
    if (options_has(inquiry->options, "json"))
        json_print(as_objects(fields, rows));
    else
        print_table(fields, rows, inquiry->arena);
    json_decref(rows);
}
