/* load.h - brings a set of ACLs level with ZooKeeper. With ZK_OK, `*set` has been exchanged for a new reference. */
#pragma once

#include "acl/acl_set.h"

typedef enum {
    FAIL_IF_UNREADABLE,
    DENY_IF_UNREADABLE, /* and log it */
} UnreadablePolicy;

/* All patterns of one type. Any other status comes with an error. */
ZkStatus acl_set_load(Zk zk, PatternType type, UnreadablePolicy policy, AclSet **set, GError **error);

/* Those patterns, which it reorders. It denies what is unreadable, and so can only be interrupted. */
ZkStatus acl_set_reload(Zk zk, AclPatternArray patterns, AclSet **set);
