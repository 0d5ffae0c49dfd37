/* acl_set.h - all ACLs at one moment, sorted by pattern, and what they allow.
 *
 * Ownership  Immutable and reference counted. A set shares its unchanged resources with the one that it was made from.
 * Threads    Any.
 */
#pragma once

#include "base/refcount.h"
#include "protocol/caller.h"
#include "zk/acls.h"

typedef struct {
    RefCount refs;
    AclPattern pattern;
    bool is_unreadable;    /* its znode is, so it denies everything to everyone */
    AclEntryArray entries; /* sorted, and so by principal */
} AclResource;

typedef ARRAY_OF(AclResource *) AclResourceArray;

/* Copies all. */
AclResource *acl_resource_new(const ZkAcls *read);
void acl_resource_unref(AclResource *resource);

typedef struct AclSet AclSet;

/* `changes` are sorted by pattern, and replace those of `base`, which may be NULL. One that is readable and has no
 * entries is left out. Both are borrowed. */
AclSet *acl_set_new(const AclSet *base, AclResourceArray changes);
AclSet *acl_set_ref(AclSet *set);
void acl_set_unref(AclSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AclSet, acl_set_unref)

AclResourceArray acl_set_resources(const AclSet *set);
size_t acl_set_unreadable_count(const AclSet *set);
/* All those that the filter can match, and perhaps more. */
AclResourceArray acl_set_candidates(const AclSet *set, const AclPattern *filter);

typedef struct {
    bool has_acls; /* any that apply to the resource, for anyone */
    AclOperations allowed;
} AclVerdict;

/* A few binary searches. The verdict includes what is implied, and leaves out what is denied. */
AclVerdict acl_set_judge(const AclSet *set, const Caller *caller, ResourceType type, Str name);

/* Whether some name exists that the caller may write to as a topic. The first call on a set indexes it by principal. */
bool acl_set_lets_write_some_topic(AclSet *set, const Caller *caller, bool allows_without_acls);
