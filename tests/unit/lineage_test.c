#include "migration/lineage.h"
#include "migration/old_defaults.h"
#include "migration/releases.h"
#include "tests/unit/unit.h"

#define V(text) ibp_parse(text)
#define LIST(Type, ...)                                                     \
    {                                                                       \
        (Type[]){__VA_ARGS__}, sizeof((Type[]){__VA_ARGS__}) / sizeof(Type) \
    }
#define PEERS(...) .peers = LIST(Peer, __VA_ARGS__)
#define NOTES(...) .notes = LIST(BrokerNote, __VA_ARGS__)

#define KAFKA(number, its_release, speaks)                                           \
    {                                                                                \
        number, .kind = PEER_KAFKA, .release = V(its_release), .protocol = V(speaks) \
    }
#define ODRADEK(number, speaks)                             \
    {                                                       \
        number, .kind = PEER_ODRADEK, .protocol = V(speaks) \
    }
#define NOTE(number, speaks, release)                                       \
    {                                                                       \
        number, .lineage = { V(speaks), V(speaks), V(release), V(release) } \
    }
#define NATIVE_NOTE(number, speaks)                 \
    {                                               \
        number, .lineage = { V(speaks), V(speaks) } \
    }

/* The broker that starts is number 0. */
#define ON_KAFKAS_FILES(...)                                         \
    (Evidence)                                                       \
    {                                                                \
        .author = AUTHOR_KAFKA, .has_cluster_run = true, __VA_ARGS__ \
    }
#define ON_NO_FILES(...)                     \
    (Evidence)                               \
    {                                        \
        .has_cluster_run = true, __VA_ARGS__ \
    }

enum {
    LEFT_BY_0_10 =
        TRACE_NO_STORED_CLUSTER_ID | TRACE_NO_PRODUCER_ID_BLOCK | TRACE_NO_LOG_DIR_EVENTS | TRACE_NO_FEATURES,
    LEFT_BY_0_11 = TRACE_NO_STORED_CLUSTER_ID | TRACE_PRODUCER_ID_BLOCK | TRACE_NO_LOG_DIR_EVENTS | TRACE_NO_FEATURES,
    ZNODES_SINCE_1_0 = TRACE_PRODUCER_ID_BLOCK | TRACE_LOG_DIR_EVENTS,
    LEFT_BY_1_0 = ZNODES_SINCE_1_0 | TRACE_NO_STORED_CLUSTER_ID | TRACE_NO_FEATURES,
    LEFT_BY_2_4 = ZNODES_SINCE_1_0 | TRACE_STORED_CLUSTER_ID | TRACE_NO_FEATURES,
    LEFT_BY_2_8 = ZNODES_SINCE_1_0 | TRACE_STORED_CLUSTER_ID | TRACE_FEATURES_1 | TRACE_TOPIC_IDS,
    LEFT_BY_3_3 = ZNODES_SINCE_1_0 | TRACE_STORED_CLUSTER_ID | TRACE_FEATURES_2 | TRACE_TOPIC_IDS,
    LEFT_BY_ODRADEK = ZNODES_SINCE_1_0 | TRACE_CLEAN_MARKER_WITH_EPOCH | TRACE_START_OFFSET_CHECKPOINT,
};

/* "PROTOCOL as RELEASES", "PROTOCOL as itself", or "refused" and the version in the line to add. */
static void expect(const char *outcome, Evidence evidence)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GError) error = NULL;
    Verdict verdict;
    const Lineage *lineage = &verdict.lineage;
    if (lineage_decide(&evidence, &arena, &verdict, &error)) {
        const char *releases = lineage->oldest_release
                                   ? release_range_text(&arena, lineage->oldest_release, lineage->newest_release)
                                   : "itself";
        ck_assert_str_eq(arena_printf(&arena, "%s as %s", version_text(&arena, lineage->protocol), releases).data,
                         outcome);
        ck_assert(verdict.protocol_reason && verdict.release_reason);
    } else {
        const char *line = strstr(error->message, "line: inter.broker.protocol.version=");
        ck_assert_str_eq(arena_printf(&arena, "refused%s", line ? strchr(line, '=') : "").data, outcome);
    }
}

TEST(lineage, a_cluster_that_odradek_created_runs_the_newest)
{
    expect("3.9 as itself", (Evidence){0});
    expect("3.9 as itself", ON_NO_FILES(NOTES(NATIVE_NOTE(1, "3.9"))));
    expect("3.9 as itself", ON_NO_FILES(NOTES(NATIVE_NOTE(0, "2.6"))));
    expect("0.10.2 as itself", (Evidence){.configured_protocol = V("0.10.2")});
}

TEST(lineage, so_does_one_from_the_version_that_left_no_notes)
{
    unsigned traces = LEFT_BY_ODRADEK | TRACE_FEATURES_2;
    expect("3.9 as itself", (Evidence){.author = AUTHOR_ODRADEK, .has_cluster_run = true, .traces = traces});
    expect("3.9 as itself", ON_NO_FILES(.traces = traces, PEERS(ODRADEK(1, "3.9"))));
}

TEST(lineage, what_that_version_left_in_an_old_cluster_is_not_taken_for_a_later_kafka)
{
    Evidence evidence = {
        .author = AUTHOR_ODRADEK, .has_cluster_run = true, .traces = LEFT_BY_ODRADEK | TRACE_NO_FEATURES};
    expect("refused=0.10.2", evidence);
}

TEST(lineage, live_kafka_brokers_give_the_protocol_and_the_release)
{
    expect("0.10.2 as 0.10.2", ON_KAFKAS_FILES(PEERS(KAFKA(1, "0.10.2", "0.10.2"))));
    expect("2.4 as 2.8", ON_KAFKAS_FILES(PEERS(KAFKA(1, "2.8", "2.4"), KAFKA(2, "2.8", "2.4"))));
    expect("2.4 as 2.4 to 2.8", ON_KAFKAS_FILES(PEERS(KAFKA(1, "2.4", "2.4"), KAFKA(2, "2.8", "2.4"))));
    expect("1.1 as 1.1", ON_NO_FILES(PEERS(KAFKA(1, "1.1", "1.1"))));
    expect("2.8 as 2.8", ON_KAFKAS_FILES(PEERS(KAFKA(1, "2.8", "2.8")), NOTES(NOTE(0, "1.1", "1.1"))));
    expect("2.8 as 2.8", (Evidence){PEERS(KAFKA(1, "2.8", "2.8")), NOTES(NATIVE_NOTE(0, "3.9"))});
}

TEST(lineage, conflicts_are_refused_with_a_line_that_every_broker_understands)
{
    expect("refused=2.4", ON_KAFKAS_FILES(PEERS(KAFKA(1, "2.8", "2.8"), KAFKA(2, "2.4", "2.4"))));
    expect("refused=2.4", ON_KAFKAS_FILES(.traces = LEFT_BY_2_8, PEERS(KAFKA(1, "2.8", "2.4"))));
    expect("refused=1.1", ON_NO_FILES(PEERS(ODRADEK(1, "1.1"), ODRADEK(2, "3.9")), NOTES(NOTE(1, "1.1", "1.1"))));
    expect("refused=2.3", ON_KAFKAS_FILES(.traces = TRACE_FEATURES_DISABLED | TRACE_GROUP_WITH_INSTANCE_IDS));
    expect("refused=2.8", ON_KAFKAS_FILES(.traces = LEFT_BY_2_8 | TRACE_CLEAN_MARKER_WITH_EPOCH));
    expect("refused=2.8", ON_KAFKAS_FILES(.configured_protocol = V("3.9"), PEERS(KAFKA(1, "2.8", "2.8"))));
}

TEST(lineage, a_cluster_from_before_0_10_2_is_refused)
{
    expect("refused", ON_KAFKAS_FILES(PEERS({1, .kind = PEER_KAFKA})));
    expect("refused", ON_KAFKAS_FILES(PEERS(KAFKA(1, "1.1", "0.10.1"))));
    expect("refused", (Evidence){.author = AUTHOR_KAFKA, .traces = TRACE_NO_CLUSTER_ID});
}

TEST(lineage, with_no_broker_to_ask_only_what_the_traces_prove_is_used)
{
    expect("0.10.2 as 0.10.2", ON_KAFKAS_FILES(.traces = LEFT_BY_0_10));
    expect("0.11.0 as 0.11.0", ON_KAFKAS_FILES(.traces = LEFT_BY_0_11, PEERS({1, .kind = PEER_SILENT})));
    expect("1.0 as 1.0 to 2.3", ON_KAFKAS_FILES(.traces = LEFT_BY_1_0));
    expect("2.1 as 2.1 to 2.3", ON_KAFKAS_FILES(.traces = LEFT_BY_1_0 | TRACE_ZSTD));
    expect("2.4 as 2.4 to 2.6", ON_KAFKAS_FILES(.traces = LEFT_BY_2_4));
    expect("2.8 as 2.8 to 3.9", ON_KAFKAS_FILES(.traces = LEFT_BY_2_8));
    expect("2.8 as 2.8 to 3.9", ON_KAFKAS_FILES(.traces = TRACE_FEATURES_1 | TRACE_TOPIC_ZNODE_WITH_ID));
    expect("3.3 as 3.3 to 3.9", ON_KAFKAS_FILES(.traces = LEFT_BY_3_3));
    expect("3.7 as 3.7 to 3.9", ON_KAFKAS_FILES(.traces = LEFT_BY_3_3 | TRACE_CLEAN_MARKER_WITH_EPOCH));
    expect("0.10.2 as 0.10.2", ON_NO_FILES(.traces = LEFT_BY_0_10 & ~TRACE_NO_STORED_CLUSTER_ID));
    expect("0.10.2 as 0.10.2 to 3.9", (Evidence){.author = AUTHOR_KAFKA});
}

TEST(lineage, a_configured_protocol_does_not_make_the_release_later_than_the_traces_allow)
{
    expect("3.9 as 0.10.2", ON_KAFKAS_FILES(.configured_protocol = V("3.9"), .traces = LEFT_BY_0_10));
    expect("2.2 as 2.2 to 2.3", ON_KAFKAS_FILES(.configured_protocol = V("2.2"), .traces = LEFT_BY_1_0));
    expect("0.10.2 as 2.4 to 2.6", ON_KAFKAS_FILES(.configured_protocol = V("0.10.2"), .traces = LEFT_BY_2_4));
}

TEST(lineage, a_note_outweighs_the_traces_that_odradek_leaves)
{
    unsigned traces = LEFT_BY_ODRADEK | TRACE_FEATURES_DISABLED;
    expect("0.10.2 as 0.10.2", ON_KAFKAS_FILES(.traces = traces, NOTES(NOTE(0, "0.10.2", "0.10.2"))));
    expect("0.10.2 as 0.10.2", ON_KAFKAS_FILES(.traces = traces, NOTES(NOTE(1, "0.10.2", "0.10.2"))));
    expect("1.1 as 1.1", ON_NO_FILES(.traces = traces, PEERS(ODRADEK(1, "1.1")), NOTES(NOTE(1, "1.1", "1.1"))));
}

TEST(lineage, raising_the_protocol_keeps_the_release_and_moves_no_other_broker)
{
    expect("3.9 as 0.11.0", ON_KAFKAS_FILES(.configured_protocol = V("3.9"), NOTES(NOTE(0, "0.11.0", "0.11.0"))));
    expect("0.11.0 as 0.11.0", ON_KAFKAS_FILES(.traces = LEFT_BY_3_3, PEERS(ODRADEK(1, "3.9")),
                                               NOTES(NOTE(0, "0.11.0", "0.11.0"), NOTE(1, "3.9", "0.11.0"))));
    expect("3.9 as 0.11.0",
           ON_NO_FILES(.traces = LEFT_BY_3_3, PEERS(ODRADEK(1, "3.9")), NOTES(NOTE(1, "3.9", "0.11.0"))));
}

TEST(lineage, a_raise_that_was_undone_is_not_taken_for_an_upgrade_of_kafka)
{
    BrokerNote undone = NOTE(0, "0.11.0", "0.11.0");
    undone.lineage.highest_protocol = V("2.8");
    expect("0.11.0 as 0.11.0", ON_KAFKAS_FILES(.traces = TRACE_OFFSET_WITH_EPOCH, NOTES(undone)));
}

TEST(lineage, a_note_from_before_a_rollback_and_an_upgrade_gives_way)
{
    expect("2.8 as 2.8 to 3.9", ON_KAFKAS_FILES(.traces = LEFT_BY_2_8, NOTES(NOTE(0, "1.1", "1.1"))));
    expect("2.2 as 2.2",
           ON_KAFKAS_FILES(PEERS(ODRADEK(1, "2.2")), NOTES(NOTE(0, "1.1", "1.1"), NOTE(1, "2.2", "2.2"))));
}

TEST(lineage, a_broker_can_restart_while_kafka_is_being_upgraded)
{
    expect("2.4 as 2.8",
           ON_KAFKAS_FILES(PEERS(KAFKA(1, "2.8", "2.8"), KAFKA(2, "2.8", "2.4")), NOTES(NOTE(0, "2.4", "2.4"))));
}

static void expect_lines(const char *expected, const char *protocol, const char *oldest, const char *newest,
                         const char *file)
{
    g_autoptr(Properties) written = properties_parse(str_of(file), NULL);
    g_autoptr(Properties) lines = old_defaults_for(&(Lineage){V(protocol), V(protocol), V(oldest), V(newest)}, written);
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_PROPERTY (line, lines)
        g_string_append_printf(text, "%s=%s ", line->name, line->value);
    ck_assert_str_eq(g_strchomp(text->str), expected);
}

#define BEFORE_2_5 "zookeeper.session.timeout.ms=6000 replica.lag.time.max.ms=10000 message.max.bytes=1000012 "
#define BEFORE_2_0 "offsets.retention.minutes=1440 group.max.session.timeout.ms=300000 " BEFORE_2_5
#define BEFORE_3_4 "producer.id.expiration.ms=604800000"

TEST(lineage, each_release_keeps_its_own_defaults)
{
    expect_lines("", "3.9", "3.9", "3.9", "");
    expect_lines("", "3.9", "", "", "");
    expect_lines("inter.broker.protocol.version=3.4", "3.4", "3.4", "3.4", "");
    expect_lines("inter.broker.protocol.version=2.4 " BEFORE_2_5 BEFORE_3_4, "2.4", "2.4", "2.4", "");
    expect_lines(
        "inter.broker.protocol.version=0.10.2 unclean.leader.election.enable=true "
        "group.initial.rebalance.delay.ms=0 log.message.format.version=0.10.2 delete.topic.enable=false " BEFORE_2_0
            BEFORE_3_4,
        "0.10.2", "0.10.2", "0.10.2", "");
}

TEST(lineage, the_file_beats_an_old_default_and_a_raise_does_not)
{
    expect_lines("delete.topic.enable=false " BEFORE_2_0 BEFORE_3_4, "3.9", "0.11.0", "0.11.0", "");
    expect_lines(BEFORE_2_0 "producer.id.expiration.ms=5", "2.8", "0.11.0", "0.11.0",
                 "inter.broker.protocol.version=2.8\ndelete.topic.enable=true\ntransactional.id.expiration.ms=5");
}

TEST(lineage, an_uncertain_release_gets_the_defaults_that_lose_nothing)
{
    expect_lines("delete.topic.enable=false " BEFORE_3_4, "3.9", "0.10.2", "3.9", "");
}
