/* consumer_group_heartbeat.c - ConsumerGroupHeartbeat (key 68), v0.
 *
 * The new group protocol needs KRaft. In ZooKeeper mode Kafka lists the request, and refuses it like this. */
#include "api/handlers.h"

void handle_consumer_group_heartbeat(Request *req G_GNUC_UNUSED, const ConsumerGroupHeartbeatRequest *in G_GNUC_UNUSED,
                                     ConsumerGroupHeartbeatResponse *out)
{
    out->error_code = KAFKA_UNSUPPORTED_VERSION;
}
