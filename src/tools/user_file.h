/* user_file.h - a text or JSON file that a flag names. It may be a pipe, and may start with a byte-order mark.
 *
 * Ownership  What is read lives in the arena.
 */
#pragma once

#include <jansson.h>

#include "base/arena.h"

const char *skip_byte_order_mark(const char *text);

/* Up to 64 MiB of UTF-8, NUL-terminated. NULL on error. */
const char *user_file_read(Arena *arena, const char *path, GError **error);

/* The number of the line of `text` that `place` points into. */
int user_file_line_at(const char *text, const char *place);

typedef struct {
    const char *path;
    const char *text;
    json_t *root; /* an object */
} JsonFile;

/* Refuses bad syntax and repeated keys, naming the line. NULL on error. */
const JsonFile *json_file_read(Arena *arena, const char *path, GError **error);

/* For an object or array of the file that holds the wrong thing. Fails with "Line 3 of <path>: <cause>. <remedy>". */
bool json_file_refuse(const JsonFile *file, const json_t *container, GError **error, char *cause, char *remedy);
