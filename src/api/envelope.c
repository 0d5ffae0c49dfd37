/* envelope.c - Envelope (key 58), v0.
 *
 * It carries a request to a KRaft controller. In ZooKeeper mode Kafka lists it, and closes the connection like this. */
#include "api/handlers.h"

void handle_envelope(Request *req, const EnvelopeRequest *in G_GNUC_UNUSED, EnvelopeResponse *out G_GNUC_UNUSED)
{
    req->closes_because = "it sent an Envelope, which only a cluster that is moving to KRaft forwards";
}
