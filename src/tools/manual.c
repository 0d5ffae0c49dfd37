#include "tools/manual.h"

/* Running text is filled, and each line of it starts anew. */
static void print_text(const char *text)
{
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_replace(escaped, "'", "\\(aq", 0);
    g_string_replace(escaped, "\n", "\n.br\n\\&", 0);
    printf("\\&%s\n", escaped->str);
}

static void print_options(const Option *table)
{
    for (const Option *option = table; option && option->name; option++) {
        g_autofree char *alias =
            option->alias ? g_strdup_printf(", -%s%s", option->alias[1] ? "-" : "", option->alias) : g_strdup("");
        g_autofree char *flag = g_strdup_printf("--%s%s %s", option->name, alias, option->argument ?: "");
        puts(".TP\n.B");
        print_text(g_strchomp(flag));
        print_text(option->help);
    }
}

static void print_command(const char *outer_name, const Command *command)
{
    bool is_outermost = g_str_equal(outer_name, command->name);
    g_autofree char *title = g_strdup_printf("odradek %s%s%s %s", outer_name, is_outermost ? "" : " ",
                                             is_outermost ? "" : command->name, command->words ?: "");
    puts(".SS");
    print_text(g_strchomp(title));
    print_text(command->summary);
    print_options(command->options);
    g_auto(GStrv) examples = g_strsplit(command->examples ?: "", "\n", -1);
    for (char **example = examples; *example; example++) {
        g_autofree char *line = g_strdup_printf("$ odradek %s %s", outer_name, *example);
        puts(example == examples ? ".PP" : ".br");
        print_text(line);
    }
    for (const Command *const *subcommand = command->subcommands; subcommand && *subcommand; subcommand++)
        print_command(outer_name, *subcommand);
}

void manual_print(const Command *const *commands)
{
    puts(".TH ODRADEK 1 \"\" \"" PACKAGE_STRING "\"\n.nh\n.ad l\n"
         ".SH NAME\nodradek \\- Apache Kafka's commands, without a JVM\n"
         ".SH SYNOPSIS\n.B odradek\n.IR COMMAND \" [\" OPTION ]...\n"
         ".SH DESCRIPTION\nEach command that Kafka has can also be run by Kafka's name:\n"
         ".B kafka\\-topics.sh\nand\n.B kafka\\-topics\nare\n.BR \"odradek topics\" .\n"
         "The exit status is 0 on success, and otherwise 1. Every command takes these options:");
    print_options(common_options);
    puts(".SH COMMANDS");
    for (; *commands; commands++)
        print_command((*commands)->name, *commands);
    puts(".SH SEE ALSO\n.BR odradekd (8)");
}
