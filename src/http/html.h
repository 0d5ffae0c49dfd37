/* html.h - writes a page. Markup comes only from formats, so whatever is given as an argument stays text.
 *
 * Ownership  Borrows the text and the arena. What the functions return lives in that.
 */
#pragma once

#include "base/arena.h"

typedef struct {
    GString *text;
    Arena *arena;
} Html;

/* Each argument is escaped, and must be UTF-8. */
void html_add(Html *html, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Any bytes, made fit to be an argument, and cut short if there are many. */
const char *html_name(const Html *html, Str name);
/* "1,234,567" */
const char *html_count(const Html *html, uint64_t count);
/* "1.2 MB" */
const char *html_size(const Html *html, double bytes);

/* `headings` ends with NULL. One that starts with '>' is for a column of numbers. */
void html_begin_table(Html *html, const char *const *headings);
void html_cell(Html *html, const char *text);
void html_number_cell(Html *html, const char *text);
void html_end_table(Html *html);
