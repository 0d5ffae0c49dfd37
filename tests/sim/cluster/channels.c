/* channels.c - a controller's ordered queue to one broker. An order is sent until it is answered. */
#include "tests/sim/cluster/world.h"

struct SimChannel {
    SimBroker *controller, *broker;
    GQueue parcels;
    int32_t sent_count, highest_received;
};

typedef struct {
    SimChannel *channel;
    int32_t number;
    const Order *order;
} Parcel;

typedef struct {
    Parcel *parcel;
    const void *response;
} Reply;

static void send_parcel(SimBroker *controller, void *subject);

static void take_reply(SimBroker *controller, void *subject)
{
    const Reply *reply = subject;
    GQueue *parcels = &reply->parcel->channel->parcels;
    if (g_queue_peek_head(parcels) != reply->parcel)
        return;
    g_queue_pop_head(parcels);
    if (!g_queue_is_empty(parcels))
        send_parcel(controller, g_queue_peek_head(parcels));
    term_post(controller,
              (ControllerEvent){CONTROLLER_ORDER_ANSWERED, .order = reply->parcel->order, .response = reply->response});
}

static void receive(SimBroker *broker, void *subject)
{
    Parcel *parcel = subject;
    SimChannel *channel = parcel->channel;
    /* A real broker knows by its connection that a copy has been overtaken. */
    if (parcel->number < channel->highest_received)
        return;
    channel->highest_received = parcel->number;
    const void *response = orders_obey(broker, parcel->order);
    network_send(broker, channel->controller, take_reply, HISTORY_NEW(Reply, parcel, response));
}

static void send_parcel(SimBroker *controller, void *subject)
{
    Parcel *parcel = subject;
    if (g_queue_peek_head(&parcel->channel->parcels) != parcel)
        return;
    network_send(controller, parcel->channel->broker, receive, parcel);
    broker_after(controller, REQUEST_TIMEOUT_MS, send_parcel, parcel);
}

SimChannel *channel_open(SimBroker *controller, SimBroker *broker)
{
    return HISTORY_NEW(SimChannel, controller, broker);
}

void channel_send(SimChannel *channel, const Order *order)
{
    Parcel *parcel = HISTORY_NEW(Parcel, channel, ++channel->sent_count, order);
    g_queue_push_tail(&channel->parcels, parcel);
    send_parcel(channel->controller, parcel);
}

void channel_close(SimChannel *channel)
{
    g_queue_clear(&channel->parcels);
}
