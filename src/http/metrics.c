#include "http/metrics.h"

#include "api/request_counts.h"
#include "controller/controller.h"
#include "http/cluster_survey.h"
#include "http/lag.h"
#include "replica/census.h"

#define COUNTER(name, help, value) exposition_single(out, METRIC_COUNTER, name, help, (double)(value))
#define GAUGE(name, help, value) exposition_single(out, METRIC_GAUGE, name, help, (double)(value))

/* How many of the array's items meet the condition, which calls each one `it`. */
#define COUNT_WHERE(array, condition) \
    ({                                \
        size_t count_ = 0;            \
        FOR_EACH (it, array)          \
            count_ += (condition);    \
        count_;                       \
    })

/* A gauge with a series for each such item. `labels` runs parallel to the array. */
#define GAUGE_OF_EACH(name, help, array, labels, condition, value)                     \
    do {                                                                               \
        exposition_family(out, METRIC_GAUGE, name, help);                              \
        FOR_EACH (it, array)                                                           \
            if (condition)                                                             \
                exposition_sample(out, (labels)[it - (array).items], (double)(value)); \
    } while (0)

static const char *partition_labels(const Exposition *out, const char *labels, TopicPartition name)
{
    return exposition_number_label(out, exposition_label(out, labels, "topic", name.topic), "partition",
                                   name.partition);
}

static void expose_traffic(Exposition *out, Traffic *traffic, const Metadata *metadata)
{
#define TOPIC_METRIC(name) "kafka_server_brokertopicmetrics_" name "_total"
    static const struct {
        const char *name, *help;
        bool is_only_total;
    } families[TRAFFIC_KINDS] = {
        [TRAFFIC_PRODUCES] = {TOPIC_METRIC("totalproducerequests"), "Writes, each to one partition."},
        [TRAFFIC_FAILED_PRODUCES] = {TOPIC_METRIC("failedproducerequests"), "Writes that were refused unexpectedly."},
        [TRAFFIC_RECORDS_IN] = {TOPIC_METRIC("messagesin"), "Records appended as leader."},
        [TRAFFIC_BYTES_IN] = {TOPIC_METRIC("bytesin"), "Bytes appended as leader."},
        [TRAFFIC_FETCHES] = {TOPIC_METRIC("totalfetchrequests"), "Reads, each of one partition."},
        [TRAFFIC_FAILED_FETCHES] = {TOPIC_METRIC("failedfetchrequests"), "Reads that met damage."},
        [TRAFFIC_BYTES_OUT] = {TOPIC_METRIC("bytesout"), "Bytes of records sent to consumers."},
        [TRAFFIC_REPLICATION_BYTES_IN] = {TOPIC_METRIC("replicationbytesin"), "Bytes fetched from leaders.", true},
        [TRAFFIC_REPLICATION_BYTES_OUT] = {TOPIC_METRIC("replicationbytesout"), "Bytes sent to followers.", true},
    };
    TrafficReport report = traffic_report(traffic, out->arena);
    const char **labels = ARENA_NEW_ARRAY(out->arena, const char *, report.topics.count);
    /* A fetch session that nobody uses may keep a deleted topic's counters for a long time. */
    FOR_EACH (topic, report.topics)
        if (metadata_topic(metadata, topic->topic))
            labels[topic - report.topics.items] = exposition_label(out, "", "topic", topic->topic);
    for (TrafficKind kind = 0; kind < TRAFFIC_KINDS; kind++) {
        COUNTER(families[kind].name, families[kind].help, report.total.counts[kind]);
        for (size_t i = 0; i < report.topics.count && !families[kind].is_only_total; i++)
            if (labels[i])
                exposition_sample(out, labels[i], (double)report.topics.items[i].counts[kind]);
    }
}

static const char *request_label(const Exposition *out, int kind)
{
    return exposition_label(out, "", "request", str_of(request_kind_name(kind)));
}

static void expose_requests(Exposition *out, const Observed *observed)
{
    const KindCounts *kinds = observed->services->request_counts->kinds;
    exposition_family(out, METRIC_COUNTER, "kafka_network_requestmetrics_requests_total", "Requests served.");
    for (int kind = 0; kind < REQUEST_KINDS; kind++)
        for (int version = 0; version < MAX_COUNTED_VERSIONS; version++)
            if (kinds[kind].by_version[version] > 0)
                exposition_sample(out, exposition_number_label(out, request_label(out, kind), "version", version),
                                  (double)kinds[kind].by_version[version]);
    exposition_family(out, METRIC_SUMMARY, "kafka_network_requestmetrics_totaltimems",
                      "Milliseconds from taking up a request to its answer, waits included.");
    for (int kind = 0; kind < REQUEST_KINDS; kind++)
        if (histogram_count(&kinds[kind].durations) > 0)
            exposition_durations(out, request_label(out, kind), &kinds[kind].durations);
    GAUGE("odradek_connections", "Open connections of clients and brokers.", server_connection_count(observed->server));
}

static bool is_under_replicated(const ReplicaState *replica)
{
    return replica->leads && replica->isr_count < replica->replica_count;
}

static bool is_under_min_isr(const ReplicaState *replica)
{
    return replica->leads && replica->isr_count < replica->min_isr_count;
}

static bool is_at_min_isr(const ReplicaState *replica)
{
    return replica->leads && replica->isr_count == replica->min_isr_count;
}

static void expose_replica_totals(Exposition *out, const Census *census)
{
    GAUGE("kafka_server_replicamanager_partitioncount", "Replicas on this broker.", census->replicas.count);
    GAUGE("kafka_server_replicamanager_leadercount", "Partitions that it leads.",
          COUNT_WHERE(census->replicas, it->leads));
    GAUGE("kafka_server_replicamanager_underreplicatedpartitions", "Those of them with a replica out of sync.",
          COUNT_WHERE(census->replicas, is_under_replicated(it)));
    GAUGE("kafka_server_replicamanager_underminisrpartitioncount", "Those with too few in sync for acks=all.",
          COUNT_WHERE(census->replicas, is_under_min_isr(it)));
    GAUGE("kafka_server_replicamanager_atminisrpartitioncount", "Those with just enough.",
          COUNT_WHERE(census->replicas, is_at_min_isr(it)));
    GAUGE("kafka_server_replicamanager_offlinereplicacount", "Replicas in a directory that has failed or stalled.",
          COUNT_WHERE(census->replicas, it->is_out_of_reach));
    COUNTER("kafka_server_replicamanager_isrexpands_total", "Followers admitted to an ISR by this leader.",
            census->isr_changes.expansions);
    COUNTER("kafka_server_replicamanager_isrshrinks_total", "Removals from an ISR by this leader.",
            census->isr_changes.shrinks);
    COUNTER("kafka_server_replicamanager_failedisrupdates_total", "Such changes that were refused.",
            census->isr_changes.failures);

    int64_t max_lag = 0;
    FOR_EACH (replica, census->replicas)
        max_lag = MAX(max_lag, replica->lag);
    exposition_family(out, METRIC_GAUGE, "kafka_server_replicafetchermanager_maxlag",
                      "The greatest lag of a follower here.");
    exposition_sample(out, exposition_label(out, "", "clientid", STR("Replica")), (double)max_lag);
    exposition_family(out, METRIC_UNTYPED, "kafka_log_logcleanermanager_uncleanable_partitions_count",
                      "Logs that are too damaged to compact.");
    exposition_sample(out, "", (double)COUNT_WHERE(census->replicas, it->log.is_uncleanable));
}

static void expose_logs(Exposition *out, const Census *census, const char *const *labels)
{
    GAUGE_OF_EACH("kafka_log_log_size", "Bytes of a replica's segments.", census->replicas, labels,
                  !it->is_out_of_reach, it->log.bytes);
    GAUGE_OF_EACH("kafka_log_log_numlogsegments", "Its segments.", census->replicas, labels, !it->is_out_of_reach,
                  it->log.segment_count);
    GAUGE_OF_EACH("kafka_log_log_logstartoffset", "Its first offset.", census->replicas, labels, !it->is_out_of_reach,
                  it->log.offsets.start);
    GAUGE_OF_EACH("kafka_log_log_logendoffset", "Its next offset.", census->replicas, labels, !it->is_out_of_reach,
                  it->log.offsets.end);
}

static void expose_replication(Exposition *out, const Census *census, const char *const *labels)
{
    GAUGE_OF_EACH("kafka_cluster_partition_insyncreplicascount", "The size of the ISR, from its leader.",
                  census->replicas, labels, it->leads, it->isr_count);
    GAUGE_OF_EACH("kafka_cluster_partition_underreplicated", "1 if a replica is out of sync.", census->replicas, labels,
                  it->leads, is_under_replicated(it));
    GAUGE_OF_EACH("kafka_cluster_partition_underminisr", "1 if too few are in sync for acks=all.", census->replicas,
                  labels, it->leads, is_under_min_isr(it));
    GAUGE_OF_EACH("kafka_server_fetcherlagmetrics_consumerlag",
                  "Records that a follower is behind, by its latest fetch.", census->replicas, labels, it->follows,
                  it->lag);
}

static void expose_replicas(Exposition *out, Replicas *replicas)
{
    Census census = replicas_take_census(replicas, out->arena);
    const char **labels = ARENA_NEW_ARRAY(out->arena, const char *, census.replicas.count);
    FOR_EACH (replica, census.replicas)
        labels[replica - census.replicas.items] = partition_labels(out, "", replica->name);
    expose_replica_totals(out, &census);
    expose_logs(out, &census, labels);
    expose_replication(out, &census, labels);
}

static void expose_storage(Exposition *out, LogStore *store)
{
    StoreHealth health = log_store_health(store, out->arena);
    const char **labels = ARENA_NEW_ARRAY(out->arena, const char *, health.directories.count);
    FOR_EACH (directory, health.directories)
        labels[directory - health.directories.items] = exposition_label(out, "", "directory", str_of(directory->path));
    GAUGE("kafka_log_logmanager_offlinelogdirectorycount", "Log directories that have failed.",
          COUNT_WHERE(health.directories, it->is_offline));
    GAUGE_OF_EACH("odradek_log_directory_stalled", "1 while its disk does not answer.", health.directories, labels,
                  true, it->is_stalled);
    GAUGE_OF_EACH("odradek_log_directory_full", "1 while it refuses writes for want of room.", health.directories,
                  labels, true, it->is_full);
    GAUGE_OF_EACH("odradek_log_directory_size_bytes", "The size of its file system.", health.directories, labels,
                  it->total_bytes >= 0, it->total_bytes);
    GAUGE_OF_EACH("odradek_log_directory_free_bytes", "What is left of that.", health.directories, labels,
                  it->total_bytes >= 0, it->usable_bytes);

    GAUGE("kafka_log_logcleanermanager_max_dirty_percent",
          "The dirtiest log that was due at the cleaner's latest look.", health.dirtiest_percent);
    GAUGE("kafka_log_logcleaner_max_clean_time_secs", "Seconds that the latest compaction took.",
          (double)health.last_cleaning_ms / 1000);
    COUNTER("odradek_compactions_total", "Compactions that were completed.", health.cleanings);
    COUNTER("odradek_compacted_bytes_total", "Bytes that they went through.", health.cleaned_bytes);
}

/* As in Kafka, only the controller reports on the cluster, so a sum over the brokers is right. */
static void expose_controller(Exposition *out, Controller *controller, const Metadata *metadata)
{
    bool is_active = controller_is_active(controller);
    ClusterSurvey survey = is_active ? cluster_survey(metadata, out->arena) : (ClusterSurvey){0};
    GAUGE("kafka_controller_kafkacontroller_activecontrollercount", "1 on the controller.", is_active);
    GAUGE("kafka_controller_kafkacontroller_activebrokercount", "Live brokers.",
          is_active ? metadata_brokers(metadata).count : 0);
    GAUGE("kafka_controller_kafkacontroller_globaltopiccount", "Topics.",
          is_active ? metadata_topics(metadata).count : 0);
    GAUGE("kafka_controller_kafkacontroller_globalpartitioncount", "Partitions.", survey.partition_count);
    GAUGE("kafka_controller_kafkacontroller_offlinepartitionscount", "Partitions with no leader.",
          survey.by_condition[PARTITION_OFFLINE]);
    GAUGE("kafka_controller_kafkacontroller_preferredreplicaimbalancecount",
          "Partitions that their first replica does not lead.", survey.misled_count);
    COUNTER("kafka_controller_controllerstats_uncleanleaderelections_total", "Elections that may have lost records.",
            controller_unclean_elections(controller));
}

static void expose_zookeeper(Exposition *out, ZkSession *session)
{
    ZkCounts counts = zk_session_counts(session);
    GAUGE("odradek_zookeeper_connected", "1 while the session is connected.", zk_session_is_connected(session));
    COUNTER("kafka_server_sessionexpirelistener_zookeepersyncconnects_total", "Connections made to ZooKeeper.",
            counts.connections);
    COUNTER("kafka_server_sessionexpirelistener_zookeeperdisconnects_total", "Connections lost.",
            counts.disconnections);
    COUNTER("kafka_server_sessionexpirelistener_zookeeperexpires_total", "Sessions that have expired.",
            counts.expiries);
    exposition_family(out, METRIC_SUMMARY, "kafka_server_zookeeperclientmetrics_zookeeperrequestlatencyms",
                      "Milliseconds for a call to ZooKeeper, which may be many requests at once.");
    exposition_durations(out, "", counts.durations);
}

/* A topic has a sum only if every partition's lag is known. */
static void expose_lag_by_topic(Exposition *out, const GroupLag *group, const char *labels)
{
    double sum = 0;
    bool is_known = true;
    FOR_EACH (position, group->positions) {
        sum += (double)position->lag;
        is_known &= position->lag != UNKNOWN_LAG;
        bool is_last = position == &group->positions.items[group->positions.count - 1];
        if (!is_last && str_equal(position[1].name.topic, position->name.topic))
            continue;
        if (is_known)
            exposition_sample(out, exposition_label(out, labels, "topic", position->name.topic), sum);
        sum = 0;
        is_known = true;
    }
}

static void expose_groups(Exposition *out, const Observed *observed, const Metadata *metadata)
{
    LagSurvey survey = lag_survey(observed, metadata, (LagScope){.find = ""}, out->arena);
    out->left_out += survey.left_out_count;
    const char **labels = ARENA_NEW_ARRAY(out->arena, const char *, survey.groups.count);
    FOR_EACH (group, survey.groups)
        labels[group - survey.groups.items] = exposition_label(out, "", "consumergroup", group->id);

    GAUGE("kafka_coordinator_group_groupmetadatamanager_numgroups", "Groups that this broker coordinates.",
          survey.listed_count);
    GAUGE_OF_EACH("kafka_consumergroup_members", "A group's members.", survey.groups, labels, true, it->member_count);
    exposition_family(out, METRIC_GAUGE, "kafka_consumergroup_current_offset", "Its committed offset.");
    FOR_EACH (group, survey.groups)
        FOR_EACH (position, group->positions)
            exposition_sample(out, partition_labels(out, labels[group - survey.groups.items], position->name),
                              (double)position->offset);
    exposition_family(out, METRIC_GAUGE, "kafka_consumergroup_lag", "Offsets from there to the high watermark.");
    FOR_EACH (group, survey.groups)
        FOR_EACH (position, group->positions)
            if (position->lag != UNKNOWN_LAG)
                exposition_sample(out, partition_labels(out, labels[group - survey.groups.items], position->name),
                                  (double)position->lag);
    exposition_family(out, METRIC_UNTYPED, "kafka_consumergroup_lag_sum", "The same for all partitions of a topic.");
    FOR_EACH (group, survey.groups)
        expose_lag_by_topic(out, group, labels[group - survey.groups.items]);
}

void metrics_expose(Exposition *out, const Observed *observed)
{
    const Services *services = observed->services;
    const Metadata *metadata = metadata_cache_borrow(services->metadata, out->arena);
    expose_traffic(out, replicas_traffic(services->replicas), metadata);
    expose_requests(out, observed);
    expose_replicas(out, services->replicas);
    expose_storage(out, replicas_log_store(services->replicas));
    expose_controller(out, services->controller, metadata);
    expose_zookeeper(out, services->zookeeper);
    expose_groups(out, observed, metadata);
}
