/* world.h - one real group, a model of its driver and log, and clients that share a topic's partitions. */
#pragma once

#include "group/group.h"
#include "tests/sim/history.h"

enum { MAX_CLIENTS = 8, PARTITION_COUNT = 8, SESSION_TIMEOUT_MS = 3000, REBALANCE_TIMEOUT_MS = 5000 };
enum { LONGEST_WRITE_MS = 2000, LONGEST_STALL_MS = 2 * REBALANCE_TIMEOUT_MS };

enum {
    STEPS,
    GENERATIONS,
    SHARES_DELIVERED,
    COMMITS_ACKNOWLEDGED,
    COMMITS_REFUSED,
    MEMBERS_PUT_OUT,
    INSTANCES_REPLACED,
    FAILED_WRITES,
    FAILOVERS,
};

typedef enum { DOWN, JOINING, SYNCING, WORKING } Activity;

typedef struct {
    int index;
    Str instance_id; /* null unless it is static */
    bool is_modern;  /* it speaks the newest JoinGroup */

    Activity activity;
    int life;                 /* counts its starts, so that what was meant for an earlier one is dropped */
    struct Exchange *waiting; /* or NULL */
    Str member_id;
    int32_t generation;
    uint8_t metadata;
    JoinedMemberArray to_assign;
    uint8_t partitions; /* a bit for each */
    int64_t frozen_until_ms;
    int64_t idle_until_ms; /* it sends heartbeats, but does nothing about their answers */
} Client;

/* A JoinGroup or a SyncGroup. */
typedef struct Exchange {
    GroupCall call;
    JoinGroupResponse joined;
    SyncGroupResponse synced;
    Client *client;
    int life;
    int64_t sent_ms;
} Exchange;

typedef struct {
    bool is_stormy;
    GroupRules rules;
    Group *group;
    ARRAY_OF(Client) clients;
    int64_t latest_offset; /* each commit is of a greater one */
    int64_t acknowledged[PARTITION_COUNT];
    GHashTable *owners; /* generation and partition -> Client */
} World;

extern World world;

static inline TopicPartition partition_named(int32_t index)
{
    return (TopicPartition){STR("events"), index};
}

/* driver.c */
void driver_begin(void);
void driver_end(void);
GroupActions driver_step(GroupEvent event);
/* Notes the offset in `acknowledged` once it is replicated. */
void driver_commit(int32_t partition, int64_t offset);
/* The new coordinator has all that was replicated, and perhaps some more. */
void driver_fail_over(void);

/* clients.c */
void client_start(Client *client);
void client_crash(Client *client);
void client_leave(Client *client);
void client_change_metadata(Client *client);
Happening client_hears; /* of an answered Exchange */
