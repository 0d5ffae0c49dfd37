/* marker_sender.h - takes markers to the leaders of their partitions, on one thread for each broker.
 *
 * What gathers while a request is under way goes in the next. Markers for this broker's partitions cross no socket.
 * Each marker is tried once: whether to try again is for its transaction to say.
 *
 * Ownership  Borrows everything in its options.
 * Threads    Any. Its locks are leaves.
 */
#pragma once

#include "txn/marker_batch.h"
#include "txn/marker_writer.h"

typedef struct MarkerSender MarkerSender;

typedef struct {
    int32_t broker_id;
    const BrokerConfig *config;
    MarkerTarget local;
    const struct ClientSecurity *peer_security;
    /* On a thread of the sender, with no lock held. The marker of a deleted partition counts as written. */
    void (*on_answered)(const MarkerOrder *marker);
} MarkerSenderOptions;

MarkerSender *marker_sender_new(const MarkerSenderOptions *options);
/* No marker is answered afterwards. */
void marker_sender_stop(MarkerSender *sender);
void marker_sender_free(MarkerSender *sender);

/* Copies the marker, which is sent once the wake-ups are signalled. False if it cannot be, for lack of resources. */
G_GNUC_WARN_UNUSED_RESULT
bool marker_sender_submit(MarkerSender *sender, const MarkerOrder *marker, WakeupList *wakeups);
