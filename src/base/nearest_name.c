#include "base/nearest_name.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { MAX_NAME_CHARS = 255, MIN_EDITS_ALLOWED = 2, CHARS_PER_EDIT = 4 };

static bool is_alike(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b) || (strchr("._-", a) && strchr("._-", b));
}

/* Counts insertions, deletions, replacements and swaps of neighbours, keeping only the last three rows. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    size_t rows[3][MAX_NAME_CHARS + 1];
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + !is_alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && is_alike(a[i - 1], b[j - 2]) && is_alike(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

void nearest_name_consider(NearestName *nearest, const char *candidate)
{
    size_t typed_size = strlen(nearest->typed), candidate_size = strlen(candidate);
    if (typed_size > MAX_NAME_CHARS || candidate_size > MAX_NAME_CHARS)
        return;
    size_t distance = edit_distance(nearest->typed, typed_size, candidate, candidate_size);
    bool is_close = distance <= MAX(MIN_EDITS_ALLOWED, typed_size / CHARS_PER_EDIT) && distance < typed_size;
    if (is_close && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
