/* options.h - a command's flags, looked up by name.
 *
 * Ownership  Values live as long as the Options.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A table of these ends with {0}. */
typedef struct {
    const char *name;     /* without the dashes */
    const char *argument; /* what the help calls its value; NULL if it takes none */
    const char *help;
    bool may_repeat;
    bool may_omit_argument; /* its value is then "" */
} Option;

typedef struct Options Options;

/* `arguments` are those after the command's name. Every table gains --help and --version. NULL on error. */
Options *options_parse(const Option *table, char **arguments, GError **error);
void options_free(Options *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Options, options_free)

/* For g_free(). */
char *options_help(const Option *table, const char *summary);

/* `name` is in the table, here and below. */
bool options_has(const Options *options, const char *name);
/* NULL if the flag was not given. */
const char *options_get(const Options *options, const char *name);
/* Every value, in order, and then NULL. */
const char *const *options_all(const Options *options, const char *name);

/* Leaves `value` alone if the flag was not given. */
bool options_get_number(const Options *options, const char *name, int64_t min, int64_t max, int64_t *value,
                        GError **error);

bool options_require(const Options *options, const char *name, GError **error);
bool options_forbid_together(const Options *options, const char *name, const char *other, GError **error);
