#include "broker/absence.h"

#include "base/logging.h"
#include "client/client.h"
#include "cluster/offer.h"
#include "zk/brokers.h"
#include "zk/election.h"

enum { ANSWER_WAIT_MS = 1000, POLL_MS = 50, METADATA_VERSION = 1 };

static const BrokerInfo *find_broker(BrokerInfoArray brokers, int32_t id)
{
    FOR_EACH (broker, brokers)
        if (broker->id == id)
            return broker;
    return NULL;
}

/* A controller that does not answer may be in a pause, which is when it would miss the most. */
static bool may_list(const Endpoint *controller, const Services *services, Arena *arena)
{
    ClientOptions options = {.client_id = OWN_CLIENT_ID_PREFIX "peer",
                             .host = controller->host,
                             .port = controller->port,
                             .security = services->peer_security};
    g_autoptr(Client) client = client_new(&options, NULL);
    const MetadataResponse *answer = client ? client_call(client, API_METADATA, METADATA_VERSION, &(MetadataRequest){0},
                                                          deadline_after(ANSWER_WAIT_MS), arena, NULL)
                                            : NULL;
    if (!answer)
        return true;
    FOR_EACH (listed, answer->brokers)
        if (listed->node_id == services->broker_id)
            return true;
    return false;
}

static bool may_count_as_live(const Broker *broker)
{
    g_auto(Arena) arena = {0};
    Zk zk = zk_of(broker->services.zookeeper);
    int32_t own_id = broker->services.broker_id, controller_id;
    BrokerInfoArray registered;
    if (zk_read_brokers(zk, &arena, &registered) != ZK_OK || zk_read_controller(zk, &controller_id, NULL) != ZK_OK)
        return false; /* registering will fail, and say why */
    if (find_broker(registered, own_id))
        return true;
    const BrokerInfo *controller = find_broker(registered, controller_id);
    const Endpoint *endpoint =
        controller ? endpoints_find(controller->endpoints, broker->config->inter_broker_listener_name) : NULL;
    return endpoint && may_list(endpoint, &broker->services, &arena);
}

void await_being_missed(Broker *broker, int64_t deadline_ms)
{
    if (broker->config->ibp >= ibp_parse("2.2-IV0") || !may_count_as_live(broker))
        return;
    LOG_INFO("Waiting up to %" G_GINT64_FORMAT " ms for the controller to notice that broker %d was away",
             deadline_ms - monotonic_ms(), broker->services.broker_id);
    do
        g_usleep(POLL_MS * G_TIME_SPAN_MILLISECOND);
    while (!*lifecycle_stop_flag(broker->lifecycle) && monotonic_ms() < deadline_ms && may_count_as_live(broker));
}
