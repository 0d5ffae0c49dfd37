/* storage.c - kafka-storage, of which only random-uuid makes sense with ZooKeeper. */
#include "base/error.h"
#include "base/uuid.h"
#include "tools/command.h"

static bool print_random_id(const Options *options G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return puts(uuid_format(uuid_random()).text) >= 0;
}

static bool refuse(const Options *options G_GNUC_UNUSED, GError **error)
{
    return fail(
        error, ERROR_CONFIG,
        CAUSE("This is for KRaft. Odradek runs with ZooKeeper, and its log directories need no formatting"),
        REMEDY("Set zookeeper.connect=localhost:2181 instead of process.roles, as config/server.properties does."));
}

/* Known only so that a line from a KRaft tutorial gets the explanation. */
static const Option kraft_options[] = {
    {"add-scram", "credential", "For KRaft.", .alias = "S", .may_repeat = true},
    {"cluster-id", "id", "For KRaft.", .alias = "t"},
    {"config", "file", "For KRaft.", .alias = "c"},
    {"feature", "name=level", "For KRaft.", .alias = "f", .may_repeat = true},
    {"ignore-formatted", NULL, "For KRaft.", .alias = "g"},
    {"initial-controllers", "list", "For KRaft.", .alias = "I"},
    {"no-initial-controllers", NULL, "For KRaft.", .alias = "N"},
    {"release-version", "version", "For KRaft.", .alias = "r"},
    {"standalone", NULL, "For KRaft.", .alias = "s"},
    {0},
};

static const Command random_uuid_command = {"random-uuid", "Prints a random id.", .run = print_random_id};
/* It takes words, which are left over if the variable after -t is empty. */
static const Command format_command = {"format", "Refused: it is for KRaft.", kraft_options, refuse, .words = "..."};
static const Command info_command = {"info", "Refused: it is for KRaft.", kraft_options, refuse};

const Command storage_command = {
    "storage",
    "Prints a random id. Log directories need no formatting.",
    .examples = "random-uuid",
    .subcommands = (const Command *const[]){&random_uuid_command, &format_command, &info_command, NULL},
};
