/* acls.h - the parts of kafka-acls. All results live in the arena. */
#pragma once

#include "protocol/acl.h"
#include "tools/connect.h"

/* A resource that the flags name, and the entries that they give it. To list or remove, the pattern may be a filter. */
typedef struct {
    AclPattern pattern;
    AclEntryArray entries;
} AclTarget;

typedef ARRAY_OF(AclTarget) AclTargets;

/* The resources alone, which may be none. */
bool acls_read_resources(Arena *arena, const Options *options, AclTargets *targets, GError **error);
/* The resources with their entries, for --add and --remove. */
bool acls_read_targets(Arena *arena, const Options *options, AclTargets *targets, GError **error);
bool acls_read_principals(Arena *arena, const Options *options, const char *flag, StrArray *principals, GError **error);

/* Where the ACLs are: behind a broker, or in ZooKeeper. */
typedef struct AclStore AclStore;

AclStore *acl_store_open(Arena *arena, const Options *options, GError **error);
void acl_store_close(AclStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AclStore, acl_store_close)

bool acl_store_add(AclStore *store, const AclTarget *target, GError **error);
/* With no entries, it removes all. */
bool acl_store_remove(AclStore *store, const AclTarget *target, GError **error);
/* Appends an AclBinding to `found` for each ACL that the filter matches. */
bool acl_store_find(AclStore *store, const AclPattern *filter, GArray *found, GError **error);

/* As Java prints them. The entries take a line each. */
const char *acls_format_pattern(Arena *arena, const AclPattern *pattern);
const char *acls_format_entries(Arena *arena, AclEntryArray entries);

/* `found` is sorted here. With `principals`, only their ACLs are shown. */
void acls_print_list(Arena *arena, GArray *found, StrArray principals, bool as_json);
