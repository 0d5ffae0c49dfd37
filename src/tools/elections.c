/* elections.c - kafka-leader-election, and kafka-preferred-replica-election, which came before it. */
#include "api/partition_map.h"
#include "base/error.h"
#include "tools/command.h"
#include "tools/connect.h"
#include "tools/java_errors.h"
#include "tools/java_order.h"
#include "tools/partition_file.h"
#include "tools/stored_topics.h"
#include "zk/paths.h"
#include "zk/topic_znodes.h"
#include "zk/writes.h"

#define FILE_OPTION                                                                                                  \
    {                                                                                                                \
        "path-to-json-file", "file", "The partitions: {\"partitions\": [{\"topic\": \"orders\", \"partition\": 0}]}" \
    }
#define ADMIN_CONFIG_OPTION                                                                           \
    {                                                                                                 \
        "admin.config", "file", "Client settings, for --bootstrap-server.", .alias = "command-config" \
    }

enum { PREFERRED_ELECTION, UNCLEAN_ELECTION };

/* How each command words its outcomes. */
typedef struct {
    const char *election; /* "preferred leader election" */
    const char *not_needed;
} Wording;

typedef struct {
    TopicPartition name;
    const ElectLeadersPartitionResult *result;
} Outcome;

typedef ARRAY_OF(Outcome) Outcomes;

/* Null for all partitions. */
static bool read_partitions(Arena *arena, const Options *options, TopicPartitionArray *partitions, GError **error)
{
    *partitions = (TopicPartitionArray){.is_null = true};
    PartitionFile file;
    if (!options_has(options, "path-to-json-file"))
        return true;
    if (!partition_file_read(arena, options_get(options, "path-to-json-file"), &file, error))
        return false;
    ARENA_ARRAY_RESERVE(arena, partitions, file.partitions.count);
    FOR_EACH (listed, file.partitions)
        ARRAY_PUSH(partitions, listed->name);
    return true;
}

static ElectLeadersRequest request_for(Arena *arena, int8_t type, TopicPartitionArray partitions, int32_t timeout_ms)
{
    PartitionMap *map = partition_map_new(arena);
    FOR_EACH (name, partitions)
        partition_map_put(map, *name, NULL);
    PartitionGroups topics = partition_map_by_topic(map);
    ElectLeadersRequest request = {.election_type = type, .timeout_ms = timeout_ms};
    ARENA_ARRAY_RESERVE(arena, &request.topic_partitions, topics.count);
    request.topic_partitions.is_null = partitions.is_null;
    FOR_EACH (topic, topics)
        ARRAY_PUSH(&request.topic_partitions, (ElectLeadersTopic){topic->name, partition_group_indexes(arena, topic)});
    return request;
}

static KafkaError first_error(const void *answer)
{
    const ElectLeadersResponse *response = answer;
    FOR_EACH (topic, response->replica_election_results)
        FOR_EACH (result, topic->partition_result)
            if (result->error_code == KAFKA_NOT_CONTROLLER)
                return KAFKA_NOT_CONTROLLER;
    return response->error_code;
}

/* `code` is KAFKA_UNKNOWN_SERVER_ERROR for all that failed. */
static Outcomes select_outcomes(Arena *arena, const ElectLeadersResponse *response, KafkaError code)
{
    size_t count = 0;
    FOR_EACH (topic, response->replica_election_results)
        count += topic->partition_result.count;
    Outcomes outcomes;
    ARENA_ARRAY_RESERVE(arena, &outcomes, count);
    FOR_EACH (topic, response->replica_election_results) {
        FOR_EACH (result, topic->partition_result) {
            bool has_failed = result->error_code && result->error_code != KAFKA_ELECTION_NOT_NEEDED;
            if (code == (has_failed ? KAFKA_UNKNOWN_SERVER_ERROR : result->error_code))
                ARRAY_PUSH(&outcomes, (Outcome){{topic->topic, result->partition_id}, result});
        }
    }
    JAVA_SORT(outcomes, java_hash_of_partition);
    return outcomes;
}

static void print_names(const char *start, const char *subject, Outcomes outcomes)
{
    if (outcomes.count == 0)
        return;
    printf("%s %s for partitions ", start, subject);
    FOR_EACH (outcome, outcomes)
        printf("%s%.*s-%d", outcome == outcomes.items ? "" : ", ", TOPIC_PARTITION_ARGS(outcome->name));
    putchar('\n');
}

static bool elect(Arena *arena, const Options *options, int8_t type, TopicPartitionArray partitions, Wording wording,
                  GError **error)
{
    g_autoptr(AdminClient) admin = connect_to_brokers(options, error);
    if (!admin)
        return false;
    ElectLeadersRequest request = request_for(arena, type, partitions, admin_client_timeout_ms(admin));
    const ElectLeadersResponse *response =
        admin_client_call_controller(admin, API_ELECT_LEADERS, &request, first_error, error);
    if (!response)
        return false;
    if (response->error_code)
        return fail(error, ERROR_NETWORK, CAUSE("The controller answered %s", kafka_error_name(response->error_code)),
                    NO_REMEDY);

    print_names("Successfully completed", wording.election, select_outcomes(arena, response, KAFKA_NONE));
    print_names(wording.not_needed, "replica already elected",
                select_outcomes(arena, response, KAFKA_ELECTION_NOT_NEEDED));
    Outcomes failures = select_outcomes(arena, response, KAFKA_UNKNOWN_SERVER_ERROR);
    FOR_EACH (failure, failures)
        printf("Error completing %s for partition: %.*s-%d: %s\n", wording.election,
               TOPIC_PARTITION_ARGS(failure->name),
               java_error_text(arena, failure->result->error_code, failure->result->error_message));
    return failures.count == 0 ||
           fail(error, ERROR_CONFIG, CAUSE("%zu replica(s) could not be elected", failures.count), NO_REMEDY);
}

static bool check_one_choice(const Options *options, GError **error)
{
    if (options_has(options, "topic") + options_has(options, "all-topic-partitions") +
            options_has(options, "path-to-json-file") !=
        1)
        return fail(error, ERROR_CONFIG,
                    CAUSE("One and only one of the following options is required: topic, all-topic-partitions, "
                          "path-to-json-file"),
                    NO_REMEDY);
    if (options_has(options, "topic") || options_has(options, "partition"))
        return options_require(options, "topic", error) && options_require(options, "partition", error);
    return true;
}

static bool run_leader_election(const Options *options, GError **error)
{
    g_auto(Arena) arena = {0};
    TopicPartitionArray partitions;
    int64_t index = 0;
    if (!options_require(options, "bootstrap-server", error) || !options_require(options, "election-type", error) ||
        !check_one_choice(options, error) || !options_get_number(options, "partition", 0, INT32_MAX, &index, error) ||
        !read_partitions(&arena, options, &partitions, error))
        return false;
    TopicPartition single = {str_of(options_get(options, "topic")), (int32_t)index};
    if (single.topic.data)
        partitions = (TopicPartitionArray){&single, 1};

    const char *type = options_get(options, "election-type");
    if (g_ascii_strcasecmp(type, "preferred") == 0)
        return elect(&arena, options, PREFERRED_ELECTION, partitions, (Wording){"leader election (PREFERRED)", "Valid"},
                     error);
    if (g_ascii_strcasecmp(type, "unclean") == 0)
        return elect(&arena, options, UNCLEAN_ELECTION, partitions, (Wording){"leader election (UNCLEAN)", "Valid"},
                     error);
    return fail(error, ERROR_CONFIG, CAUSE("--election-type is \"%s\"", type), REMEDY("Give preferred or unclean."));
}

static const char *join_names(Arena *arena, TopicPartitionArray partitions, const char *separator)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (name, partitions)
        g_string_append_printf(text, "%s%.*s-%d", text->len ? separator : "", TOPIC_PARTITION_ARGS(*name));
    return arena_cstr(arena, str_of(text->str));
}

static bool elect_by_znode(Arena *arena, Zk zk, TopicPartitionArray wanted, GError **error)
{
    /* Scala names a set by how it is stored. */
    enum { LARGEST_PLAIN_SET = 4 };
    PartitionMap *existing = stored_topics_read(arena, zk, error);
    if (!existing)
        return false;
    TopicPartitionArray chosen;
    ARENA_ARRAY_RESERVE(arena, &chosen, partition_map_count(existing));
    PartitionGroups topics = wanted.is_null ? partition_map_by_topic(existing) : (PartitionGroups){0};
    FOR_EACH (topic, topics)
        FOR_EACH (member, topic->members)
            ARRAY_PUSH(&chosen, member->name);
    FOR_EACH (name, wanted)
        if (partition_map_contains(existing, *name))
            ARRAY_PUSH(&chosen, *name);

    ZkStatus status = zk_create(zk, ZK_PREFERRED_ELECTION, znode_encode_partitions(arena, chosen));
    if (status == ZK_NODE_EXISTS)
        return fail(error, ERROR_ZOOKEEPER, CAUSE("Preferred replica leader election currently in progress"),
                    REMEDY("Try again once the controller has removed " ZK_PREFERRED_ELECTION "."));
    if (!zk_check(status, "create", ZK_PREFERRED_ELECTION, error))
        return false;
    printf("Created preferred replica election path with %s\n", join_names(arena, chosen, ","));
    printf("Successfully started preferred replica election for partitions %s(%s)\n",
           (wanted.is_null ? chosen.count : wanted.count) > LARGEST_PLAIN_SET ? "HashSet" : "Set",
           join_names(arena, chosen, ", "));
    FOR_EACH (name, wanted)
        if (!partition_map_contains(existing, *name))
            printf("Skipping preferred replica leader election for partition %.*s-%d since it doesn't exist.\n",
                   TOPIC_PARTITION_ARGS(*name));
    return true;
}

static bool run_preferred_election(const Options *options, GError **error)
{
    g_auto(Arena) arena = {0};
    TopicPartitionArray partitions;
    puts("This tool is deprecated. Please use kafka-leader-election tool. Tracking issue: KAFKA-8405");
    if (!connect_check_one_way(options, error) || !read_partitions(&arena, options, &partitions, error))
        return false;
    if (!options_has(options, "zookeeper"))
        return elect(&arena, options, PREFERRED_ELECTION, partitions,
                     (Wording){"preferred leader election", "Preferred"}, error);

    puts("Warning: --zookeeper is deprecated and will be removed in a future version of Kafka.\n"
         "Use --bootstrap-server instead to specify a broker to connect to.");
    g_autoptr(ZkSession) session = connect_to_zookeeper(options, error);
    return session && elect_by_znode(&arena, zk_within(zk_of(session), ZOOKEEPER_PATIENCE_MS), partitions, error);
}

static const Option leader_election_options[] = {
    BOOTSTRAP_SERVER_OPTION,
    ADMIN_CONFIG_OPTION,
    {"election-type", "preferred|unclean",
     "Preferred gives the lead to the first replica, if it is in sync. Unclean gives a partition with no leader any "
     "live replica, which may lose records."},
    {"topic", "topic", "With --partition: the one partition."},
    {"partition", "number", "With --topic: the one partition."},
    {"all-topic-partitions", NULL, "Every partition that needs it."},
    FILE_OPTION,
    {0},
};

static const Option preferred_election_options[] = {
    BOOTSTRAP_SERVER_OPTION, ADMIN_CONFIG_OPTION, ZOOKEEPER_OPTION, FILE_OPTION, {0},
};

const Command leader_election_command = {
    "leader-election",
    "Elect the preferred leaders of partitions, or unclean ones.",
    leader_election_options,
    run_leader_election,
    .examples = "--bootstrap-server localhost:9092 --election-type preferred --all-topic-partitions\n"
                "--bootstrap-server localhost:9092 --election-type unclean --topic orders --partition 0",
};

const Command preferred_replica_election_command = {
    "preferred-replica-election",
    "Give the lead of every partition, or of some, back to its first replica.",
    preferred_election_options,
    run_preferred_election,
    .examples = "--zookeeper localhost:2181\n"
                "--bootstrap-server localhost:9092 --path-to-json-file partitions.json",
};
