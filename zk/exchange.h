/* exchange.h - sends requests without waiting in between, then waits for all the answers. Private to zk/. */
#pragma once

#include "zk/client.h"

typedef struct {
    ZkRequestKind kind;
    ZkNode *node;        /* for a read: its path, and where the answer goes */
    ZkWriteArray writes; /* for a multi */
    /* The outcome. */
    ZkStatus status;
    bool is_answered;
    bool was_lost; /* at least once, so an earlier copy may have taken effect */
} ZkRequest;

/* Requests that are lost with the connection are sent again, and those that are marked as answered are not sent.
 * Returns ZK_OK or an interruption. */
ZkStatus zk_exchange(Zk zk, Arena *arena, ZkRequest *requests, size_t count);
