/* stored_topics.h - the replicas of every partition as ZooKeeper has them, for commands that ask no broker. */
#pragma once

#include "api/partition_map.h"
#include "zk/session.h"

/* Each value is an Assignment, in the arena. A topic whose znode is malformed is named in a warning and left out.
 * NULL on error. */
PartitionMap *stored_topics_read(Arena *arena, Zk zk, GError **error);
