/* channels.h - carries orders to brokers: one thread and one queue for each, with one request in flight.
 *
 * An order is sent until it is answered or its channel is closed.
 *
 * Threads  Channels belong to the controller's thread. A Delivery may be awaited and released by any.
 */
#pragma once

#include "controller/machine.h"

/* The orders of one step, and the memory that they live in. Reference counted. */
typedef struct Delivery Delivery;

/* Returns once every order has been answered or dropped, or at the monotonic deadline. */
void delivery_await(Delivery *delivery, int64_t deadline_ms);
void delivery_unref(Delivery *delivery);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Delivery, delivery_unref)

typedef struct {
    const Order *order;
    const void *response;
    Delivery *delivery; /* holds the order */
    Arena arena;        /* holds the response */
} Answer;

void answer_free(Answer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answer, answer_free)

/* All is borrowed. */
typedef struct {
    int32_t controller_id;
    const char *listener;
    const struct ClientSecurity *security;
    int64_t timeout_ms;
    void (*take_answer)(void *context, Answer *answer); /* called on a channel's thread */
    void *context;
} ChannelSettings;

typedef struct Channels Channels;

Channels *channels_new(const ChannelSettings *settings);
/* Drops what is queued and joins the threads. */
void channels_free(Channels *channels);

/* Closes the channels of departed brokers and queues the orders. Takes over `actions->arena`. */
Delivery *channels_deliver(Channels *channels, ControllerActions *actions);
