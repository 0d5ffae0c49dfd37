/* check.c - odradek migrate check: takes the steps that a broker takes before it changes anything, and some more. */
#include <inttypes.h>

#include "base/logging.h"
#include "migration/old_defaults.h"
#include "migration/releases.h"
#include "tools/connect.h"
#include "tools/json_output.h"
#include "tools/migrate/migrate.h"
#include "tools/migrate/report.h"

/* The broker that is registered with this id, or NULL. */
static const Peer *find_incumbent(const Survey *survey)
{
    FOR_EACH (peer, survey->evidence.peers)
        if (peer->id == survey->evidence.broker_id)
            return peer;
    return NULL;
}

/* The check is made for the time before the stop, so the lock of the very broker that is to be replaced is in order. */
static void check_locks(Report *report, const Survey *survey, bool should_be_stopped)
{
    const Peer *incumbent = find_incumbent(survey);
    bool is_running = incumbent && (!incumbent->silence || incumbent->failed_to_authenticate);
    if (is_running && !survey_find_locked(survey))
        report_add(report, OBSTACLES,
                   "Broker %d is running, but not on these directories. Run this on its machine, with its file, and "
                   "from its working directory if log.dirs is relative.",
                   incumbent->id);
    FOR_EACH (directory, survey->directories) {
        GError *error = NULL;
        if (is_running && !should_be_stopped && directory->is_locked)
            report_add(report, WARNINGS, "%s is locked while broker %d runs. Odradek cannot start until it has exited.",
                       directory->path, incumbent->id);
        else if (!survey_check_unlocked(directory, &error))
            report_take_error(report, &error);
    }
}

/* Odradek will inherit them from the same service. */
static void check_limits(Report *report, const Survey *survey)
{
    report->limits = process_limits_measure(survey);
    if (report->limits.are_own)
        report_add(report, WARNINGS, "No Java broker's process is in sight, so the limits are this command's own.");
    int64_t connections = report->limits.connections;
    FOR_EACH (limit, report->limits) {
        int64_t needed = limit_needed_for(limit, connections);
        if (limit_needed_for(limit, 2 * connections) > limit->allowed)
            report_add(report, needed > limit->allowed ? OBSTACLES : WARNINGS,
                       "%s is %" PRId64 ", and Odradek needs about %" PRId64
                       " for today's connections. Raise it to %" PRId64
                       " or more, since clients may connect twice while leaders move.",
                       limit->name, limit->allowed, needed, 2 * needed);
    }
}

static void settle_lines(Report *report, const Survey *survey, BrokerConfig *config)
{
    GError *error = NULL;
    const Lineage *lineage = &report->verdict.lineage;
    bool is_decided = lineage_decide(&survey->evidence, &report->arena, &report->verdict, &error);
    if (lineage->protocol && lineage->oldest_release && lineage->protocol != survey->evidence.configured_protocol)
        report_add(report, LINES_TO_ADD, "inter.broker.protocol.version=%s",
                   version_text(&report->arena, lineage->protocol));
    if (!is_decided) {
        report->verdict = (Verdict){0};
        report_take_error(report, &error);
        return;
    }
    if (report->verdict.is_lower_bound)
        report_add(report, WARNINGS,
                   "No running broker vouches for the protocol version, so it is only what the files "
                   "and znodes prove. If the cluster spoke a later one, set that instead.");

    g_autoptr(Properties) lines = old_defaults_for(lineage, config->written);
    FOR_EACH_PROPERTY (line, lines)
        if (!g_str_equal(line->name, "inter.broker.protocol.version"))
            report_add(report, LINES_TO_ADD, "%s=%s", line->name, line->value);
    bool has_format = properties_find(config->written, "log.message.format.version") != NULL;
    if (!broker_config_complete(config, lines, &error))
        report_take_error(report, &error);
    else if (has_format && config->ibp->magic_is_fixed)
        report_add(report, NO_EFFECT,
                   "log.message.format.version: from inter-broker version 3.0 on, records are in format 2");
}

static bool has_topic(const ClusterState *state, Str name)
{
    FOR_EACH (topic, state->topics)
        if (str_equal(topic->name, name))
            return true;
    return false;
}

static void check_replicas(Report *report, const Survey *survey, const ClusterState *state)
{
    size_t on_disk = 0, assigned = cluster_state_count_replicas(state, report->broker_id), alone = 0;
    FOR_EACH (directory, survey->directories)
        on_disk += directory->partitions.count;
    FOR_EACH (partition, state->partitions)
        alone += partition->replicas.count == 1 && partition->replicas.items[0] == report->broker_id;

    if (on_disk < assigned)
        report_add(report, WARNINGS,
                   "log.dirs holds only %zu of this broker's %zu partitions. Check that each disk is mounted.", on_disk,
                   assigned);
    if (on_disk > 0 && state->topics.count == 0)
        report_add(report, WARNINGS,
                   "log.dirs holds partitions, but ZooKeeper has no topics. Check zookeeper.connect.");
    if (alone > 0)
        report_add(report, WARNINGS,
                   "Partitions with no other replica will be offline during the swap, and there are %zu.", alone);

    const Ibp *release = report->verdict.lineage.oldest_release;
    size_t wanted = (size_t)survey->config->offsets_topic_replication_factor;
    if (release == ibp_parse("0.10.2") && !has_topic(state, STR(OFFSETS_TOPIC)) && state->brokers.count < wanted)
        report_add(report, WARNINGS,
                   "Kafka 0.10.2 would create " OFFSETS_TOPIC
                   " with as many replicas as it could, but Odradek waits for "
                   "%zu brokers. If the cluster has fewer, lower offsets.topic.replication.factor.",
                   wanted);
}

static bool check_cluster(Report *report, Survey *survey, BrokerConfig *config, GError **error)
{
    g_autoptr(ZkSession) session = survey_session_new(config);
    if (!zk_session_connect(session, error) ||
        !survey_cluster(survey, zk_within(zk_of(session), ZOOKEEPER_PATIENCE_MS), error))
        return false;
    FOR_EACH (peer, survey->evidence.peers)
        if (peer->silence && !peer->failed_to_authenticate)
            report_add(report, WARNINGS, "Broker %d is registered, but does not answer: %s", peer->id, peer->silence);
    check_security(report, survey, zk_within(zk_of(session), ZOOKEEPER_PATIENCE_MS));
    settle_lines(report, survey, config);

    Zk zk = zk_within(zk_of(session), ZOOKEEPER_PATIENCE_MS);
    ClusterState state;
    if (!cluster_state_read(zk, &report->arena, survey->evidence.peers, &state, error))
        return false;
    for (guint i = 0; i < state.unreadable->len; i++)
        report_add(report, UNREADABLE, "%s", (const char *)state.unreadable->pdata[i]);
    check_replicas(report, survey, &state);
    return check_stored_settings(report, zk, config, &state, error);
}

static void check_broker(Report *report, BrokerConfig *config, const Options *options)
{
    g_auto(Survey) survey = {.config = config, .partitions_to_sample = SIZE_MAX, .asks_everyone = true};
    survey_machine(&survey);
    report->broker_id = survey.evidence.broker_id;
    if (survey.evidence.author == AUTHOR_KAFKA)
        check_encoding(report, config);

    GError *error = NULL;
    if (!check_cluster(report, &survey, config, &error))
        report_take_error(report, &error);
    for (const GSList *obstacle = survey.obstacles; obstacle; obstacle = obstacle->next)
        report_add(report, OBSTACLES, "%s", ((const GError *)obstacle->data)->message);
    check_locks(report, &survey, options_has(options, "stopped"));

    check_limits(report, &survey);
    check_files(report, &survey, options_has(options, "deep"));
    report_add(report, WARNINGS,
               "Monitoring through JMX will stop for this broker, since Odradek has no JVM. So will "
               "any agent that KAFKA_OPTS loads. Set odradek.http.address for metrics under jmx_exporter's names.");
}

static Properties *read_settings(const char *path, const Options *options, GError **error)
{
    g_autoptr(Properties) written = properties_load(path, error);
    for (const char *const *pair = options_all(options, "override"); written && *pair; pair++) {
        if (!properties_set_pair(written, *pair)) {
            fail(error, ERROR_CONFIG, CAUSE("--override takes name=value, not \"%s\"", *pair), NO_REMEDY);
            return NULL;
        }
    }
    return g_steal_pointer(&written);
}

static bool run(const Options *options, GError **error)
{
    const char *const *words = options_words(options);
    if (!words[0] || words[1])
        return fail(error, ERROR_CONFIG, CAUSE("Name one file: the broker's server.properties"), NO_REMEDY);
    /* What the broker would log is in the report. */
    logging_configure(fileno(stderr), LEVEL_ERROR);

    g_auto(Report) report = report_new();
    GError *unreadable = NULL;
    g_autoptr(Properties) written = read_settings(words[0], options, &unreadable);
    g_autoptr(BrokerConfig) config = written ? check_file_settings(&report, words[0], written) : NULL;
    if (!written)
        report_take_error(&report, &unreadable);
    if (config)
        check_broker(&report, config, options);
    else
        report_add(&report, WARNINGS, "The directories and the cluster are checked once the file is in order.");

    if (options_has(options, "json"))
        report_print_json(&report);
    else
        report_print(&report);
    return report_is_go(&report);
}

const Command migrate_check_command = {
    .name = "check",
    .summary =
        "Exits with 0 if Odradek can take this broker's place. Run it on its machine, as its user, while it runs.",
    .options =
        (const Option[]){
            {"deep", NULL, "Also verify every batch of every segment."},
            {"stopped", NULL, "The broker should have exited by now, so its lock is an obstacle too."},
            {"override", "name=value", "As on the broker's command line.", .may_repeat = true},
            {0},
        },
    .words = "SERVER.PROPERTIES",
    .run = run,
    .examples = "check /etc/kafka/server.properties\n"
                "check /etc/kafka/server.properties --deep --json",
};
