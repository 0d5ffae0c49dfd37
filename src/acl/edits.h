/* edits.h - changes the ACLs in ZooKeeper. A node and the notice about it are written together, and only if nobody
 * else has changed the node since it was read. Results live in the editor's arena. */
#pragma once

#include "cluster/refusal.h"
#include "zk/acls.h"

typedef struct {
    Zk zk;
    Arena *arena;
    bool lacks_prefixes; /* some broker may be too old to know them */
    AclSpelling spelling;
} AclEditor;

typedef struct {
    AclPattern pattern;
    AclEntryArray additions;

    /* The outcome. */
    AclEntryArray matched; /* by the filters, and so removed unless there is a refusal */
    Refusal refusal;
} AclEdit;

typedef ARRAY_OF(AclEdit) AclEdits;

/* Makes each edit's additions, and removes from its pattern what `filters` match. No two may have the same pattern.
 * Each succeeds or fails by itself. */
void acl_edit(const AclEditor *editor, AclEdits edits, AclBindingArray filters);

/* The first that matches, or NULL. */
const AclBinding *acl_filters_find(AclBindingArray filters, const AclPattern *pattern, const AclEntry *entry);
