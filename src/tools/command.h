/* command.h - a command of the odradek program, and how a command line reaches it. main.c has the table of them. */
#pragma once

#include <stdio.h>

#include "tools/options.h"

typedef struct Command Command;

struct Command {
    const char *name;
    const char *summary;   /* one sentence */
    const Option *options; /* or NULL */
    /* False makes the exit status 1. If it also sets `error`, that is printed on standard error. */
    bool (*run)(const Options *options, GError **error);
    const char *examples; /* one to a line: what follows the name of the outermost command */

    /* What the help calls options_words(), such as "FILE...". The command counts them. If NULL, it takes none. */
    const char *words;
    bool words_end_flags; /* from the first word on, everything is a word */

    /* In the place of `run`: the first word chooses one of these, which also gets this command's options. The list
     * ends with NULL. */
    const Command *const *subcommands;
};

/* `arguments` are those after the command's name. Answers --help and --version itself. Fails as `run` does. */
bool command_run(const Command *command, char **arguments, GError **error);

/* NULL if none has that name; the error then suggests the nearest. */
const Command *command_find(const Command *const *commands, const char *name, GError **error);

/* Prints each name and summary. */
void command_print_list(const Command *const *commands, FILE *stream);

extern const Command acls_command;
extern const Command broker_api_versions_command;
extern const Command cluster_command;
extern const Command configs_command;
extern const Command console_consumer_command;
extern const Command console_producer_command;
extern const Command consumer_groups_command;
extern const Command consumer_perf_test_command;
extern const Command delegation_tokens_command;
extern const Command delete_records_command;
extern const Command doctor_command;
extern const Command dump_log_command;
extern const Command e2e_latency_command;
extern const Command get_offsets_command;
extern const Command leader_election_command;
extern const Command log_dirs_command;
extern const Command migrate_command;
extern const Command preferred_replica_election_command;
extern const Command producer_perf_test_command;
extern const Command reassign_partitions_command;
extern const Command replica_verification_command;
extern const Command rescue_command;
extern const Command storage_command;
extern const Command topics_command;
extern const Command transactions_command;
extern const Command zookeeper_security_migration_command;
extern const Command zookeeper_shell_command;
