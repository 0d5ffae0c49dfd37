/* entity_follower.h - reads what ZooKeeper holds for users, client ids and addresses: their quotas and credentials.
 *
 * Threads  The main thread for the first load, and then the config follower's, which hears of the changes.
 */
#pragma once

#include "quota/entity.h"

typedef struct EntityFollower EntityFollower;

/* Is given all that an entity has now: nothing, if its znode has gone or cannot be read. */
typedef void EntityReader(void *context, const StoredEntity *stored);

EntityFollower *entity_follower_new(ZkSession *session, EntityReader *reader, void *context);
void entity_follower_free(EntityFollower *follower);

ZkStatus entity_follower_load_all(EntityFollower *follower);
/* For a notice. One that names no such entity is logged and skipped. */
ZkStatus entity_follower_load(EntityFollower *follower, ZkEntity znode);
