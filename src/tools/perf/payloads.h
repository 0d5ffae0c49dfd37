/* payloads.h - the values that a performance test sends.
 *
 * Ownership  A value lasts until the next is asked for. All lives in the arena.
 */
#pragma once

#include "base/arena.h"

enum { MAX_PAYLOAD_BYTES = 1000 * 1000 * 1000 }; /* as much as librdkafka can be set to send */

typedef struct {
    enum { PAYLOAD_LETTERS, PAYLOAD_CHOICES, PAYLOAD_NUMBERS } kind;
    StrArray choices;
    MutableBytes room;
    uint64_t state; /* of the random numbers, or the next number */
} Payloads;

/* Random capital letters, new each time, so that they compress as those of Kafka's test do. */
Payloads payloads_of_letters(size_t size, Arena *arena);
/* "0", "1", "2" and so on. */
Payloads payloads_of_numbers(Arena *arena);
/* Pieces of a file, chosen at random. `delimiter` is a regular expression, or NULL for the end of a line. */
bool payloads_of_file(const char *path, const char *delimiter, Arena *arena, Payloads *payloads, GError **error);

Str payloads_next(Payloads *payloads);
