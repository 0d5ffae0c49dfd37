/* str.h - a borrowed view of text, as it arrives in a request: not NUL-terminated, and any byte may be in it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* `data` is NULL for the protocol's null string, which differs from the empty one. */
typedef struct {
    const char *data;
    size_t size;
} Str;

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})

/* For printf: printf("%.*s", STR_ARGS(name)). */
#define STR_ARGS(str) (int)(str).size, (str).data ? (str).data : ""

/* NULL gives the null string. */
static inline Str str_of(const char *text)
{
    return (Str){text, text ? strlen(text) : 0};
}

/* The null string equals the empty one here. */
static inline bool str_equal(Str a, Str b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline int str_compare(Str a, Str b)
{
    return memcmp(a.data ?: "", b.data ?: "", MIN(a.size, b.size)) ?: (a.size > b.size) - (a.size < b.size);
}

static inline bool str_contains(Str str, Str part)
{
    return part.size == 0 || (str.size >= part.size && memmem(str.data, str.size, part.data, part.size));
}

/* A NUL-terminated copy for g_free(); NULL for the null string. */
static inline char *str_dup(Str str)
{
    return g_strndup(str.data, str.size);
}

/* A copy that the caller owns, NULs and all, until str_free() makes it the null string. That one stays null. */
Str str_copy(Str str);
void str_free(Str *owned);

/* For people to read: at most its first `max_bytes`, with U+FFFD for each control character and for what is not UTF-8.
 * For g_free(). */
char *str_printable(Str str, size_t max_bytes);

/* Keeps a client from choosing keys that all collide. It must come before any table is filled. Without it, tables have
 * the same order in every run, which the simulators rely on. */
void hashes_randomize(void);

guint str_hash(Str str);

/* In place of g_str_hash() and g_int64_hash(), whose collisions are easy to find. */
guint text_key_hash(gconstpointer key);
guint int64_key_hash(gconstpointer key);

/* For a GHashTable whose keys are `const Str *`. */
guint str_key_hash(gconstpointer key);
gboolean str_key_equal(gconstpointer a, gconstpointer b);
