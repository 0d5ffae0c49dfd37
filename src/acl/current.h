/* current.h - the set of ACLs that is in force, for many threads to read at once.
 *
 * One lock, or one reference count, would be fought over by every Produce and Fetch. So a reader takes the lock that
 * belongs to its processor, and whoever replaces the set passes through all of those before it lets go of the old one.
 *
 * Threads  Any may read, and one at a time may replace. The locks are LOCK_LEAF.
 */
#pragma once

#include "acl/acl_set.h"

typedef struct CurrentAcls CurrentAcls;

/* It starts with no set, which is also how it says that the ACLs cannot be read. */
CurrentAcls *current_acls_new(void);
void current_acls_free(CurrentAcls *current);

/* Takes the reference. `set` may be NULL. */
void current_acls_replace(CurrentAcls *current, AclSet *set);
/* Changes with each replacement. */
uint64_t current_acls_generation(const CurrentAcls *current);

/* A new reference, or NULL. */
AclSet *current_acls_get(CurrentAcls *current);

/* With no set, nothing is allowed. */
AclVerdict current_acls_judge(CurrentAcls *current, const Caller *caller, ResourceType type, Str name);
