#include "broker/takeover.h"

#include "base/logging.h"
#include "migration/lineage.h"
#include "migration/old_defaults.h"
#include "migration/releases.h"
#include "migration/survey.h"

/* A release leaves its traces everywhere, and a start should not grow slower with the number of partitions. */
enum { PARTITIONS_TO_SAMPLE = 100 };

static bool check_way_is_clear(const Survey *survey, GError **error)
{
    FOR_EACH (directory, survey->directories)
        if (!survey_check_unlocked(directory, error))
            return false;
    if (survey->obstacles)
        g_propagate_error(error, g_error_copy(survey->obstacles->data));
    return !survey->obstacles;
}

/* The session is not the broker's own, since that one's timeout is among the defaults to be settled. */
static bool look_at_cluster(Broker *broker, Survey *survey, GError **error)
{
    g_autoptr(ZkSession) session = survey_session_new(broker->config);
    lifecycle_interrupt_on_stop(broker->lifecycle, session);
    LOG_INFO("Connecting to ZooKeeper at %s", broker->config->zookeeper_connect);
    bool is_complete = zk_session_connect(session, error) && survey_cluster(survey, zk_of(session), error);
    lifecycle_interrupt_on_stop(broker->lifecycle, NULL);
    return is_complete;
}

static void log_protocol(Survey *survey, const Verdict *verdict)
{
    if (survey->evidence.configured_protocol)
        return;
    LOG_INFO("inter.broker.protocol.version is not set. Using %s, because %s",
             version_text(&survey->arena, verdict->lineage.protocol), verdict->protocol_reason);
    if (!verdict->is_lower_bound)
        return;
    FOR_EACH (peer, survey->evidence.peers)
        if (peer->kind == PEER_SILENT)
            LOG_WARN("Broker %d could not be asked for its version: %s", peer->id, peer->silence);
    LOG_INFO("No running broker vouches for that version. If the cluster spoke a later one, set it in the file");
}

static void log_defaults(Survey *survey, const Verdict *verdict, const Properties *assumed)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    FOR_EACH_PROPERTY (line, assumed)
        if (!g_str_equal(line->name, "inter.broker.protocol.version"))
            g_string_append_printf(kept, "%s%s=%s", kept->len ? ", " : "", line->name, line->value);
    if (kept->len)
        LOG_INFO("Keeping the defaults of Kafka %s, because %s. Until the file says otherwise: %s",
                 release_range_text(&survey->arena, verdict->lineage.oldest_release, verdict->lineage.newest_release),
                 verdict->release_reason, kept->str);
}

bool takeover_prepare(Broker *broker, GError **error)
{
    BrokerConfig *config = broker->config;
    g_auto(Survey) survey = {.config = config, .partitions_to_sample = PARTITIONS_TO_SAMPLE};
    Verdict verdict;
    survey_machine(&survey);
    if (!check_way_is_clear(&survey, error) || !look_at_cluster(broker, &survey, error) ||
        !check_way_is_clear(&survey, error) || !lineage_decide(&survey.evidence, &survey.arena, &verdict, error))
        return false;

    g_autoptr(Properties) assumed = old_defaults_for(&verdict.lineage, config->written);
    log_protocol(&survey, &verdict);
    log_defaults(&survey, &verdict, assumed);
    if (!config->odradek_controller_eligible)
        LOG_INFO("This broker will not stand for controller, because odradek.controller.eligible is false");
    broker->note = (BrokerNote){
        .software_version = PACKAGE_VERSION,
        .is_eligible_as_controller = config->odradek_controller_eligible,
        .lineage = verdict.lineage,
    };
    return broker_config_complete(config, assumed, error);
}
