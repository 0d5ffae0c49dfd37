/* authorizer.h - decides what a caller may do, as Kafka's AclAuthorizer does and from the same znodes.
 *
 * Ownership  Borrows the session. Cancel it before freeing the authorizer.
 * Threads    Any, with no lock held.
 */
#pragma once

#include "acl/acl_set.h"
#include "config/broker_config.h"

typedef struct Authorizer Authorizer;

Authorizer *authorizer_new(const BrokerConfig *config, ZkSession *session);
void authorizer_free(Authorizer *authorizer);

/* Returns once all ACLs are in force. Fails if any cannot be loaded. */
G_GNUC_WARN_UNUSED_RESULT
bool authorizer_start(Authorizer *authorizer, GError **error);

/* It may include operations that mean nothing for the type. */
AclOperations authorizer_operations(Authorizer *authorizer, const Caller *caller, ResourceType type, Str name);
bool authorizer_lets_write_some_topic(Authorizer *authorizer, const Caller *caller);

/* While this stays the same, so do all decisions. */
uint64_t authorizer_generation(const Authorizer *authorizer);

/* A new reference, or NULL while ZooKeeper does not let the broker read them. */
AclSet *authorizer_acls(Authorizer *authorizer);

/* Returns once the changes that ZooKeeper holds now are in force, or at the deadline. */
void authorizer_await_changes(Authorizer *authorizer, int64_t deadline_ms);
