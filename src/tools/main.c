/* main.c - odradek: every command-line tool, in one program. */
#include <stdio.h>
#include <stdlib.h>

#include "base/nearest_name.h"
#include "tools/command.h"

static const Command *const commands[] = {
    &console_consumer_command, &console_producer_command, &consumer_groups_command, &topics_command, NULL,
};

static void list_commands(FILE *stream)
{
    fputs("Usage: odradek COMMAND [OPTION]...\n\nCommands:\n", stream);
    for (const Command *const *command = commands; *command; command++)
        fprintf(stream, "  %-18s%s\n", (*command)->name, (*command)->summary);
    fputs("\nA command without options lists them.\n", stream);
}

static int print_version(void)
{
    puts(PACKAGE_STRING);
    return EXIT_SUCCESS;
}

static int run(const Command *command, char **arguments)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Options) options = options_parse(command->options, arguments, &error);
    if (options && (!arguments[0] || options_has(options, "help"))) {
        g_autofree char *help = options_help(command->options, command->summary);
        fputs(help, stderr);
        return EXIT_FAILURE; /* as Kafka's commands do, even when asked for help */
    }
    if (options && options_has(options, "version"))
        return print_version();
    if (options && command->run(options, &error))
        return EXIT_SUCCESS;
    if (error) {
        fflush(stdout);
        fprintf(stderr, "%s\n", error->message);
    }
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc < 2 || g_str_equal(argv[1], "--help")) {
        list_commands(argc < 2 ? stderr : stdout);
        return argc < 2 ? EXIT_FAILURE : EXIT_SUCCESS;
    }
    if (g_str_equal(argv[1], "--version"))
        return print_version();

    NearestName nearest = {.typed = argv[1]};
    for (const Command *const *command = commands; *command; command++) {
        if (g_str_equal((*command)->name, argv[1]))
            return run(*command, argv + 2);
        nearest_name_consider(&nearest, (*command)->name);
    }
    fprintf(stderr, "%s is not a command. ", argv[1]);
    if (nearest.best)
        fprintf(stderr, "Did you mean %s?\n", nearest.best);
    else
        fputs("odradek --help lists them.\n", stderr);
    return EXIT_FAILURE;
}
