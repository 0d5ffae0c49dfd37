#include "cluster/controller_link.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/lock.h"
#include "client/client.h"

struct ControllerLink {
    MetadataCache *cache;
    MetadataWatch watch;
    char *listener;

    Mutex lock;
    Condition turn_ended;
    bool is_busy, is_shut_down;

    /* These belong to the thread whose turn it is. */
    Client *client;
    int32_t target; /* the controller that the client points at, or NO_CONTROLLER */
};

static const Endpoint *controller_endpoint(const ControllerLink *link, const Metadata *metadata)
{
    return metadata_endpoint(metadata, metadata_controller_id(metadata), link->listener);
}

static int32_t reachable_controller(const ControllerLink *link, const Metadata *metadata)
{
    return controller_endpoint(link, metadata) ? metadata_controller_id(metadata) : NO_CONTROLLER;
}

static bool controller_has_moved(void *context)
{
    ControllerLink *link = context;
    g_autoptr(Metadata) metadata = metadata_cache_get(link->cache);
    return reachable_controller(link, metadata) != link->target;
}

ControllerLink *controller_link_new(MetadataCache *cache, const char *listener, const struct ClientSecurity *security,
                                    const char *client_id, GError **error)
{
    g_autofree ControllerLink *link = g_new(ControllerLink, 1);
    Client *client = client_new(
        &(ClientOptions){
            .client_id = client_id, .security = security, .should_give_up = controller_has_moved, .context = link},
        error);
    if (!client)
        return NULL;
    *link = (ControllerLink){.cache = cache,
                             .listener = g_strdup(listener),
                             .lock = MUTEX_INIT(LOCK_LEAF),
                             .turn_ended = CONDITION_INIT,
                             .client = client,
                             .target = NO_CONTROLLER};
    metadata_cache_watch(cache, &link->watch, client_wakeup(client));
    return g_steal_pointer(&link);
}

void controller_link_free(ControllerLink *link)
{
    metadata_cache_unwatch(link->cache, &link->watch);
    client_free(link->client);
    g_free(link->listener);
    g_free(link);
}

void controller_link_shut_down(ControllerLink *link)
{
    LOCK_SCOPE(&link->lock);
    link->is_shut_down = true;
    condition_broadcast(&link->turn_ended);
    client_shut_down(link->client);
}

static bool is_shut_down(ControllerLink *link)
{
    LOCK_SCOPE(&link->lock);
    return link->is_shut_down;
}

static bool take_turn(ControllerLink *link, int64_t deadline_ms)
{
    LOCK_SCOPE(&link->lock);
    while (link->is_busy)
        if (link->is_shut_down || !condition_wait(&link->turn_ended, &link->lock, deadline_ms))
            return false;
    link->is_busy = true;
    return true;
}

static void end_turn(ControllerLink *link)
{
    LOCK_SCOPE(&link->lock);
    link->is_busy = false;
    condition_broadcast(&link->turn_ended);
}

static bool aim_at_controller(ControllerLink *link)
{
    g_autoptr(Metadata) metadata = metadata_cache_get(link->cache);
    const Endpoint *endpoint = controller_endpoint(link, metadata);
    link->target = reachable_controller(link, metadata);
    if (endpoint)
        client_set_address(link->client, endpoint->host, endpoint->port);
    return endpoint != NULL;
}

static bool wait_for_controller(ControllerLink *link, int64_t deadline_ms, GError **error)
{
    while (!aim_at_controller(link))
        if (client_pause(link->client, deadline_ms) || is_shut_down(link))
            return fail(error, ERROR_NETWORK, CAUSE("No controller with the listener %s is known", link->listener),
                        NO_REMEDY);
    return true;
}

static void *attempt(ControllerLink *link, ControllerCall *call, Arena *arena, GError **error)
{
    if (!wait_for_controller(link, call->deadline_ms, error))
        return NULL;
    if (call->negotiate) {
        int16_t version = client_negotiate(link->client, call->api_key, call->version, call->deadline_ms, error);
        if (version < 0)
            return NULL;
        call->version = version;
    }
    void *response =
        client_call(link->client, call->api_key, call->version, call->request, call->deadline_ms, arena, error);
    if (response)
        client_keep_answer(link->client, arena);
    return response;
}

void *controller_link_call(ControllerLink *link, ControllerCall *call, Arena *arena, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (take_turn(link, call->deadline_ms)) {
        void *response = attempt(link, call, arena, &failure);
        end_turn(link);
        if (response)
            return response;
    }

    if (is_shut_down(link))
        fail(error, ERROR_CANCELLED, CAUSE("The broker is stopping"), NO_REMEDY);
    else if (!failure)
        fail(error, ERROR_NETWORK, CAUSE("The controller has not answered an earlier request"), NO_REMEDY);
    else if (failure->code == ERROR_CANCELLED)
        fail(error, ERROR_NETWORK, CAUSE("The controller changed before it answered"), NO_REMEDY);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

bool controller_link_pause(ControllerLink *link, int64_t deadline_ms)
{
    if (take_turn(link, deadline_ms)) {
        if (!client_pause(link->client, deadline_ms))
            aim_at_controller(link); /* so that one change ends one pause */
        end_turn(link);
    }
    return !is_shut_down(link);
}
