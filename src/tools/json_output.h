/* json_output.h - what --json prints: one document, usually an array of objects, with keys in snake_case and null for
 * what is missing.
 *
 * Ownership  Each value is a new reference, for json_pack()'s "o" or json_array_append_new().
 */
#pragma once

#include "base/arena.h"
#include "zk/json.h"

/* clang-format off */
#define JSON_OPTION {"json", NULL, "List or describe in JSON.", .needs_full_name = true}
/* clang-format on */

/* Null for the null string. Bytes that are not UTF-8 become U+FFFD. */
json_t *json_of_text(Str text);
/* Null for a negative number. */
json_t *json_of_count(int64_t number);
json_t *json_of_ids(Int32Array ids);

/* Prints the document on standard output, and frees it. */
void json_print(json_t *document);
