/* scoped.h - settings read by name, as one listener or one command sees them.
 *
 * "listener.name.<listener>.<mechanism>.<name>" beats "listener.name.<listener>.<name>", which beats the plain name,
 * whichever layer has each.
 * Ownership  Borrows everything. Results live as long as the layers.
 * Threads    Any.
 */
#pragma once

#include "config/dynamic_config.h"

typedef struct {
    const Properties *layers[3]; /* the first wins; any may be NULL */
    const char *listener;        /* or NULL */
    const char *mechanism;       /* of SASL, or NULL */
} ScopedSettings;

/* ZooKeeper's layers over the file, valid until `arena` is reset. `listener` may be NULL. */
ScopedSettings scoped_to_listener(DynamicConfig *dynamic, const char *listener, Arena *arena);

/* One file alone: a command's properties, or a broker's before ZooKeeper is reached. */
static inline ScopedSettings scoped_to_file(const Properties *file)
{
    return (ScopedSettings){{file}};
}

/* The line that applies, with its whole name for messages, or NULL. */
const Property *scoped_find(const ScopedSettings *settings, const char *name);

/* Its value, or else the default in the table of settings, or else NULL. */
const char *scoped_text(const ScopedSettings *settings, const char *name);

/* For a setting of the table that is an integer or a boolean, and has a default. That also replaces a bad value. */
int64_t scoped_number(const ScopedSettings *settings, const char *name);
/* The same for a double. */
double scoped_real(const ScopedSettings *settings, const char *name);
