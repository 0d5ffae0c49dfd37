/* uuid.h - topic and cluster ids: 16 bytes, written as 22 characters of URL-safe base64. Zeroed means "no id". */
#pragma once

#include <glib.h>

#include "base/bytes.h"

typedef struct {
    uint8_t bytes[16];
} Uuid;

typedef struct {
    char text[23];
} UuidText;

static inline bool uuid_equal(Uuid a, Uuid b)
{
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

static inline bool uuid_is_zero(Uuid uuid)
{
    return uuid_equal(uuid, (Uuid){0});
}

/* Its text never starts with a dash, which a command line would take for a flag. */
Uuid uuid_random(void);
UuidText uuid_format(Uuid uuid);
bool uuid_parse(const char *text, Uuid *uuid);

/* For a GHashTable whose keys are `const Uuid *`. */
guint uuid_key_hash(gconstpointer key);
gboolean uuid_key_equal(gconstpointer a, gconstpointer b);
