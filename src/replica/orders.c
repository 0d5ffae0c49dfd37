/* orders.c - what LeaderAndIsr, StopReplica and UpdateMetadata do to this broker. All of it runs under LOCK_CONTROL. */
#include "replica/replicas_private.h"

#include <inttypes.h>

#include "base/logging.h"
#include "replica/strays.h"
#include "storage/standing.h"

static KafkaError admit(Replicas *replicas, OrderSource source, const char *request_name)
{
    /* A newer broker epoch passes: the controller may see our registration before we learn its epoch. */
    int64_t broker_epoch = *replicas->options.broker_epoch;
    if (source.broker_epoch != NO_BROKER_EPOCH && source.broker_epoch < broker_epoch) {
        LOG_LIMITED(LEVEL_INFO,
                    "Refused %s from controller %d: it is for broker epoch %" PRId64 ", and this is %" PRId64 ".",
                    request_name, source.controller_id, source.broker_epoch, broker_epoch);
        return KAFKA_STALE_BROKER_EPOCH;
    }
    if (source.controller_epoch < replicas->controller_epoch) {
        LOG_LIMITED(LEVEL_INFO, "Refused %s from controller %d: its epoch is %d, and the current one is %d.",
                    request_name, source.controller_id, source.controller_epoch, replicas->controller_epoch);
        return KAFKA_STALE_CONTROLLER_EPOCH;
    }
    /* A controller uses one connection at a time, so it has given up on this order and sent it again. */
    if (source.controller_epoch == replicas->controller_epoch &&
        source.connection_number < replicas->controller_connection)
        return KAFKA_NETWORK_EXCEPTION;
    replicas->controller_epoch = source.controller_epoch;
    replicas->controller_connection = source.connection_number;
    if (replicas->first_broker_epoch == NO_BROKER_EPOCH)
        replicas->first_broker_epoch = MAX(broker_epoch, source.broker_epoch);
    return KAFKA_NONE;
}

static void leave_fetcher(Replicas *replicas, Partition *partition)
{
    if (partition->role == ROLE_FOLLOWER)
        fetchers_note(replicas->fetchers, partition->leader, partition);
}

static void announce_role(const Replicas *replicas, Partition *partition)
{
    if (replicas->options.on_role_change)
        replicas->options.on_role_change(replicas->options.context, partition, partition->role == ROLE_LEADER);
}

void replicas_step_down(Replicas *replicas, Partition *partition, Role role, int32_t leader, int32_t leader_epoch)
{
    leave_fetcher(replicas, partition);
    partition_step_down(partition, role, leader, leader_epoch);
    announce_role(replicas, partition);
    if (role == ROLE_FOLLOWER)
        fetchers_note(replicas->fetchers, leader, partition);
}

static bool is_legal(TopicPartition name)
{
    return topic_name_is_legal(name.topic) && name.partition >= 0 && name.partition < MAX_PARTITIONS_PER_TOPIC;
}

static KafkaError screen(const Replicas *replicas, const RoleOrder *order)
{
    if (!is_legal(order->name))
        return KAFKA_INVALID_TOPIC_EXCEPTION;
    const Partition *partition = g_hash_table_lookup(replicas->table, &order->name);
    if (partition && partition->role == ROLE_OFFLINE)
        return KAFKA_STORAGE_ERROR;
    if (order->state.leader_epoch <= (partition ? partition->leader_epoch : NO_EPOCH))
        return partition ? KAFKA_NONE : KAFKA_STALE_CONTROLLER_EPOCH; /* obey() looks closer */
    return replica_list_contains(&order->replicas, replicas->host.broker_id) ? KAFKA_NONE
                                                                             : KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
}

/* A new topic's config is announced by no notice, and a log does not keep the lists of throttled replicas. */
static bool needs_config(Replicas *replicas, const RoleOrder *order)
{
    if (order->result != KAFKA_NONE || g_hash_table_contains(replicas->table, &order->name))
        return false;
    g_autoptr(Log) log = log_store_find(replicas->options.logs, order->name);
    return !log || log_config(log).lists_throttled_replicas;
}

static GHashTable *read_needed_configs(Replicas *replicas, RoleOrders orders, Arena *arena)
{
    GHashTable *by_topic = g_hash_table_new(str_key_hash, str_key_equal);
    arena_defer(arena, (GDestroyNotify)g_hash_table_unref, by_topic);
    StrArray topics;
    ARENA_ARRAY_RESERVE(arena, &topics, orders.count);
    FOR_EACH (order, orders)
        if (needs_config(replicas, order) && g_hash_table_insert(by_topic, &order->name.topic, NULL))
            ARRAY_PUSH(&topics, order->name.topic);

    TopicSettings *configs = NULL;
    ZkStatus status = topics.count > 0 ? ZK_EXPIRED : ZK_OK;
    while (status == ZK_EXPIRED)
        status = replicas_read_configs(replicas, topics, arena, &configs);
    if (status != ZK_OK)
        return NULL;
    for (size_t i = 0; i < topics.count; i++)
        g_hash_table_insert(by_topic, &topics.items[i], &configs[i]);
    return by_topic;
}

static KafkaError host(Replicas *replicas, const RoleOrder *order, GHashTable *configs, Standing if_missing,
                       Partition **partition)
{
    LogStore *logs = replicas->options.logs;
    const TopicSettings *settings = g_hash_table_lookup(configs, &order->name.topic);
    Log *log = log_store_find(logs, order->name);
    if (!log) {
        /* Its records may be in the directory that failed, and an empty log must not take their place. */
        if (!order->is_new && log_store_has_offline_directory(logs))
            return KAFKA_STORAGE_ERROR;
        KafkaError error = log_store_create(logs, order->name, order->topic_id, &settings->log, &log);
        if (error != KAFKA_NONE)
            return error;
        log_set_standing(log, if_missing);
    }
    *partition = partition_new(&replicas->host, order->name, log);
    if (settings)
        partition_apply_throttles(*partition, settings);
    if (log_is_offline(log))
        partition_step_down(*partition, ROLE_OFFLINE, NO_LEADER, NO_EPOCH);

    LOCK_SCOPE(&replicas->table_lock);
    g_hash_table_insert(replicas->table, &(*partition)->name, *partition);
    return (*partition)->role == ROLE_OFFLINE ? KAFKA_STORAGE_ERROR : KAFKA_NONE;
}

static void take_role(Replicas *replicas, const RoleOrder *order, Partition *partition, bool refuses)
{
    int32_t leader = order->state.leader;
    partition->was_in_isr = replica_list_contains(&order->state.isr, replicas->host.broker_id);
    if (leader == replicas->host.broker_id && !refuses) {
        leave_fetcher(replicas, partition);
        partition_lead(partition, &order->state, &order->replicas, order->adding_count);
        announce_role(replicas, partition);
    } else {
        Role role = leader >= 0 && !refuses && !replicas->is_leaving ? ROLE_FOLLOWER : ROLE_STANDBY;
        replicas_step_down(replicas, partition, role, leader, order->state.leader_epoch);
    }
    logging_write_state_change(
        "[Broker id=%d] Is now %s of %s, with leader %d in epoch %d and ISR [%s], by controller epoch %d",
        replicas->host.broker_id,
        partition->role == ROLE_LEADER     ? "the leader"
        : partition->role == ROLE_FOLLOWER ? "a follower"
                                           : "an idle replica",
        partition->label, leader, order->state.leader_epoch, replica_list_format(&order->state.isr).text,
        replicas->controller_epoch);
}

static KafkaError refuse_to_lead(const Partition *partition, OrderSource source)
{
    if (source.hears_testimony)
        return KAFKA_REPLICA_NOT_AVAILABLE;
    LOG_LIMITED(LEVEL_ERROR,
                "Refusing to lead %s: this replica has lost committed records, and the others would truncate them too. "
                "Bring back its disk. Or stop this broker, set unclean.leader.election.enable=true for the topic, and "
                "start it again once another replica leads, if there is one.",
                partition->label);
    return KAFKA_STORAGE_ERROR;
}

static KafkaError obey(Replicas *replicas, OrderSource source, RoleOrder *order, Partition *partition, Arena *arena)
{
    bool names_id = !uuid_is_zero(order->topic_id);
    if (names_id && !uuid_is_zero(partition->topic_id) && !uuid_equal(order->topic_id, partition->topic_id))
        return KAFKA_INCONSISTENT_TOPIC_ID;
    if (order->state.leader_epoch < partition->leader_epoch)
        return KAFKA_STALE_CONTROLLER_EPOCH;

    /* A controller that has just given a topic its id says so without raising the epoch. */
    bool brings_id = names_id && uuid_is_zero(partition->topic_id);
    KafkaError error = brings_id ? partition_adopt_topic_id(partition, order->topic_id) : KAFKA_NONE;
    if (error != KAFKA_NONE)
        return error;

    int32_t broker_id = replicas->host.broker_id;
    DoubtReply reply = partition_weigh_order(
        partition, &(DoubtOrder){broker_id, &order->state, &order->replicas, source.hears_testimony, order->is_chosen,
                                 log_config(partition->log).unclean_leader_election_enable});
    bool has_refused = partition->role == ROLE_STANDBY && partition->leader == broker_id;
    bool is_repeat = order->state.leader_epoch == partition->leader_epoch && !has_refused;
    if (!is_repeat)
        take_role(replicas, order, partition, reply.refuses);
    else if (brings_id)
        leave_fetcher(replicas, partition);

    /* After the change of role, which stops the log from growing. */
    if (reply.testifies) {
        order->testimony = log_testify(partition->log, arena);
        order->testimony.leader_epoch = partition->leader_epoch;
    }
    if (reply.refuses)
        return refuse_to_lead(partition, source);
    return is_repeat && !brings_id ? KAFKA_STALE_CONTROLLER_EPOCH : KAFKA_NONE;
}

static void summarise(const Replicas *replicas, OrderSource source, RoleOrders orders)
{
    size_t leading = 0;
    size_t following = 0;
    size_t doubtful = 0;
    FOR_EACH (order, orders) {
        if (order->result == KAFKA_NONE)
            ++*(order->state.leader == replicas->host.broker_id ? &leading : &following);
        else if (order->result == KAFKA_REPLICA_NOT_AVAILABLE)
            doubtful++;
        else if (order->result != KAFKA_STALE_CONTROLLER_EPOCH) /* a new controller repeats what we know */
            LOG_LIMITED(LEVEL_ERROR, "Refused a role in %.*s-%d from controller %d: %s",
                        TOPIC_PARTITION_ARGS(order->name), source.controller_id, kafka_error_name(order->result));
    }
    if (leading + following > 0)
        LOG_INFO("Became leader of %zu and follower of %zu partitions, on the orders of controller %d (epoch %d).",
                 leading, following, source.controller_id, source.controller_epoch);
    if (doubtful > 0)
        LOG_INFO("Not leading %zu partitions until controller %d has compared their replicas: these may have lost "
                 "records while this broker was down.",
                 doubtful, source.controller_id);
}

static KafkaError take_roles(Replicas *replicas, OrderSource source, RoleOrders orders, Arena *arena)
{
    LOCK_SCOPE(&replicas->control);
    KafkaError error = admit(replicas, source, "LeaderAndIsr");
    if (error != KAFKA_NONE)
        return error;

    strays_make_way(replicas, orders);
    FOR_EACH (order, orders)
        if (order->result == KAFKA_NONE)
            order->result = screen(replicas, order);
    g_auto(Arena) scratch = {0};
    GHashTable *configs = read_needed_configs(replicas, orders, &scratch);
    g_autofree Standing *standings = g_new0(Standing, orders.count);
    if (!configs || !replicas_judge_missing_logs(replicas, source, orders, &scratch, standings))
        return KAFKA_BROKER_NOT_AVAILABLE;

    FOR_EACH (order, orders) {
        Partition *partition = g_hash_table_lookup(replicas->table, &order->name);
        if (order->result == KAFKA_NONE && !partition)
            order->result = host(replicas, order, configs, standings[order - orders.items], &partition);
        if (order->result == KAFKA_NONE)
            order->result = obey(replicas, source, order, partition, arena);
    }
    fetchers_commit(replicas->fetchers);
    summarise(replicas, source, orders);
    return KAFKA_NONE;
}

KafkaError replicas_take_roles(Replicas *replicas, OrderSource source, RoleOrders orders, Arena *arena)
{
    KafkaError error = take_roles(replicas, source, orders, arena);
    log_store_checkpoint_truncations(replicas->options.logs); /* for the logs that were missing */
    return error;
}

static KafkaError delete_log(Replicas *replicas, TopicPartition name)
{
    LogStore *logs = replicas->options.logs;
    g_autoptr(Log) log = log_store_find(logs, name);
    /* Its records may be in the directory that failed, and would come back under a topic of the same name. */
    if (!log && log_store_has_offline_directory(logs))
        return KAFKA_STORAGE_ERROR;
    return log_store_delete(logs, name);
}

static KafkaError stop_one(Replicas *replicas, const StopOrder *order)
{
    if (!is_legal(order->name))
        return KAFKA_NONE;
    Partition *partition = g_hash_table_lookup(replicas->table, &order->name);
    if (partition && partition->role == ROLE_OFFLINE)
        return KAFKA_STORAGE_ERROR;
    if (partition && order->leader_epoch != NO_EPOCH && order->leader_epoch != EPOCH_DURING_DELETE &&
        order->leader_epoch < partition->leader_epoch)
        return KAFKA_FENCED_LEADER_EPOCH;

    if (partition)
        logging_write_state_change("[Broker id=%d] %s its replica of %s, by controller epoch %d",
                                   replicas->host.broker_id, order->deletes ? "Deletes" : "Stops", partition->label,
                                   replicas->controller_epoch);
    if (!order->deletes) {
        if (partition && partition->role == ROLE_FOLLOWER)
            replicas_step_down(replicas, partition, ROLE_STANDBY, partition->leader, partition->leader_epoch);
        return KAFKA_NONE;
    }
    if (partition) {
        replicas_step_down(replicas, partition, ROLE_DELETED, NO_LEADER, partition->leader_epoch);
        LOCK_SCOPE(&replicas->table_lock);
        g_hash_table_remove(replicas->table, &order->name);
    }
    return delete_log(replicas, order->name);
}

KafkaError replicas_stop_some(Replicas *replicas, OrderSource source, StopOrders orders)
{
    mutex_lock(&replicas->control);
    KafkaError error = admit(replicas, source, "StopReplica");
    if (error == KAFKA_NONE) {
        FOR_EACH (order, orders)
            order->result = stop_one(replicas, order);
        fetchers_commit(replicas->fetchers);
    }
    mutex_unlock(&replicas->control);
    log_store_checkpoint_truncations(replicas->options.logs);
    return error;
}

static void tell_leaders_of_departures(Replicas *replicas, const Metadata *before)
{
    g_autoptr(Metadata) now = metadata_cache_get(replicas->options.metadata);
    BrokerInfoArray brokers = metadata_brokers(before);
    FOR_EACH (broker, brokers) {
        if (metadata_broker(now, broker->id))
            continue;
        GHashTableIter each;
        g_hash_table_iter_init(&each, replicas->table);
        for (void *partition; g_hash_table_iter_next(&each, NULL, &partition);)
            partition_note_departure(partition, broker->id);
    }
}

KafkaError replicas_update_metadata(Replicas *replicas, OrderSource source, const UpdateMetadataRequest *update)
{
    LOCK_SCOPE(&replicas->control);
    KafkaError error = admit(replicas, source, "UpdateMetadata");
    if (error != KAFKA_NONE)
        return error;

    g_autoptr(Metadata) before = metadata_cache_get(replicas->options.metadata);
    error = metadata_cache_apply(replicas->options.metadata, update);
    tell_leaders_of_departures(replicas, before);
    return error;
}
