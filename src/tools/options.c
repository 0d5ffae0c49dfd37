#include "tools/options.h"

#include <inttypes.h>

#include "base/invariant.h"
#include "base/nearest_name.h"
#include "base/str.h"

typedef struct {
    const Option *option;
    GArray *values; /* of strings, followed by NULL */
} Flag;

struct Options {
    GArray *flags;
    GArray *words, *given_names;
    bool takes_prefixes;
};

const Option common_options[] = {
    {"help", NULL, "Print these options.", .alias = "h"},
    {"version", NULL, "Print the version."},
    {0},
};

#define FOR_EACH_FLAG(flag, options) \
    for (Flag *flag = (Flag *)(options)->flags->data, *end_ = flag + (options)->flags->len; flag < end_; flag++)

static GArray *string_list_new(void)
{
    return g_array_sized_new(true, false, sizeof(char *), 1);
}

static void string_list_add(GArray *list, const char *text)
{
    g_array_append_vals(list, &text, 1);
}

Options *options_new(void)
{
    Options *options = g_new(Options, 1);
    *options = (Options){g_array_new(false, false, sizeof(Flag)), string_list_new(), string_list_new()};
    return options;
}

void options_add(Options *options, const Option *table)
{
    for (const Option *option = table; option && option->name; option++)
        g_array_append_vals(options->flags, &(Flag){option, string_list_new()}, 1);
}

void options_free(Options *options)
{
    FOR_EACH_FLAG (flag, options)
        g_array_unref(flag->values);
    g_array_unref(options->flags);
    g_array_unref(options->words);
    g_array_unref(options->given_names);
    g_free(options);
}

static const Flag *find_flag(const Options *options, Str name)
{
    FOR_EACH_FLAG (flag, options)
        if (str_equal(str_of(flag->option->name), name) ||
            (flag->option->alias && str_equal(str_of(flag->option->alias), name)))
            return flag;
    return NULL;
}

static const Flag *known_flag(const Options *options, const char *name)
{
    const Flag *flag = find_flag(options, str_of(name));
    INVARIANT(flag);
    return flag;
}

/* NULL unless exactly one name starts so. */
static const Flag *find_by_prefix(const Options *options, Str prefix)
{
    const Flag *found = NULL;
    FOR_EACH_FLAG (flag, options) {
        if (flag->option->needs_full_name || strncmp(flag->option->name, prefix.data, prefix.size) != 0)
            continue;
        if (found)
            return NULL;
        found = flag;
    }
    return found;
}

static bool is_flag(const char *argument)
{
    return argument[0] == '-' && argument[1];
}

/* Kafka's commands also take a flag after a single dash. */
static Str name_in(const char *argument)
{
    const char *name = argument + (argument[1] == '-' ? 2 : 1);
    return (Str){name, strcspn(name, "=")};
}

static bool names_zookeeper(const Options *options, char **arguments)
{
    for (; *arguments; arguments++) {
        const Flag *flag = is_flag(*arguments) ? find_by_prefix(options, name_in(*arguments)) : NULL;
        if (flag && g_str_equal(flag->option->name, "zookeeper"))
            return true;
    }
    return false;
}

static bool refuse_flag(const Options *options, Str name, GError **error)
{
    g_autofree char *typed = str_dup(name);
    NearestName nearest = {.typed = typed};
    FOR_EACH_FLAG (flag, options)
        nearest_name_consider(&nearest, flag->option->name);
    const Flag *completed = find_by_prefix(options, name);
    const char *meant = completed ? completed->option->name : nearest.best;
    return fail(error, ERROR_CONFIG, CAUSE("%s is not a recognized option", typed),
                meant ? REMEDY("Did you mean --%s?", meant) : REMEDY("--help lists the options."));
}

/* Moves `*next` past the flag and its values. */
static bool read_flag(Options *options, char ***next, GError **error)
{
    Str name = name_in(*(*next)++);
    const Flag *flag = find_flag(options, name) ?: options->takes_prefixes ? find_by_prefix(options, name) : NULL;
    if (!flag)
        return refuse_flag(options, name, error);
    const Option *option = flag->option;
    if (flag->values->len > 0 && option->argument && !option->may_repeat && !option->takes_several)
        return fail(error, ERROR_CONFIG, CAUSE("Found multiple arguments for option %s", option->name),
                    REMEDY("Give --%s once.", option->name));

    string_list_add(options->given_names, option->name);
    if (option->argument && name.data[name.size] == '=')
        string_list_add(flag->values, name.data + name.size + 1);
    else if (!option->argument || (option->may_omit_argument && (!**next || is_flag(**next))))
        string_list_add(flag->values, "");
    else if (**next)
        string_list_add(flag->values, *(*next)++);
    else
        return fail(error, ERROR_CONFIG, CAUSE("Missing argument for --%s", option->name),
                    REMEDY("Write --%s <%s>.", option->name, option->argument));
    while (option->takes_several && **next && !is_flag(**next))
        string_list_add(flag->values, *(*next)++);
    return true;
}

char **options_read_flags(Options *options, char **arguments, GError **error)
{
    options->takes_prefixes |= names_zookeeper(options, arguments);
    while (*arguments && is_flag(*arguments) && !g_str_equal(*arguments, END_OF_FLAGS))
        if (!read_flag(options, &arguments, error))
            return NULL;
    return arguments;
}

void options_add_word(Options *options, const char *word)
{
    string_list_add(options->words, word);
}

const char *const *options_words(const Options *options)
{
    return (const char *const *)options->words->data;
}

const char *const *options_all(const Options *options, const char *name)
{
    return (const char *const *)known_flag(options, name)->values->data;
}

const char *const *options_in_order(const Options *options)
{
    return (const char *const *)options->given_names->data;
}

const char *options_get(const Options *options, const char *name)
{
    return options_all(options, name)[0];
}

bool options_has(const Options *options, const char *name)
{
    return options_get(options, name) != NULL;
}

int options_find_only(const Options *options, const void *rows, size_t count, size_t row_size)
{
    int found = -1;
    for (size_t i = 0; i < count; i++) {
        const char *const *name = (const void *)((const char *)rows + i * row_size);
        if (!options_has(options, *name))
            continue;
        if (found >= 0)
            return -1;
        found = (int)i;
    }
    return found;
}

bool options_get_number(const Options *options, const char *name, int64_t min, int64_t max, int64_t *value,
                        GError **error)
{
    const char *text = options_get(options, name);
    if (!text || g_ascii_string_to_signed(text, 10, min, max, value, NULL))
        return true;
    return fail(error, ERROR_CONFIG, CAUSE("Cannot parse argument '%s' of option %s", text, name),
                REMEDY("Give a whole number from %" PRId64 " to %" PRId64 ".", min, max));
}

bool options_require(const Options *options, const char *name, GError **error)
{
    return options_has(options, name) ||
           fail(error, ERROR_CONFIG, CAUSE("Missing required argument \"[%s]\"", name),
                REMEDY("Add --%s <%s>.", name, known_flag(options, name)->option->argument));
}

bool options_forbid_together(const Options *options, const char *name, const char *other, GError **error)
{
    if (!options_has(options, name) || !options_has(options, other))
        return true;
    return fail(error, ERROR_CONFIG, CAUSE("Option \"[%s]\" can't be used with option \"[%s]\"", name, other),
                REMEDY("Leave one out."));
}
