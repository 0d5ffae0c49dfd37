/* ibp.h - what each inter.broker.protocol.version sends and writes.
 *
 * Every request to a peer and every stored format takes its version from this table, never from a constant, so that
 * a Java broker of that release can always be the peer, or take the files back.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { IBP_NEVER = -1 }; /* the request is not sent at this version */

typedef enum {
    TOPIC_IDS_NONE,
    TOPIC_IDS_IN_ZOOKEEPER,
    TOPIC_IDS_ON_DISK, /* and in LeaderAndIsr and UpdateMetadata */
} TopicIdUse;

/* Rows are static and in release order, so pointers to them compare as the versions do. */
typedef struct {
    const char *name; /* "2.8-IV1" */
    int8_t leader_and_isr, update_metadata, stop_replica, controlled_shutdown;
    int8_t fetch, list_offsets, offset_for_leader_epoch;
    int8_t alter_partition;       /* the highest to negotiate; IBP_NEVER: the leader writes the state znode itself */
    int8_t allocate_producer_ids; /* IBP_NEVER: each broker takes its blocks from ZooKeeper */
    int8_t registration;          /* the version of the JSON under /brokers/ids */
    int8_t feature_znode;         /* the version of the JSON in /feature; IBP_NEVER: it is written as disabled */
    TopicIdUse topic_ids;
    int8_t magic;        /* the newest record format */
    bool magic_is_fixed; /* message.format.version is ignored */
} Ibp;

/* Takes "2.8", "2.8.2" or "2.8-IV0" as Kafka does. NULL for anything else. */
const Ibp *ibp_parse(const char *text);
const Ibp *ibp_latest(void);

/* Releases before 0.10.2 are known only as values of message.format.version. */
static inline bool ibp_is_servable(const Ibp *ibp)
{
    return ibp->registration >= 4;
}

static inline bool ibp_allows_zstd(const Ibp *ibp)
{
    return ibp >= ibp_parse("2.1-IV0");
}

/* A follower learns of a divergent log from the Fetch answer, without asking OffsetForLeaderEpoch first. */
static inline bool ibp_truncates_on_fetch(const Ibp *ibp)
{
    return ibp->fetch >= 12;
}

static inline bool ibp_has_leader_recovery_state(const Ibp *ibp)
{
    return ibp->leader_and_isr >= 6;
}

/* Below this, a broker that loses a log directory must stop, since the controller cannot be told. */
static inline bool ibp_survives_log_dir_failure(const Ibp *ibp)
{
    return ibp->leader_and_isr >= 1;
}

/* The versions of the values in __consumer_offsets. */
static inline int16_t ibp_offset_value_version(const Ibp *ibp)
{
    return ibp >= ibp_parse("2.1-IV1") ? 3 : ibp >= ibp_parse("2.1-IV0") ? 2 : 1;
}

static inline int16_t ibp_group_value_version(const Ibp *ibp)
{
    return ibp >= ibp_parse("2.3-IV0") ? 3 : ibp >= ibp_parse("2.1-IV0") ? 2 : 1;
}

/* Below this, the stored group has no place for an instance id. */
static inline bool ibp_has_static_members(const Ibp *ibp)
{
    return ibp_group_value_version(ibp) >= 3;
}

/* IBP_NEVER where there are no transactions. */
static inline int16_t ibp_write_txn_markers_version(const Ibp *ibp)
{
    return ibp >= ibp_parse("2.8-IV0") ? 1 : ibp->magic >= 2 ? 0 : IBP_NEVER;
}
