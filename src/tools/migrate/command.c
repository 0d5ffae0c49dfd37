/* command.c - odradek migrate. */
#include "tools/json_output.h"
#include "tools/migrate/migrate.h"

const Command migrate_command = {
    .name = "migrate",
    .summary = "Prepares and watches the swap of Apache Kafka's brokers for Odradek, and changes nothing.",
    .options = (const Option[]){JSON_OPTION, {0}},
    .examples = "check /etc/kafka/server.properties\n"
                "status --zookeeper localhost:2181\n"
                "safe-to-stop 2 --zookeeper localhost:2181 --wait",
    .subcommands =
        (const Command *const[]){&migrate_check_command, &migrate_status_command, &migrate_safe_to_stop_command, NULL},
};
