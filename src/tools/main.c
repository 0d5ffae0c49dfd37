/* main.c - odradek: every command-line tool, in one program. */
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "secrets/command_line.h"
#include "secrets/jvm_options.h"
#include "secrets/kerberos.h"
#include "tools/completion.h"
#include "tools/manual.h"

/* clang-format off */
static const Command *const commands[] = {
    &acls_command,
    &broker_api_versions_command,
    &cluster_command,
    &configs_command,
    &console_consumer_command,
    &console_producer_command,
    &consumer_groups_command,
    &consumer_perf_test_command,
    &delegation_tokens_command,
    &delete_records_command,
    &doctor_command,
    &dump_log_command,
    &e2e_latency_command,
    &get_offsets_command,
    &leader_election_command,
    &log_dirs_command,
    &migrate_command,
    &preferred_replica_election_command,
    &producer_perf_test_command,
    &reassign_partitions_command,
    &replica_verification_command,
    &rescue_command,
    &storage_command,
    &topics_command,
    &transactions_command,
    &zookeeper_security_migration_command,
    &zookeeper_shell_command,
    NULL,
};
/* clang-format on */

static void list_commands(FILE *stream)
{
    fputs("Usage: odradek COMMAND [OPTION]...\n", stream);
    command_print_list(commands, stream);
    fputs("\nA command without options lists them. For completion in Bash: source <(odradek --completion)\n", stream);
}

/* A reader that has had enough, such as head, is no failure. A full disk is. */
static bool check_output(GError **error)
{
    struct pollfd output = {STDOUT_FILENO};
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           (poll(&output, 1, 0) > 0 && (output.revents & (POLLERR | POLLHUP))) ||
           fail(error, ERROR_STORAGE, CAUSE("Standard output did not take all of the output"),
                REMEDY("Check that its disk has room."));
}

int main(int argc, char **argv)
{
    command_line_conceal(argv);
    if (argc < 2 || g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, argv[1])) {
        list_commands(argc < 2 ? stderr : stdout);
        return argc < 2 ? EXIT_FAILURE : EXIT_SUCCESS;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts(PACKAGE_STRING);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(argv[1], "--completion")) {
        completion_print(commands);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(argv[1], "--manual")) {
        manual_print(commands);
        return EXIT_SUCCESS;
    }

    kerberos_follow_jvm_options();
    if (jvm_options_ignored())
        fprintf(stderr, "%s.\n", jvm_options_ignored());
    g_autoptr(GError) error = NULL;
    const Command *command = command_find(commands, argv[1], &error);
    if (command && command_run(command, argv + 2, &error) && check_output(&error))
        return EXIT_SUCCESS;
    if (error) {
        fflush(stdout);
        fprintf(stderr, "%s\n", error->message);
    }
    return EXIT_FAILURE;
}
