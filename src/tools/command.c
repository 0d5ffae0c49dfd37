#include "tools/command.h"

#include "base/error.h"
#include "base/nearest_name.h"

const Command *command_find(const Command *const *commands, const char *name, GError **error)
{
    NearestName nearest = {.typed = name};
    for (; *commands; commands++) {
        if (g_str_equal((*commands)->name, name))
            return *commands;
        nearest_name_consider(&nearest, (*commands)->name);
    }
    fail(error, ERROR_CONFIG, CAUSE("%s is not a command", name),
         nearest.best ? REMEDY("Did you mean %s?", nearest.best) : REMEDY("--help lists them."));
    return NULL;
}

void command_print_list(const Command *const *commands, FILE *stream)
{
    size_t width = 0;
    for (const Command *const *command = commands; *command; command++)
        width = MAX(width, strlen((*command)->name));
    fputs("\nCommands:\n", stream);
    for (; *commands; commands++)
        fprintf(stream, "  %-*s  %s\n", (int)width, (*commands)->name, (*commands)->summary);
}

static void print_lines(const char *prefix, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        fprintf(stderr, "%s%s\n", prefix, *line);
}

static void print_options(const Option *table)
{
    for (const Option *option = table; option && option->name; option++) {
        fprintf(stderr, "  --%s", option->name);
        if (option->alias)
            fprintf(stderr, ", %s%s", option->alias[1] ? "--" : "-", option->alias);
        if (option->argument)
            fprintf(stderr, option->may_omit_argument ? " [%s]" : " <%s>", option->argument);
        fputs(option->takes_several ? "...\n" : "\n", stderr);
        print_lines("        ", option->help);
    }
}

/* `chosen` is `command` or one of its subcommands. */
static void print_help(const Command *command, const Command *chosen)
{
    g_autofree char *name =
        chosen == command ? g_strdup(command->name) : g_strjoin(" ", command->name, chosen->name, NULL);
    const char *words = chosen->subcommands ? "COMMAND" : chosen->words;
    fprintf(stderr, "%s\n\nUsage: odradek %s [OPTION]...%s%s\n", chosen->summary, name, words ? " " : "", words ?: "");
    if (chosen->subcommands)
        command_print_list(chosen->subcommands, stderr);

    fputs("\nOptions:\n", stderr);
    print_options(command->options);
    print_options(chosen == command ? NULL : chosen->options);
    print_options(common_options);

    g_autofree char *prefix = g_strdup_printf("  odradek %s ", command->name);
    fputs("\nFor example:\n", stderr);
    print_lines(prefix, chosen->examples ?: command->examples ?: "");
}

static bool take_word(Options *options, const Command **chosen, const char *word, GError **error)
{
    if ((*chosen)->subcommands) {
        if (!(*chosen = command_find((*chosen)->subcommands, word, error)))
            return false;
        options_add(options, (*chosen)->options);
        return true;
    }
    options_add_word(options, word);
    return (*chosen)->words || fail(error, ERROR_CONFIG, CAUSE("\"%s\" belongs to no option", word),
                                    REMEDY("Put its option before it, or quote a value that has spaces."));
}

/* Moves `*chosen` on to the subcommand, if the arguments name one. */
static bool read_arguments(Options *options, const Command **chosen, char **arguments, GError **error)
{
    bool flags_have_ended = false;
    for (char **next = arguments;; next++) {
        if (!flags_have_ended && !(next = options_read_flags(options, next, error)))
            return false;
        if (!*next)
            return true;
        bool is_word = flags_have_ended || !g_str_equal(*next, END_OF_FLAGS);
        flags_have_ended |= !is_word || (*chosen)->words_end_flags;
        if (is_word && !take_word(options, chosen, *next, error))
            return false;
    }
}

bool command_run(const Command *command, char **arguments, GError **error)
{
    g_autoptr(Options) options = options_new();
    options_add(options, command->options);
    options_add(options, common_options);
    const Command *chosen = command;
    if (!read_arguments(options, &chosen, arguments, error))
        return false;
    if (options_has(options, "version") && !options_has(options, "help"))
        return puts(PACKAGE_STRING) >= 0;
    if (!arguments[0] || !chosen->run || options_has(options, "help")) {
        print_help(command, chosen);
        return false; /* as Kafka's commands do, even when asked for help */
    }
    return chosen->run(options, error);
}
