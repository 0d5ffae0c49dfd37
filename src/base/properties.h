/* properties.h - a map from names to text, in the order of insertion, and the Java properties files that fill one.
 *
 * Ownership  The map copies what it is given. What it returns lives until that name is set again or the map is freed.
 * Threads    Any number may read a map that nobody changes.
 */
#pragma once

#include "base/str.h"

enum { PROPERTIES_MAX_FILE_BYTES = 1024 * 1024 };

typedef struct {
    const char *name;
    const char *value;
    int line; /* where it starts in its file; 0 if it came from elsewhere */
} Property;

typedef struct Properties Properties;

Properties *properties_new(void);
Properties *properties_copy(const Properties *properties);
void properties_free(Properties *properties);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Properties, properties_free)

/* Replaces the value of a name that is there already. */
void properties_set(Properties *properties, const char *name, const char *value);
/* Takes "name=value" from a command line. False if there is no name or no '='. */
bool properties_set_pair(Properties *properties, const char *pair);
bool properties_remove(Properties *properties, const char *name);

/* For the functions that only read, NULL is an empty map. These two return NULL for a missing name. */
const Property *properties_find(const Properties *properties, const char *name);
const char *properties_get(const Properties *properties, const char *name);

size_t properties_count(const Properties *properties);
/* The first entry if `previous` is NULL, and NULL after the last. */
const Property *properties_next(const Properties *properties, const Property *previous);

/* `property` points to each entry in turn. */
#define FOR_EACH_PROPERTY(property, properties)                                  \
    for (const Property *property = properties_next(properties, NULL); property; \
         property = properties_next(properties, property))

/* Text that is valid UTF-8 is read as that, and any other as ISO-8859-1; names and values come out in UTF-8.
 * Unlike Java, this drops a byte-order mark, the blanks at the end of each line, and stray lines of PEM text. NULL on
 * error. */
Properties *properties_parse(Str text, GError **error);
Properties *properties_load(const char *path, GError **error);
