#include "tools/options.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/invariant.h"
#include "base/nearest_name.h"

typedef struct {
    const Option *option;
    GArray *values; /* of strings, followed by NULL */
} Flag;

struct Options {
    GArray *flags;
    GOptionContext *context;
};

static const Option common_options[] = {
    {"help", NULL, "Print these options."},
    {"version", NULL, "Print the version."},
    {0},
};

#define FOR_EACH_FLAG(flag, options) \
    for (Flag *flag = (Flag *)(options)->flags->data, *end_ = flag + (options)->flags->len; flag < end_; flag++)

static const Flag *find_flag(const Options *options, const char *name)
{
    FOR_EACH_FLAG (flag, options)
        if (g_str_equal(flag->option->name, name))
            return flag;
    return NULL;
}

static const Flag *known_flag(const Options *options, const char *name)
{
    const Flag *flag = find_flag(options, name);
    INVARIANT(flag);
    return flag;
}

static gboolean store_value(const char *typed, const char *value, gpointer options, GError **error)
{
    const Flag *flag = known_flag(options, typed + strlen("--"));
    if (flag->values->len > 0 && flag->option->argument && !flag->option->may_repeat)
        return fail(error, ERROR_CONFIG, CAUSE("Found multiple arguments for option %s", flag->option->name),
                    REMEDY("Give %s once.", typed));
    char *copy = g_strdup(value ? value : "");
    g_array_append_vals(flag->values, &copy, 1);
    return true;
}

static void add_flags(Options *options, const Option *table)
{
    for (const Option *option = table; option->name; option++) {
        Flag flag = {option, g_array_sized_new(true, false, sizeof(char *), 1)};
        g_array_append_val(options->flags, flag);
        /* As a file name, a value passes through unchanged in any locale. */
        int kind = !option->argument
                       ? G_OPTION_FLAG_NO_ARG
                       : G_OPTION_FLAG_FILENAME | (option->may_omit_argument ? G_OPTION_FLAG_OPTIONAL_ARG : 0);
        GOptionEntry entries[] = {
            {option->name, 0, kind, G_OPTION_ARG_CALLBACK, store_value, option->help, option->argument},
            {0},
        };
        g_option_context_add_main_entries(options->context, entries, NULL);
    }
}

static Options *options_new(const Option *table)
{
    Options *options = g_new(Options, 1);
    *options = (Options){g_array_new(false, false, sizeof(Flag)), g_option_context_new(NULL)};
    g_option_context_set_main_group(options->context, g_option_group_new(NULL, NULL, NULL, options, NULL));
    g_option_context_set_help_enabled(options->context, false);
    g_option_context_set_ignore_unknown_options(options->context, true);
    add_flags(options, table);
    add_flags(options, common_options);
    return options;
}

void options_free(Options *options)
{
    FOR_EACH_FLAG (flag, options)
        g_strfreev((char **)g_array_free(flag->values, false));
    g_array_unref(options->flags);
    g_option_context_free(options->context);
    g_free(options);
}

static bool refuse_leftover(const Options *options, const char *word, GError **error)
{
    if (word[0] != '-')
        return fail(error, ERROR_CONFIG, CAUSE("\"%s\" belongs to no option", word),
                    REMEDY("Put its option before it, or quote a value that has spaces."));
    word += strspn(word, "-");
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    NearestName nearest = {.typed = name};
    FOR_EACH_FLAG (flag, options)
        nearest_name_consider(&nearest, flag->option->name);
    return fail(error, ERROR_CONFIG, CAUSE("%s is not a recognized option", name),
                nearest.best ? REMEDY("Did you mean --%s?", nearest.best) : REMEDY("--help lists the options."));
}

Options *options_parse(const Option *table, char **arguments, GError **error)
{
    g_autoptr(Options) options = options_new(table);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "odradek");
    for (char **word = arguments; *word; word++) {
        /* Kafka's commands also take a flag after a single dash. */
        bool lacks_dash = (*word)[0] == '-' && find_flag(options, *word + 1);
        g_autofree char *spelt = g_strconcat(lacks_dash ? "-" : "", *word, NULL);
        g_strv_builder_add(builder, spelt);
    }
    g_auto(GStrv) words = g_strv_builder_end(builder);
    if (!g_option_context_parse_strv(options->context, &words, error) ||
        (words[1] && !refuse_leftover(options, words[1], error)))
        return NULL;
    return g_steal_pointer(&options);
}

char *options_help(const Option *table, const char *summary)
{
    g_autoptr(Options) options = options_new(table);
    GString *help = g_string_new(summary);
    g_string_append(help, "\n\nOptions:\n");
    FOR_EACH_FLAG (flag, options) {
        const Option *option = flag->option;
        g_string_append_printf(help, "  --%s", option->name);
        if (option->argument)
            g_string_append_printf(help, option->may_omit_argument ? " [%s]" : " <%s>", option->argument);
        g_auto(GStrv) lines = g_strsplit(option->help, "\n", -1);
        for (char **line = lines; *line; line++)
            g_string_append_printf(help, "\n        %s", *line);
        g_string_append_c(help, '\n');
    }
    return g_string_free(help, false);
}

const char *const *options_all(const Options *options, const char *name)
{
    return (const char *const *)known_flag(options, name)->values->data;
}

const char *options_get(const Options *options, const char *name)
{
    return options_all(options, name)[0];
}

bool options_has(const Options *options, const char *name)
{
    return options_get(options, name) != NULL;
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
