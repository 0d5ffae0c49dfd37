/* leader_hint.h - tells a client that came to the wrong broker where to go, which saves it a Metadata request. */
#pragma once

#include "api/request.h"

/* Returns the partition's leader as far as this broker knows, and adds its address to `endpoints` if it is alive. */
CurrentLeader hint_at_leader(Request *req, const Metadata *metadata, TopicPartition name, NodeEndpointArray *endpoints);
