/* config_changes.h - edits the settings of a topic or a broker in ZooKeeper, for request handlers and for commands.
 *
 * Two changes to one entity at the same moment both take effect: the later is made again on top of the earlier.
 * Threads  Any, with no lock held.
 */
#pragma once

#include "cluster/refusal.h"
#include "protocol/config_resource.h"
#include "protocol/messages.h"
#include "zk/configs.h"

/* `before` is NULL if the znode is malformed. May be asked more than once. */
typedef Refusal ConfigCheck(void *context, const Properties *before, const Properties *after);

typedef struct {
    ZkEntity entity;
    ConfigEditArray edits; /* only a deletion may have no value */
    bool starts_empty;     /* so whatever the edits do not name is removed */
    bool validate_only;
    ConfigCheck *check;
    void *context;
} ConfigChange;

/* Replaces a broker's `edits` with a copy in which each password is encrypted. `encoder` has password.encoder.*. */
Refusal config_edits_encode_passwords(Arena *arena, const Properties *encoder, ConfigEditArray *edits);

/* What is refused writes nothing, except that after KAFKA_REQUEST_TIMED_OUT the write may yet have been made. */
Refusal config_change(Zk zk, Arena *arena, const ConfigChange *change);
