#include "tools/completion.h"

/* The table maps the words that choose a command to its subcommands and flags. Bash offers files when none fits. */
static const char function[] =
    "_odradek() {\n"
    "    local name=${1##*/} key=odradek word\n"
    "    name=${name%.sh}\n"
    "    for word in \"${name#kafka-}\" \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
    "        [[ $word != *[!a-z0-9-]* && ${_odradek_words[\"$key $word\"]-} ]] && key+=\" $word\"\n"
    "    done\n"
    "    COMPREPLY=()\n"
    "    for word in ${_odradek_words[$key]}; do\n"
    "        [[ $word == \"$2\"* && ($2 == -* || $word != -*) ]] && COMPREPLY+=(\"$word\")\n"
    "    done\n"
    "    return 0\n"
    "}\n";

static void print_flags(const Option *table)
{
    for (const Option *option = table; option && option->name; option++) {
        printf(" --%s", option->name);
        if (option->alias && option->alias[1])
            printf(" --%s", option->alias);
    }
}

static void print_entry(const char *key, const Command *command, const Option *inherited)
{
    printf("    ['%s']='", key);
    for (const Command *const *subcommand = command->subcommands; subcommand && *subcommand; subcommand++)
        printf(" %s", (*subcommand)->name);
    print_flags(inherited);
    print_flags(command->options);
    print_flags(common_options);
    puts("'");
}

void completion_print(const Command *const *commands)
{
    puts("declare -gA _odradek_words=(");
    print_entry("odradek", &(Command){.subcommands = commands}, NULL);
    for (const Command *const *command = commands; *command; command++) {
        g_autofree char *key = g_strconcat("odradek ", (*command)->name, NULL);
        print_entry(key, *command, NULL);
        for (const Command *const *subcommand = (*command)->subcommands; subcommand && *subcommand; subcommand++) {
            g_autofree char *longer = g_strjoin(" ", key, (*subcommand)->name, NULL);
            print_entry(longer, *subcommand, (*command)->options);
        }
    }
    printf(")\n%scomplete -o default -F _odradek odradek", function);
    for (; *commands; commands++)
        printf(" %s%s{,.sh}", g_str_has_prefix((*commands)->name, "zookeeper-") ? "" : "kafka-", (*commands)->name);
    putchar('\n');
}
