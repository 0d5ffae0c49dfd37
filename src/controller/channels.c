#include "controller/channels.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/lock.h"
#include "base/refcount.h"
#include "base/thread.h"
#include "client/client.h"

/* A broker that has just registered listens within moments, so the first retries are quick and go unreported. */
enum { FIRST_RETRY_MS = 2, LONGEST_RETRY_MS = 100, FAILURES_BEFORE_WARNING = 10 };

struct Delivery {
    Arena arena;
    Mutex mutex;
    Condition finished;
    size_t outstanding_count;
    RefCount refs;
};

typedef struct {
    const Order *order;
    Delivery *delivery;
} Parcel;

typedef struct {
    const ChannelSettings *settings;
    int32_t broker_id;
    pthread_t thread;

    Mutex mutex; /* guards the rest */
    Condition changed;
    Client *client; /* set once, by the channel's thread */
    GQueue parcels;
    char *host;
    int32_t port;
    bool is_closed;
} Channel;

struct Channels {
    ChannelSettings settings;
    GHashTable *by_broker_id;
};

static Delivery *delivery_ref(Delivery *delivery)
{
    refcount_take(&delivery->refs);
    return delivery;
}

void delivery_unref(Delivery *delivery)
{
    if (!refcount_drop(&delivery->refs))
        return;
    arena_release(&delivery->arena);
    g_free(delivery);
}

void delivery_await(Delivery *delivery, int64_t deadline_ms)
{
    LOCK_SCOPE(&delivery->mutex);
    while (delivery->outstanding_count > 0 && condition_wait(&delivery->finished, &delivery->mutex, deadline_ms))
        continue;
}

static void parcel_free(gpointer pointer)
{
    Parcel *parcel = pointer;
    mutex_lock(&parcel->delivery->mutex);
    if (--parcel->delivery->outstanding_count == 0)
        condition_broadcast(&parcel->delivery->finished);
    mutex_unlock(&parcel->delivery->mutex);
    delivery_unref(parcel->delivery);
    g_free(parcel);
}

void answer_free(Answer *answer)
{
    delivery_unref(answer->delivery);
    arena_release(&answer->arena);
    g_free(answer);
}

/* NULL once the channel is closed. The parcel stays in the queue. */
static const Parcel *await_parcel(Channel *channel)
{
    LOCK_SCOPE(&channel->mutex);
    while (!channel->is_closed && g_queue_is_empty(&channel->parcels))
        condition_wait(&channel->changed, &channel->mutex, NO_DEADLINE);
    return channel->is_closed ? NULL : g_queue_peek_head(&channel->parcels);
}

static void pause_for(Channel *channel, int64_t delay_ms)
{
    int64_t deadline_ms = deadline_after(delay_ms);
    LOCK_SCOPE(&channel->mutex);
    while (!channel->is_closed && condition_wait(&channel->changed, &channel->mutex, deadline_ms))
        continue;
}

static Client *aim_client(Channel *channel, GError **error)
{
    g_autofree char *client_id = g_strdup_printf("%d", channel->settings->controller_id);
    Client *client =
        channel->client
            ?: client_new(&(ClientOptions){.client_id = client_id, .security = channel->settings->security}, error);
    if (!client)
        return NULL;
    mutex_lock(&channel->mutex);
    channel->client = client;
    g_autofree char *host = g_strdup(channel->host);
    int32_t port = channel->port;
    if (channel->is_closed)
        client_shut_down(client);
    mutex_unlock(&channel->mutex);
    client_set_address(client, host, port);
    return client;
}

static bool try_to_send(Channel *channel, const Parcel *parcel, GError **error)
{
    const ChannelSettings *settings = channel->settings;
    const Order *order = parcel->order;
    Client *client = aim_client(channel, error);
    if (!client)
        return false;
    g_autoptr(Answer) answer = g_new(Answer, 1);
    *answer = (Answer){.order = order, .delivery = delivery_ref(parcel->delivery)};
    answer->response = client_call(client, order->api, order->version, order->request,
                                   deadline_after(settings->timeout_ms), &answer->arena, error);
    if (!answer->response)
        return false;
    client_keep_answer(client, &answer->arena);
    settings->take_answer(settings->context, g_steal_pointer(&answer));
    return true;
}

static void *run_channel(void *argument)
{
    Channel *channel = argument;
    int64_t failure_count = 0;
    for (const Parcel *parcel; (parcel = await_parcel(channel));) {
        g_autoptr(GError) error = NULL;
        if (try_to_send(channel, parcel, &error)) {
            if (failure_count >= FAILURES_BEFORE_WARNING)
                LOG_INFO("The controller has reached broker %d", channel->broker_id);
            failure_count = 0;
            mutex_lock(&channel->mutex);
            Parcel *sent = g_queue_pop_head(&channel->parcels);
            mutex_unlock(&channel->mutex);
            parcel_free(sent);
            continue;
        }
        if (++failure_count == FAILURES_BEFORE_WARNING)
            LOG_WARN("The controller cannot reach broker %d, and keeps trying while it is registered: %s",
                     channel->broker_id, error->message);
        pause_for(channel, MIN(FIRST_RETRY_MS << MIN(failure_count - 1, FAILURES_BEFORE_WARNING), LONGEST_RETRY_MS));
    }
    return NULL;
}

static void channel_free(gpointer pointer)
{
    Channel *channel = pointer;
    mutex_lock(&channel->mutex);
    channel->is_closed = true;
    if (channel->client)
        client_shut_down(channel->client);
    condition_signal(&channel->changed);
    mutex_unlock(&channel->mutex);

    pthread_join(channel->thread, NULL);
    g_clear_pointer(&channel->client, client_free);
    g_queue_clear_full(&channel->parcels, parcel_free);
    g_free(channel->host);
    g_free(channel);
}

static Channel *channel_to(Channels *channels, int32_t broker_id)
{
    Channel *channel = g_hash_table_lookup(channels->by_broker_id, GINT_TO_POINTER(broker_id));
    if (channel)
        return channel;
    channel = g_new(Channel, 1);
    *channel = (Channel){
        .settings = &channels->settings,
        .broker_id = broker_id,
        .mutex = MUTEX_INIT(LOCK_LEAF),
        .changed = CONDITION_INIT,
    };
    g_autofree char *name = g_strdup_printf("orders-%d", broker_id);
    channel->thread = thread_start(name, run_channel, channel);
    g_hash_table_insert(channels->by_broker_id, GINT_TO_POINTER(broker_id), channel);
    return channel;
}

static void enqueue(Channel *channel, const Endpoint *endpoint, Parcel *parcel)
{
    LOCK_SCOPE(&channel->mutex);
    if (g_strcmp0(channel->host, endpoint->host) != 0 || channel->port != endpoint->port) {
        if (channel->client)
            client_interrupt(channel->client);
        g_free(channel->host);
        channel->host = g_strdup(endpoint->host);
        channel->port = endpoint->port;
    }
    g_queue_push_tail(&channel->parcels, parcel);
    condition_signal(&channel->changed);
}

Delivery *channels_deliver(Channels *channels, ControllerActions *actions)
{
    FOR_EACH (broker_id, actions->departed)
        g_hash_table_remove(channels->by_broker_id, GINT_TO_POINTER(*broker_id));

    Delivery *delivery = g_new(Delivery, 1);
    *delivery = (Delivery){actions->arena, MUTEX_INIT(LOCK_LEAF), CONDITION_INIT, actions->orders.count};
    refcount_init(&delivery->refs);
    actions->arena = (Arena){0};
    FOR_EACH (order, actions->orders) {
        Parcel *parcel = g_new(Parcel, 1);
        *parcel = (Parcel){order, delivery_ref(delivery)};
        const Endpoint *endpoint = endpoints_find(order->broker->endpoints, channels->settings.listener);
        if (endpoint) {
            enqueue(channel_to(channels, order->broker->id), endpoint, parcel);
            continue;
        }
        LOG_LIMITED(LEVEL_ERROR,
                    "The controller cannot instruct broker %d, which has no listener named %s. Add one to that "
                    "broker's advertised.listeners",
                    order->broker->id, channels->settings.listener);
        parcel_free(parcel);
    }
    return delivery;
}

Channels *channels_new(const ChannelSettings *settings)
{
    Channels *channels = g_new(Channels, 1);
    *channels = (Channels){*settings, g_hash_table_new_full(NULL, NULL, NULL, channel_free)};
    return channels;
}

void channels_free(Channels *channels)
{
    g_hash_table_unref(channels->by_broker_id);
    g_free(channels);
}
