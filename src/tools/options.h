/* options.h - a command's flags, looked up by name.
 *
 * Ownership  The tables and the arguments are borrowed.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Fails with exactly this text, for messages that are Kafka's. */
#define FAIL_WITH(error, ...) (g_set_error(error, ODRADEK_ERROR, ERROR_CONFIG, __VA_ARGS__), false)

/* A table of these ends with {0}. */
typedef struct {
    const char *name;     /* without the dashes */
    const char *argument; /* what the help calls its value; NULL if it takes none */
    const char *help;
    bool may_repeat;
    bool may_omit_argument; /* its value is then "" */
    bool takes_several;     /* values, up to the next flag: --producer-props a=1 b=2 */
    const char *alias;      /* another name for it, such as an older one or a letter */
    bool needs_full_name;   /* even with --zookeeper, where a prefix is otherwise enough, as in Kafka 0.10 */
} Option;

/* --help and --version, which every command has. */
extern const Option common_options[];

/* Whatever follows this is a word, even if it starts with a dash. */
#define END_OF_FLAGS "--"

typedef struct Options Options;

Options *options_new(void);
void options_free(Options *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Options, options_free)

/* Makes more flags known. The table may be NULL. */
void options_add(Options *options, const Option *table);
/* Returns the rest of `arguments`, from the first that belongs to no flag. NULL on error. */
char **options_read_flags(Options *options, char **arguments, GError **error);
void options_add_word(Options *options, const char *word);

/* The arguments that belong to no flag, in order, and then NULL. */
const char *const *options_words(const Options *options);

/* `name` is in the table, here and below. */
bool options_has(const Options *options, const char *name);
/* NULL if the flag was not given. */
const char *options_get(const Options *options, const char *name);
/* Every value, in order, and then NULL. */
const char *const *options_all(const Options *options, const char *name);
/* The name of each flag, as often as it was given and in that order, and then NULL. */
const char *const *options_in_order(const Options *options);

/* Each row starts with the name of a flag. Returns the index of the one that was given, or -1 for none or several. */
int options_find_only(const Options *options, const void *rows, size_t count, size_t row_size);

/* Leaves `value` alone if the flag was not given. */
bool options_get_number(const Options *options, const char *name, int64_t min, int64_t max, int64_t *value,
                        GError **error);

bool options_require(const Options *options, const char *name, GError **error);
bool options_forbid_together(const Options *options, const char *name, const char *other, GError **error);
