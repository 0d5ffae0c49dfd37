/* acls.h - Kafka's ACLs: one znode for each resource pattern, and a notice for each change.
 *
 * Literal patterns and prefixed ones have a tree and a queue of notices each. Results live in the caller's arena.
 */
#pragma once

#include "protocol/acl.h"
#include "zk/writes.h"

#define ZK_LITERAL_ACLS "/kafka-acl"
#define ZK_LITERAL_ACL_CHANGES "/kafka-acl-changes"
#define ZK_PREFIXED_ACLS "/kafka-acl-extended/prefixed"
#define ZK_PREFIXED_ACL_CHANGES "/kafka-acl-extended-changes"

/* The name must pass zk_is_node_name(). */
const char *zk_acl_path(Arena *arena, const AclPattern *pattern);

/* Creates the two trees and the two queues. The node for a type of resource is left to zk_ensure_acl_parents(),
 * because an old Kafka does not start if it finds one that it does not know. */
ZkStatus zk_ensure_acl_roots(Zk zk);
ZkStatus zk_ensure_acl_parents(Zk zk, const AclPattern *pattern);

/* Every pattern of the type that has a node. Any status but ZK_OK comes with an error. */
ZkStatus zk_list_acl_patterns(Zk zk, Arena *arena, PatternType pattern_type, AclPatternArray *patterns, GError **error);

typedef struct {
    AclPattern pattern;
    AclEntryArray entries; /* sorted */
    bool exists;
    int32_t version;
    const char *fault; /* why the node cannot be read, or NULL */
} ZkAcls;

typedef ARRAY_OF(ZkAcls) ZkAclsArray;

/* The content of a pattern's node. The entries come out sorted. */
G_GNUC_WARN_UNUSED_RESULT
bool znode_decode_acls(Arena *arena, Str data, AclEntryArray *entries, GError **error);

/* Pipelined. Returns ZK_OK or an interruption. */
ZkStatus zk_read_acls(Zk zk, Arena *arena, AclPatternArray patterns, ZkAclsArray *acls);

enum { ZK_MAX_WRITES_FOR_ACLS = 3 };

/* How notices spell a type of two words. Up to 2.4 Kafka reads only "TransactionalId", and from 2.5 only
 * "TRANSACTIONAL_ID". From 2.0 it passes over what it cannot read. */
typedef enum { SPELL_NEW_WAY, SPELL_BOTH_WAYS, SPELL_OLD_WAY } AclSpelling;

/* Adds the writes for one multi that replaces what was read, and tells every broker. */
void zk_plan_acl_change(Arena *arena, const ZkAcls *read, AclEntryArray entries, AclSpelling spelling,
                        ZkWriteArray *writes);

/* `queue` is the type of pattern whose queue held the notice. */
G_GNUC_WARN_UNUSED_RESULT
bool znode_decode_acl_change(Arena *arena, PatternType queue, Str data, AclPattern *pattern, GError **error);
