#include "base/clock.h"
#include "cluster/metadata.h"
#include "tests/unit/unit.h"

static int32_t broker_ids[] = {3, 1, 2};

static UpdateMetadataPartition partition(int32_t index, int32_t leader)
{
    return (UpdateMetadataPartition){.partition_index = index,
                                     .leader = leader,
                                     .replicas = {broker_ids, 3},
                                     .isr = {broker_ids + 1, 2},
                                     .offline_replicas = {broker_ids, 1}};
}

static KafkaError update(MetadataCache *cache, const char *name, uint8_t id, UpdateMetadataPartition state)
{
    UpdateMetadataTopic topic = {str_of(name), {{id}}, {&state, 1}};
    return metadata_cache_apply(cache, &(UpdateMetadataRequest){.controller_id = 1, .topic_states = {&topic, 1}});
}

TEST(metadata, partitions_are_merged_and_old_snapshots_do_not_change)
{
    g_autoptr(MetadataCache) cache = metadata_cache_new();
    update(cache, "orders", 1, partition(2, 1));
    update(cache, "audit", 2, partition(0, 1));
    g_autoptr(Metadata) before = metadata_cache_get(cache);
    update(cache, "orders", 1, partition(0, 2));
    g_autoptr(Metadata) after = metadata_cache_get(cache);

    ck_assert_ptr_null(metadata_partition(before, (TopicPartition){STR("orders"), 0}));
    ck_assert_int_eq(metadata_partition(after, (TopicPartition){STR("orders"), 0})->leader, 2);
    ck_assert_ptr_null(metadata_partition(after, (TopicPartition){STR("orders"), 1}));
    ck_assert_ptr_null(metadata_partition(after, (TopicPartition){STR("orders"), -1}));
    ck_assert_ptr_eq(metadata_topic(before, STR("audit")), metadata_topic(after, STR("audit")));

    const PartitionMetadata *kept = metadata_partition(after, (TopicPartition){STR("orders"), 2});
    ck_assert_mem_eq(partition_metadata_replicas(kept).items, broker_ids, sizeof broker_ids);
    ck_assert_int_eq(partition_metadata_isr(kept).count, 2);
    ck_assert_int_eq(partition_metadata_isr(kept).items[1], 2);
    ck_assert_int_eq(partition_metadata_offline(kept).items[0], 3);
}

TEST(metadata, old_versions_give_brokers_and_partitions_too)
{
    g_autoptr(MetadataCache) cache = metadata_cache_new();
    UpdateMetadataEndpoint unnamed = {.host = STR("two"), .port = 2, .security_protocol = SECURITY_SSL};
    UpdateMetadataBroker brokers[] = {{.id = 2, .endpoints = {&unnamed, 1}},
                                      {.id = 1, .v0_host = STR("one"), .v0_port = 1}};
    UpdateMetadataPartition states[] = {partition(0, 1), partition(0, 2)};
    states[0].topic_name = states[1].topic_name = STR("orders");
    metadata_cache_apply(cache, &(UpdateMetadataRequest){.controller_id = 2,
                                                         .ungrouped_partition_states = {states, 2},
                                                         .live_brokers = {brokers, 2}});

    g_autoptr(Metadata) metadata = metadata_cache_get(cache);
    ck_assert_int_eq(metadata_controller_id(metadata), 2);
    ck_assert_str_eq(metadata_endpoint(metadata, 1, "PLAINTEXT")->host, "one");
    ck_assert_str_eq(metadata_endpoint(metadata, 2, "SSL")->host, "two");
    ck_assert_ptr_null(metadata_endpoint(metadata, 2, "PLAINTEXT"));
    ck_assert_int_eq(metadata_topic(metadata, STR("orders"))->partitions.count, 1);
    ck_assert_int_eq(metadata_partition(metadata, (TopicPartition){STR("orders"), 0})->leader, 2);
    ck_assert_ptr_null(metadata_topic_by_id(metadata, (Uuid){0}));
}

TEST(metadata, absurd_partitions_are_left_out)
{
    g_autoptr(MetadataCache) cache = metadata_cache_new();
    UpdateMetadataPartition crowded = partition(0, 1);
    crowded.isr = (Int32Array){(int32_t[MAX_REPLICAS + 1]){0}, MAX_REPLICAS + 1};
    ck_assert_int_eq(update(cache, "../etc", 1, partition(0, 1)), KAFKA_INVALID_TOPIC_EXCEPTION);
    ck_assert_int_eq(update(cache, "orders", 1, partition(-1, 1)), KAFKA_INVALID_PARTITIONS);
    ck_assert_int_eq(update(cache, "orders", 1, partition(INT32_MAX, 1)), KAFKA_INVALID_PARTITIONS);
    ck_assert_int_eq(update(cache, "orders", 1, crowded), KAFKA_INVALID_REPLICA_ASSIGNMENT);

    g_autoptr(Metadata) metadata = metadata_cache_get(cache);
    ck_assert_int_eq(metadata_topics(metadata).count, 0);
}

TEST(metadata, a_watcher_is_woken_by_the_next_snapshot)
{
    g_autoptr(MetadataCache) cache = metadata_cache_new();
    g_autoptr(Wakeup) wakeup = wakeup_new();
    MetadataWatch watch;
    metadata_cache_watch(cache, &watch, wakeup);
    update(cache, "orders", 1, partition(0, 1));
    int64_t deadline_ms = deadline_after(2000);
    wakeup_sleep(wakeup, -1, 0, deadline_ms);
    ck_assert_int_lt(monotonic_ms(), deadline_ms);
    metadata_cache_unwatch(cache, &watch);
}

enum { TOPICS = 8, PARTITIONS = 4, CHANGES_PER_UPDATE = 5, ABSENT = LEADER_DURING_DELETE };
static const char *const names[TOPICS] = {"b", "a", "ab", "a.b", "Z", "abc", "c", "_"};

static Uuid id_of(int topic)
{
    return (Uuid){{(uint8_t)(topic * 101 + 1)}};
}

static void assert_matches(const Metadata *metadata, int32_t leaders[TOPICS][PARTITIONS])
{
    size_t topic_count = 0;
    for (int t = 0; t < TOPICS; t++) {
        bool exists = false;
        for (int p = 0; p < PARTITIONS; p++) {
            const PartitionMetadata *found = metadata_partition(metadata, (TopicPartition){str_of(names[t]), p});
            ck_assert_int_eq(found ? found->leader : ABSENT, leaders[t][p]);
            exists |= found != NULL;
        }
        ck_assert_int_eq(metadata_topic(metadata, str_of(names[t])) != NULL, exists);
        ck_assert_ptr_eq(metadata_topic_by_id(metadata, id_of(t)), metadata_topic(metadata, str_of(names[t])));
        topic_count += exists;
    }
    ck_assert_int_eq(metadata_topics(metadata).count, topic_count);
}

TEST(metadata, random_updates_and_deletions_agree_with_a_plain_table)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(MetadataCache) cache = metadata_cache_new();
    int32_t leaders[TOPICS][PARTITIONS] = {[0 ... TOPICS - 1] = {[0 ... PARTITIONS - 1] = ABSENT}};
    for (int round = 0; round < 400; round++) {
        UpdateMetadataPartition states[CHANGES_PER_UPDATE];
        UpdateMetadataTopic topics[CHANGES_PER_UPDATE];
        for (int i = 0; i < CHANGES_PER_UPDATE; i++) {
            int t = g_rand_int_range(random, 0, TOPICS);
            int p = g_rand_int_range(random, 0, PARTITIONS);
            leaders[t][p] = g_rand_int_range(random, 0, 3) ? ABSENT : round;
            states[i] = partition(p, leaders[t][p]);
            topics[i] = (UpdateMetadataTopic){str_of(names[t]), id_of(t), {&states[i], 1}};
        }
        metadata_cache_apply(cache, &(UpdateMetadataRequest){.topic_states = {topics, CHANGES_PER_UPDATE}});
        g_autoptr(Metadata) metadata = metadata_cache_get(cache);
        assert_matches(metadata, leaders);
    }
}
