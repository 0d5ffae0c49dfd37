#include "tools/table.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/invariant.h"

Table table_new(Arena *arena, Column *columns)
{
    Table table = {arena, columns, g_ptr_array_new()};
    arena_defer(arena, (GDestroyNotify)g_ptr_array_unref, table.rows);
    return table;
}

/* How many columns the text takes. As in Java, that is its length in UTF-16. */
static size_t width_of(Str text)
{
    size_t width = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        bool continues_a_character = (byte & 0xC0) == 0x80;
        bool starts_a_surrogate_pair = byte >= 0xF0;
        width += !continues_a_character + starts_a_surrogate_pair;
    }
    return width;
}

void table_add(Table *table, const Str *cells, size_t count)
{
    INVARIANT(!table->columns[count].title);
    for (size_t i = 0; i < count; i++)
        if (table->columns[i].grows)
            table->columns[i].width = MAX(table->columns[i].width, width_of(cells[i]));
    g_ptr_array_add(table->rows, arena_copy(table->arena, cells, count * sizeof *cells));
}

Str table_number(const Table *table, int64_t number)
{
    return number < 0 ? STR("-") : arena_printf(table->arena, "%" PRId64, number);
}

/* The titles, if there are no cells. */
static void print_row(const Table *table, const Str *cells)
{
    const Column *columns = table->columns;
    for (size_t i = 0; columns[i].title; i++) {
        if (columns[i].is_hidden)
            continue;
        Str text = cells ? cells[i] : str_of(columns[i].title);
        size_t padding = columns[i].width - MIN(columns[i].width, width_of(text));
        bool has_tab = table->ends_cells_with_tab;
        printf("%s%.*s%*s%s", i && !has_tab ? " " : "", STR_ARGS(text), (int)padding, "", has_tab ? "\t" : "");
    }
    putchar('\n');
}

void table_print(const Table *table)
{
    print_row(table, NULL);
    for (guint i = 0; i < table->rows->len; i++)
        print_row(table, table->rows->pdata[i]);
}
