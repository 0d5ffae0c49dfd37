/* table.h - rows of text in columns, one space apart.
 *
 * Ownership  A Table lives in its arena, and borrows the columns and the cells.
 */
#pragma once

#include "base/arena.h"

/* A list of these ends with {0}. */
typedef struct {
    const char *title;
    size_t width;
    bool grows; /* to its longest cell; otherwise a long cell pushes the rest of its row along */
    bool is_hidden;
} Column;

typedef struct {
    Arena *arena;
    Column *columns;
    GPtrArray *rows;
    bool ends_cells_with_tab; /* instead of the space between them */
} Table;

Table table_new(Arena *arena, Column *columns);

/* A Str for each column, hidden ones too. */
#define TABLE_ADD(table, ...) table_add(table, (Str[]){__VA_ARGS__}, sizeof((Str[]){__VA_ARGS__}) / sizeof(Str))
void table_add(Table *table, const Str *cells, size_t count);

/* "-" for a negative number. */
Str table_number(const Table *table, int64_t number);

void table_print(const Table *table);
