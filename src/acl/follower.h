/* follower.h - keeps the current ACLs the same as ZooKeeper's, by its notices.
 *
 * While ZooKeeper is out of reach, the last set stays in force. What it will not let the broker read is denied.
 * Ownership  Borrows the session and `current`. Cancel the session before freeing the follower.
 * Threads    Its own, so that no other errand can delay the withdrawal of a right.
 */
#pragma once

#include "acl/current.h"

typedef struct AclFollower AclFollower;

AclFollower *acl_follower_new(ZkSession *session, CurrentAcls *current);
void acl_follower_free(AclFollower *follower);

/* Returns once all ACLs are in force. Fails if any cannot be loaded. */
G_GNUC_WARN_UNUSED_RESULT
bool acl_follower_start(AclFollower *follower, GError **error);

/* Returns once the changes that ZooKeeper holds now are in force, or at the deadline. */
void acl_follower_await(AclFollower *follower, int64_t deadline_ms);
