/* observed.h - the running broker, as the metrics and the page see it. All of it is borrowed. */
#pragma once

#include "api/request.h"
#include "cluster/peer_pool.h"
#include "net/server.h"

typedef struct {
    const Services *services;
    Server *server;
    PeerPool *peers; /* the endpoint's own, so that it holds no connection that a client's request may need */
} Observed;
