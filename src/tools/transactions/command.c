/* command.c - kafka-transactions: its subcommands and their flags. */
#include "tools/command.h"

#include "tools/connect.h"
#include "tools/transactions/transactions.h"

static bool inquire(const Options *options, bool (*subcommand)(const Inquiry *, GError **), GError **error)
{
    g_autoptr(AdminClient) admin = connect_to_brokers(options, error);
    g_auto(Arena) arena = {0};
    Leaders *leaders = admin ? leaders_new(admin, &arena, error) : NULL;
    return leaders && subcommand(&(Inquiry){options, admin, leaders, &arena}, error);
}

#define DEFINE_RUN(name)                                           \
    static bool run_##name(const Options *options, GError **error) \
    {                                                              \
        return inquire(options, transactions_##name, error);       \
    }

DEFINE_RUN(list)
DEFINE_RUN(describe)
DEFINE_RUN(describe_producers)
DEFINE_RUN(find_hanging)
DEFINE_RUN(abort)

#define EXAMPLE "--bootstrap-server localhost:9092 "

static const Command list_command = {
    "list",
    "Lists the transactional ids.",
    (const Option[]){
        {"duration-filter", "ms", "Only those whose transaction began longer ago than this."},
        JSON_OPTION,
        {0},
    },
    run_list,
    .examples = EXAMPLE "list",
};

static const Command describe_command = {
    "describe",
    "Shows what the coordinator knows of a transactional id.",
    (const Option[]){
        {"transactional-id", "id", "The id to describe."},
        JSON_OPTION,
        {0},
    },
    run_describe,
    .examples = EXAMPLE "describe --transactional-id payments",
};

static const Command describe_producers_command = {
    "describe-producers",
    "Shows the producers that a partition remembers.",
    (const Option[]){
        {"topic", "name", "The partition's topic."},
        {"partition", "number", "The partition."},
        {"broker-id", "id", "Ask this replica instead of the leader."},
        JSON_OPTION,
        {0},
    },
    run_describe_producers,
    .examples = EXAMPLE "describe-producers --topic orders --partition 0",
};

static const Command find_hanging_command = {
    "find-hanging",
    "Finds open transactions that no coordinator will end.",
    (const Option[]){
        {"broker-id", "id", "Search this broker's replicas."},
        {"topic", "name", "Search this topic."},
        {"partition", "number", "Search only this partition of it."},
        {"max-transaction-timeout", "minutes", "Pass over those that were written to since then (default 15)."},
        JSON_OPTION,
        {0},
    },
    run_find_hanging,
    .examples = EXAMPLE "find-hanging --broker-id 0",
};

static const Command abort_command = {
    "abort",
    "Aborts a hanging transaction in one partition.",
    (const Option[]){
        {"topic", "name", "The partition's topic."},
        {"partition", "number", "The partition."},
        {"start-offset", "offset", "Where the transaction starts, as find-hanging shows."},
        {"producer-id", "id", "With the next two, in place of --start-offset, for Kafka before 3.0."},
        {"producer-epoch", "epoch", "See --producer-id."},
        {"coordinator-epoch", "epoch", "See --producer-id."},
        {0},
    },
    run_abort,
    .examples = EXAMPLE "abort --topic orders --partition 0 --start-offset 1250",
};

const Command transactions_command = {
    "transactions",
    "Shows transactions, and finds and aborts those that hang.",
    (const Option[]){BOOTSTRAP_SERVER_OPTION, COMMAND_CONFIG_OPTION, {0}},
    .examples = EXAMPLE "list\n" EXAMPLE "find-hanging --topic orders",
    .subcommands = (const Command *const[]){&list_command, &describe_command, &describe_producers_command,
                                            &find_hanging_command, &abort_command, NULL},
};
