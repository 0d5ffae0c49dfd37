/* cluster_znodes.h - the content of the znodes that describe brokers and the cluster.
 *
 * Results live in the arena. A decoder's error says what is wrong, and the caller adds the path.
 */
#pragma once

#include "base/error.h"
#include "protocol/endpoint.h"
#include "protocol/ibp.h"

/* /brokers/ids/<id>. Decoding takes versions 1 to 5, and leaves `id` and `epoch` alone. */
Str znode_encode_broker(Arena *arena, const BrokerInfo *broker, const Ibp *ibp, int64_t now_ms);
bool znode_decode_broker(Arena *arena, Str data, BrokerInfo *broker, GError **error);

Str znode_encode_controller(Arena *arena, int32_t broker_id, int64_t now_ms);
bool znode_decode_controller(Str data, int32_t *broker_id, GError **error);
bool znode_names_kraft_controller(Str data);

/* A bare decimal that is not negative: the content of /controller_epoch, or the name of a broker's node. */
bool znode_decode_number(Str data, int32_t *number, GError **error);

Str znode_encode_cluster_id(Arena *arena, const char *cluster_id);
bool znode_decode_cluster_id(Arena *arena, Str data, const char **cluster_id, GError **error);

Str znode_encode_log_dir_event(Arena *arena, int32_t broker_id);
bool znode_decode_log_dir_event(Str data, int32_t *broker_id, GError **error);

typedef struct {
    int64_t first;
    int32_t count;
} ProducerIdBlock;

Str znode_encode_producer_id_block(Arena *arena, int32_t broker_id, ProducerIdBlock block);
/* Gives the first id that no block has held. */
bool znode_decode_producer_id_block(Str data, int64_t *next_id, GError **error);

/* /feature. A broker in ZooKeeper mode supports no feature, so it writes none. */
Str znode_encode_feature(Arena *arena, const Ibp *ibp);

typedef struct {
    int32_t version;
    bool is_enabled;
    bool is_too_new; /* in its version or status, or because it has finalized a feature */
} FeatureZnode;

bool znode_decode_feature(Str data, FeatureZnode *feature, GError **error);
