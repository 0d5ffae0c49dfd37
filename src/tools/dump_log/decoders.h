/* decoders.h - how kafka-dump-log shows a record's key and value. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "record/iterator.h"

typedef struct {
    enum { DECODE_PLAIN, DECODE_OFFSETS, DECODE_TRANSACTIONS } kind;
    size_t key_width, value_width; /* of a big-endian integer in a plain record, or 0 for text */
} Decoder;

/* New references, or NULL for what is not shown. */
typedef struct {
    json_t *key, *payload;
} Decoded;

/* The width for a Java class. NULL or "" is the default class. */
bool decoder_find_width(const char *class_name, size_t *width, GError **error);

/* If the record does not decode, the key says why. */
Decoded decoder_decode(const Decoder *decoder, const Record *record);
